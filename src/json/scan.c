#include "json/scan.h"

#include "util/mem.h"
#include "util/text.h"

#include <json-c/json.h>
#include <stdio.h>

#define SAFE_DIGITS 19
#define STRING(number) #number
#define STRING_OF(macro) STRING(macro)

const char scan_too_deep[] = "it nests more than " STRING_OF(SCAN_MAX_DEPTH) " deep";

void scan_fail(struct scan *scan, const char *problem)
{
	if (!scan->problem) {
		scan->problem = problem;
		scan->problem_at = scan->at;
	}
	scan->at = scan->end;
}

static inline char peek(struct scan *scan)
{
	while (*scan->at == ' ' || *scan->at == '\t' || *scan->at == '\r')
		scan->at++;
	return *scan->at;
}

static inline bool take(struct scan *scan, char wanted)
{
	if (*scan->at != wanted && peek(scan) != wanted)
		return false;
	scan->at++;
	return true;
}

static bool take_literal(struct scan *scan, const char *literal)
{
	if (peek(scan) != *literal || strncmp(scan->at, literal, strlen(literal)) != 0)
		return false;
	scan->at += strlen(literal);
	return true;
}

static void fail_expecting(struct scan *scan, const char *problem)
{
	scan_fail(scan, scan->at == scan->end ? "it stops short" : problem);
}

/* Returns whether a value follows. */
static inline bool step(struct scan *scan, bool first, char open, char close)
{
	if (!first && take(scan, ','))
		return true;
	if (first && !take(scan, open))
		fail_expecting(scan,
			       open == '{' ? "an object was expected" : "a list was expected");
	else if (first && ++scan->depth > SCAN_MAX_DEPTH)
		scan_fail(scan, scan_too_deep);
	else if (take(scan, close))
		scan->depth--;
	else if (first)
		return true;
	else
		fail_expecting(scan, "a comma or a bracket was expected");
	return false;
}

bool scan_element(struct scan *scan, bool first)
{
	return step(scan, first, '[', ']');
}

struct word scan_word(struct scan *scan)
{
	char *start, *at;

	if (!take(scan, '"')) {
		fail_expecting(scan, "a string was expected");
		return (struct word){ scan->end, 0 };
	}
	for (start = at = scan->at; *at != '"'; at++) {
		at += *at == '\\';
		if (!*at) {
			scan->at = at;
			fail_expecting(scan, "a string has a zero byte");
			return (struct word){ scan->end, 0 };
		}
	}
	scan->at = at + 1;
	return (struct word){ start, at - start };
}

struct word scan_member(struct scan *scan, bool first)
{
	for (; step(scan, first, '{', '}'); first = false) {
		struct word key = scan_word(scan);

		if (!take(scan, ':'))
			fail_expecting(scan, "a colon was expected");
		else if (!take_literal(scan, "null"))
			return key;
	}
	return (struct word){ 0 };
}

/* jq writes large numbers with an exponent. */
static uint64_t scan_real(struct scan *scan)
{
	char *end;
	long double value = strtold(scan->at, &end);

	if (end == scan->at || !(value >= 0 && value < (long double)UINT64_MAX)) {
		fail_expecting(scan, "a number from 0 to 2^64 was expected");
		return 0;
	}
	scan->at = end;
	return (uint64_t)value;
}

uint64_t scan_number(struct scan *scan)
{
	uint64_t number = 0;
	char *at;

	peek(scan);
	for (at = scan->at; (unsigned int)(*at - '0') < 10; at++)
		number = number * 10 + (*at - '0');
	if (at == scan->at || at - scan->at > SAFE_DIGITS || *at == '.' || (*at | ' ') == 'e')
		return scan_real(scan);
	scan->at = at;
	return number;
}

int scan_id(struct scan *scan)
{
	uint64_t number = scan_number(scan);

	if (number > INT_MAX)
		scan_fail(scan, "an id is too large");
	return scan->problem ? 0 : (int)number;
}

bool scan_bool(struct scan *scan)
{
	if (take_literal(scan, "true"))
		return true;
	if (!take_literal(scan, "false"))
		fail_expecting(scan, "true or false was expected");
	return false;
}

/* Escapes are rare, and only ever make a text shorter. */
static void undo_escapes(struct scan *scan, char *text, size_t length)
{
	autofree char *quoted = mem_format("\"%s\"", text);
	struct json_object *string = json_tokener_parse(quoted);

	if (string)
		snprintf(text, length + 1, "%s", json_object_get_string(string));
	else
		scan_fail(scan, "a string has a bad escape");
	json_object_put(string);
	text_unescape(text);
}

const char *scan_text(struct scan *scan)
{
	struct word word = scan_word(scan);
	char *text = (char *)word.text;

	text[word.length] = '\0';
	if (memchr(text, '\\', word.length))
		undo_escapes(scan, text, word.length);
	return text;
}

void scan_skip(struct scan *scan)
{
	char first = peek(scan);

	if (first == '{') {
		scan_members(scan, key)
			scan_skip(scan);
	} else if (first == '[') {
		scan_elements(scan)
			scan_skip(scan);
	} else if (first == '"') {
		scan_word(scan);
	} else if (first == '-' || (first >= '0' && first <= '9')) {
		while ((*scan->at >= '0' && *scan->at <= '9') || *scan->at == '-' ||
		       *scan->at == '+' || *scan->at == '.' || (*scan->at | ' ') == 'e')
			scan->at++;
	} else if (!take_literal(scan, "true") && !take_literal(scan, "false") &&
		   !take_literal(scan, "null")) {
		fail_expecting(scan, "a value was expected");
	}
}

void scan_finish(struct scan *scan)
{
	peek(scan);
	if (scan->at != scan->end)
		scan_fail(scan, "more follows the object");
}
