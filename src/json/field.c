#include "json/field.h"

#include "model/row.h"
#include "util/span.h"

/* A member of a packed struct may be misaligned. */
typedef uint64_t __attribute__((aligned(4))) packed_u64;

static void put_field(struct json_object *object, const void *member,
		      const struct json_field *field)
{
	const char *key = field->key.text;
	uint64_t number = field->type == JSON_U64   ? *(const packed_u64 *)member
			  : field->type == JSON_U32 ? *(const uint32_t *)member
						    : *(const uint8_t *)member;

	if (field->type == JSON_ID)
		json_put_id(object, key, *(const int *)member);
	else if (field->type == JSON_TEXT)
		json_put_text(object, key, *(const char *const *)member);
	else if (field->type == JSON_FLAG)
		json_put_flag(object, key, number);
	else if (field->type == JSON_CLASS)
		json_put_text(object, key, class_name(number));
	else if (number || !(field->when & IF_SET))
		json_put_number(object, key, number);
}

void json_put_fields(struct json_object *object, const void *from, const struct json_field *table,
		     unsigned int conditions)
{
	for (const struct json_field *field = table; field->key.text; field++) {
		if (field->type != JSON_CUSTOM && !(field->when & ~(conditions | IF_SET)))
			put_field(object, (const char *)from + field->offset, field);
	}
}

static void get_value(struct scan *scan, void *member, const struct json_field *field)
{
	struct word word;

	if (field->type == JSON_U64) {
		*(packed_u64 *)member = scan_number(scan);
	} else if (field->type == JSON_U32) {
		*(uint32_t *)member = scan_number(scan);
	} else if (field->type == JSON_ID) {
		*(int *)member = scan_id(scan);
	} else if (field->type == JSON_TEXT) {
		*(const char **)member = scan_text(scan);
	} else if (field->type == JSON_CUSTOM) {
		field->get(scan, member);
	} else if (field->type == JSON_CLASS) {
		word = scan_word(scan);
		*(uint8_t *)member = class_named(word.text, word.length);
	} else {
		*(uint8_t *)member = field->type == JSON_FLAG ? scan_bool(scan) : scan_id(scan);
	}
}

const struct json_field *json_get_field(struct scan *scan, struct word key, void *into,
					const struct json_field *table)
{
	const struct json_field *field = table;

	while (field->key.text && !words_equal(field->key, key))
		field++;
	if (field->included)
		return json_get_field(scan, key, (char *)into + field->offset, field->included);
	if (!field->key.text)
		return NULL;
	get_value(scan, (char *)into + field->offset, field);
	return field;
}

unsigned int json_get_fields(struct scan *scan, void *into, const struct json_field *table)
{
	unsigned int conditions = 0;

	scan_members(scan, key) {
		const struct json_field *field = json_get_field(scan, key, into, table);

		if (field)
			conditions |= field->when;
		else
			scan_skip(scan);
	}
	return conditions;
}

void json_get_date(struct scan *scan, void *wall_ns)
{
	uint64_t date_ns = 0;

	if (date_parse(scan_text(scan), &date_ns))
		scan_fail(scan, "a time is not a date");
	*(uint64_t *)wall_ns += date_ns;
}

unsigned int json_get_bits(struct scan *scan, const char *const *names)
{
	unsigned int bits = 0;

	scan_elements(scan) {
		struct word word = scan_word(scan);

		for (unsigned int i = 0; names[i]; i++)
			bits |= word_is(word, names[i]) << i;
	}
	return bits;
}

unsigned int json_get_dimensions(struct scan *scan, enum dimension_use use)
{
	struct dimension_list list = dimension_list(use);
	unsigned int positions = json_get_bits(scan, list.words), set = 0;

	for (size_t i = 0; i < list.count; i++)
		set |= (positions >> i & 1) << list.at[i];
	return set;
}

void json_get_state(struct scan *scan, void *state)
{
	struct word name = scan_word(scan);

	if (state_named(name.text, name.length) == STATES)
		scan_fail(scan, "a state is not running, waiting or asleep");
	else
		*(uint8_t *)state = state_named(name.text, name.length);
}
