#include "util/text.h"

#include "util/mem.h"

#include <ctype.h>
#include <fnmatch.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

void text_init(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
}

/* These count as printable, but reorder the text around them. */
static bool is_bidi_control(wchar_t c)
{
	return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* Returns the length of the printable character that text starts with, or 0. */
static size_t printable_length(const char *text, wchar_t *c)
{
	mbstate_t state = { 0 };
	size_t length = mbrtowc(c, text, strnlen(text, MB_LEN_MAX), &state);

	return length <= MB_LEN_MAX && iswprint(*c) && !is_bidi_control(*c) ? length : 0;
}

/*
 * Returns the byte of the \xNN escape at the start of the text, or -1. Printable ASCII is never
 * escaped, so the \x2d of a systemd unit is no escape.
 */
static int escaped_byte(const char *text)
{
	int byte;

	if (text[0] != '\\' || text[1] != 'x' || strspn(text + 2, "0123456789abcdef") < 2)
		return -1;
	byte = (int)strtol((char[]){ text[2], text[3], '\0' }, NULL, 16);
	return byte < ' ' || byte > '~' || byte == '\\' ? byte : -1;
}

char *text_escape(const char *text)
{
	char *escaped = mem_alloc(strlen(text) * 4 + 1, 1);
	char *end = escaped;

	while (*text) {
		wchar_t c;
		size_t length;

		if (*text >= ' ' && *text <= '~' && *text != '\\') {
			*end++ = *text++;
			continue;
		}
		length = escaped_byte(text) >= 0 ? 0 : printable_length(text, &c);
		if (length)
			end = mempcpy(end, text, length);
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
		text += MAX(length, 1);
	}
	return escaped;
}

void text_unescape(char *text)
{
	char *end = text;

	while (*text) {
		int byte = escaped_byte(text);

		*end++ = (char)(byte < 0 ? *text : byte);
		text += byte < 0 ? 1 : strlen("\\xNN");
	}
	*end = '\0';
}

/* Steps over one character, and returns its width. */
static int next_width(const char **text)
{
	wchar_t c;
	size_t length = printable_length(*text, &c);

	*text += MAX(length, 1);
	return length ? MAX(wcwidth(c), 0) : 1;
}

int text_width(const char *text)
{
	int width = 0;

	while (*text)
		width += next_width(&text);
	return width;
}

int text_prefix(const char *text, size_t bytes)
{
	size_t length = strnlen(text, bytes);

	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	return (int)length;
}

int text_fit(const char *text, int columns)
{
	const char *end = text;

	for (const char *next = text; *next && (columns -= next_width(&next)) >= 0;)
		end = next;
	return (int)(end - text);
}

FILE *text_begin(struct text_builder *builder)
{
	return builder->file = mem_check(open_memstream(&builder->text, &builder->size));
}

char *text_end(struct text_builder *builder)
{
	fclose(builder->file);
	return mem_check(builder->text);
}

void text_mask_separator(char *text, const char *separator)
{
	while (separator && (text = strstr(text, separator)))
		memset(text, '.', strlen(separator));
}

size_t text_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	autofree size_t *costs = mem_alloc(length + 1, sizeof(*costs));

	for (size_t j = 0; j <= length; j++)
		costs[j] = j;
	for (; *a; a++) {
		size_t diagonal = costs[0]++;

		for (size_t j = 1; j <= length; j++) {
			bool differ =
				tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]);
			size_t cost = MIN(diagonal + differ, MIN(costs[j], costs[j - 1]) + 1);

			diagonal = costs[j];
			costs[j] = cost;
		}
	}
	return costs[length];
}

bool text_is(const char *word, const char *bytes, size_t length)
{
	return strlen(word) == length && memcmp(word, bytes, length) == 0;
}

bool text_starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* In a UTF-8 locale fnmatch() first widens both strings, and most differ in their first letter. */
bool text_matches_any(const char *text, const char *const *globs)
{
	while (*globs &&
	       ((isalnum((unsigned char)**globs) && **globs != *text) || fnmatch(*globs, text, 0)))
		globs++;
	return *globs;
}

bool text_ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) &&
	       strcasecmp(text + strlen(text) - strlen(end), end) == 0;
}

int text_compare(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : COMPARE(!!a, !!b);
}
