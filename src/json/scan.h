/*
 * Reads one line of JSON in place, value by value. This is 8 to 10 times as fast as building a
 * tree with json-c, and takes a tenth of the memory for a long line (tests/bench/libraries).
 *
 * The first problem is kept and ends the input, so a caller need check only when it has finished.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SCAN_MAX_DEPTH 32

/* The problem that is reported for a line that nests deeper than that. */
extern const char scan_too_deep[];

struct scan {
	char *at;
	char *end; /* a NUL */
	const char *problem;
	const char *problem_at;
	unsigned int depth;
};

/* A string with its escapes still in it. Keys and our own keywords have none. */
struct word {
	const char *text; /* NULL after the last member */
	size_t length;
};

static inline bool word_is(struct word word, const char *text)
{
	return word.length == strlen(text) && memcmp(word.text, text, strlen(text)) == 0;
}

static inline bool words_equal(struct word a, struct word b)
{
	return a.length == b.length && *a.text == *b.text && memcmp(a.text, b.text, a.length) == 0;
}

/* The body must read or skip one value. Members that are null do not come up. */
#define scan_members(scan, key)                                                                    \
	for (struct word(key) = scan_member(scan, true); (key).text;                               \
	     (key) = scan_member(scan, false))
#define scan_elements(scan)                                                                        \
	for (bool more_ = scan_element(scan, true); more_; more_ = scan_element(scan, false))

struct word scan_member(struct scan *scan, bool first);
bool scan_element(struct scan *scan, bool first);

uint64_t scan_number(struct scan *scan);
int scan_id(struct scan *scan);
bool scan_bool(struct scan *scan);
struct word scan_word(struct scan *scan);

/* Undoes JSON's escapes and then those of text_escape(), in place. Never returns NULL. */
const char *scan_text(struct scan *scan);

void scan_skip(struct scan *scan);

/* Fails unless only white space is left. */
void scan_finish(struct scan *scan);
void scan_fail(struct scan *scan, const char *problem);
