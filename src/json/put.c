#include "json/put.h"

#include "util/text.h"
#include "util/units.h"

void json_put(struct json_object *object, const char *key, struct json_object *value)
{
	json_object_object_add_ex(object, key, mem_check(value), JSON_C_OBJECT_KEY_IS_CONSTANT);
}

void json_put_number(struct json_object *object, const char *key, uint64_t number)
{
	json_put(object, key, json_object_new_uint64(number));
}

struct json_object *json_new_line(const char *type)
{
	struct json_object *line = json_new_object();

	json_put_number(line, "schema", JSON_SCHEMA);
	json_put_text(line, "type", type);
	return line;
}

void json_put_unless_empty(struct json_object *object, const char *key, struct json_object *value)
{
	if (json_object_object_length(value))
		json_put(object, key, value);
	else
		json_object_put(value);
}

void json_put_text(struct json_object *object, const char *key, const char *text)
{
	autofree char *escaped = text ? text_escape(text) : NULL;

	if (escaped)
		json_put(object, key, json_object_new_string(escaped));
}

void json_put_time(struct json_object *object, uint64_t wall_ns, bool fine)
{
	if (wall_is_known(wall_ns))
		json_put_text(
			object, "time",
			wall_text(wall_ns, WALL_DATE | WALL_UTC | (fine ? WALL_MICROSECONDS : 0))
				.text);
}

void json_put_flag(struct json_object *object, const char *key, bool flag)
{
	if (flag)
		json_put(object, key, json_object_new_boolean(true));
}

struct json_object *json_encode_bits(unsigned int bits, const char *const *names)
{
	struct json_object *list = json_new_array();

	for (unsigned int i = 0; names[i]; i++) {
		if (bits & 1U << i)
			json_object_array_add(list, json_object_new_string(names[i]));
	}
	return list;
}

void json_put_id(struct json_object *object, const char *key, int id)
{
	if (id >= 0)
		json_put_number(object, key, id);
}

void json_write_members(FILE *out, struct json_object *object)
{
	size_t length;
	const char *text = json_object_to_json_string_length(object, JSON_PLAIN, &length);

	fwrite(text + 1, 1, length - 2, out);
}

void json_write_element(FILE *out, size_t index, struct json_object *element)
{
	fprintf(out, "%s%s", index ? "," : "", json_object_to_json_string_ext(element, JSON_PLAIN));
	json_object_put(element);
}

void json_write_line(FILE *out, struct json_object *line)
{
	json_write_element(out, 0, line);
	fputc('\n', out);
}

struct json_object *json_encode_dimensions(unsigned int set, enum dimension_use use)
{
	struct dimension_list list = dimension_list(use);
	unsigned int positions = 0;

	for (size_t i = 0; i < list.count; i++)
		positions |= (set >> list.at[i] & 1) << i;
	return json_encode_bits(positions, list.words);
}
