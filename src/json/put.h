/* Builds and writes JSON values, with the project's rules for text and for what is absent. */
#pragma once

#include "model/dimension.h"
#include "util/mem.h"
#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define JSON_PLAIN (JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE)

/* The format's major version. It rises only if an older reader would misread a line. */
#define JSON_SCHEMA 1

static inline struct json_object *json_new_object(void)
{
	return mem_check(json_object_new_object());
}

static inline struct json_object *json_new_array(void)
{
	return mem_check(json_object_new_array());
}

/* Adds an empty object to an array, and returns that object. */
static inline struct json_object *json_add_object(struct json_object *array)
{
	struct json_object *object = json_new_object();

	json_object_array_add(array, object);
	return object;
}

/* An object with the schema and the type. */
struct json_object *json_new_line(const char *type);

/* Keys must be constants. */
void json_put(struct json_object *object, const char *key, struct json_object *value);
void json_put_number(struct json_object *object, const char *key, uint64_t number);

/* An object with no members is freed instead. */
void json_put_unless_empty(struct json_object *object, const char *key, struct json_object *value);

/* Adds arbitrary bytes as a string, escaped by text_escape(). Adds nothing for NULL. */
void json_put_text(struct json_object *object, const char *key, const char *text);

/* The key "time", unless there is no wall clock. `fine` adds microseconds. */
void json_put_time(struct json_object *object, uint64_t wall_ns, bool fine);

/* Adds nothing if it is false. */
void json_put_flag(struct json_object *object, const char *key, bool flag);

/* A list of the names of the bits that are set. `names` ends in NULL. */
struct json_object *json_encode_bits(unsigned int bits, const char *const *names);

/* Adds nothing if it is negative. */
void json_put_id(struct json_object *object, const char *key, int id);

/* Writes what stands between an object's braces. */
void json_write_members(FILE *out, struct json_object *object);

/*
 * Writes and frees one element of an array. As a single tree, a long array would take ten times the
 * memory of what it is made from.
 */
void json_write_element(FILE *out, size_t index, struct json_object *element);

/* Writes the object as one line, and frees it. */
void json_write_line(FILE *out, struct json_object *line);

struct json_object *json_encode_dimensions(unsigned int set, enum dimension_use use);
