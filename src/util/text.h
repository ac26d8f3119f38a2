/* Names are arbitrary bytes. This makes them safe to print, and compares them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Call once. Names are read as UTF-8, whatever the user's locale is. */
void text_init(void);

/*
 * Returns a copy, to be freed, in which each byte that is not part of a printable character is
 * \xNN. A backslash that would read as such an escape is \x5c, so the escaping can be undone.
 */
char *text_escape(const char *text);

/* Undoes text_escape(), in place. */
void text_unescape(char *text);

/* Columns that escaped text takes on a terminal. */
int text_width(const char *text);

/* The length of the longest prefix that has at most `bytes` and splits no character. */
int text_prefix(const char *text, size_t bytes);

/* The length in bytes of the longest prefix that fits in `columns`. */
int text_fit(const char *text, int columns);

/* A stream into memory. */
struct text_builder {
	FILE *file;
	char *text;
	size_t size;
};

/* Returns the stream. */
FILE *text_begin(struct text_builder *builder);

/* Closes the stream and returns its text, to be freed. */
char *text_end(struct text_builder *builder);

/* Overwrites each separator, which may be NULL, with dots, so that the text stays one field. */
void text_mask_separator(char *text, const char *separator);

/* The edit distance, ignoring letter case. */
size_t text_distance(const char *a, const char *b);

/* Whether `word` equals these bytes. */
bool text_is(const char *word, const char *bytes, size_t length);
bool text_starts_with(const char *text, const char *start);

/* Whether the text matches one of these globs, which end in NULL. */
bool text_matches_any(const char *text, const char *const *globs);

/* Ignores letter case, as suits a file name's extension. */
bool text_ends_with(const char *text, const char *end);

/* Like strcmp(), with NULL first. */
int text_compare(const char *a, const char *b);
