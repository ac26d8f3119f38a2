/*
 * Tables that map JSON keys to the members of a struct. One table serves for writing and reading,
 * so the two cannot disagree. Strings that are read stay in the line's text.
 */
#pragma once

#include "json/put.h"
#include "json/scan.h"

enum field_type {
	JSON_U64,
	JSON_U32,
	JSON_U8,
	JSON_ID,     /* an int; not written if it is negative */
	JSON_TEXT,   /* not written if it is NULL */
	JSON_FLAG,   /* not written if it is false */
	JSON_CLASS,  /* a uint8_t that holds an enum row_class */
	JSON_CUSTOM, /* a function reads it, and the caller writes it */
};

/* In `when`: the number is not written if it is 0. The lower bits are each table's own. */
#define IF_SET (1U << 31)

struct json_field {
	struct word key;
	enum field_type type;
	size_t offset;
	unsigned int when; /* the conditions that must all hold for it to be written */
	void (*get)(struct scan *scan, void *member);
	const struct json_field *included; /* another table, for reading only */
};

/* clang-format off */
#define JSON_KEY(text) { text, sizeof(text) - 1 }
#define JSON_TYPE_OF(member)                                                                       \
	_Generic(member, uint64_t: JSON_U64, unsigned long long: JSON_U64, uint32_t: JSON_U32,     \
		 uint8_t: JSON_U8, int: JSON_ID, const char *: JSON_TEXT, bool: JSON_FLAG)

/* The entries of a table. It ends in {}, or in an included table. */
#define FIELD(key, owner, member, conditions)                                                      \
	{ JSON_KEY(key), JSON_TYPE_OF(((struct owner *)0)->member),                                \
	  offsetof(struct owner, member), .when = (conditions) }
#define CLASS_FIELD(key, owner, member, conditions)                                                \
	{ JSON_KEY(key), JSON_CLASS, offsetof(struct owner, member), .when = (conditions) }
#define CUSTOM_FIELD(key, owner, member, function)                                                 \
	{ JSON_KEY(key), JSON_CUSTOM, offsetof(struct owner, member), .get = (function) }
#define INCLUDED_FIELDS(owner, member, table)                                                      \
	{ .offset = offsetof(struct owner, member), .included = (table) }
/* clang-format on */

void json_put_fields(struct json_object *object, const void *from, const struct json_field *table,
		     unsigned int conditions);

/* Reads one member's value. Returns its field, or NULL if the table has no such key. */
const struct json_field *json_get_field(struct scan *scan, struct word key, void *into,
					const struct json_field *table);

/* Reads an object, and skips unknown keys. Returns the conditions of the fields that it had. */
unsigned int json_get_fields(struct scan *scan, void *into, const struct json_field *table);

/* For CUSTOM_FIELD(). It adds the wall clock time of a date to a uint64_t. */
void json_get_date(struct scan *scan, void *wall_ns);

/* The same for the name of a state, in a uint8_t. */
void json_get_state(struct scan *scan, void *state);

/* A list of names, as a mask. `names` ends in NULL, and other names are ignored. */
unsigned int json_get_bits(struct scan *scan, const char *const *names);
unsigned int json_get_dimensions(struct scan *scan, enum dimension_use use);
