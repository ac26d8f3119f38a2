#include "util/text.h"

#include "util/mem.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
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

/* Printable ASCII is never escaped, so the \x2d of a systemd unit needs no protection. */
static bool reads_as_escape(const char *text)
{
	static const char hex[] = "0123456789abcdef";
	int byte;

	if (strncmp(text, "\\x", 2) != 0 || strspn(text + 2, hex) < 2)
		return false;
	byte = (int)((strchr(hex, text[2]) - hex) * 16 + (strchr(hex, text[3]) - hex));
	return byte < ' ' || byte > '~' || byte == '\\';
}

char *text_escape(const char *text)
{
	char *escaped = mem_alloc(strlen(text) * 4 + 1, 1);
	char *end = escaped;

	while (*text) {
		wchar_t c;
		size_t length = reads_as_escape(text) ? 0 : printable_length(text, &c);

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

	for (; *text; text++) {
		if (reads_as_escape(text)) {
			*end++ = (char)strtol((char[]){ text[2], text[3], '\0' }, NULL, 16);
			text += strlen("xNN");
		} else {
			*end++ = *text;
		}
	}
	*end = '\0';
}

int text_width(const char *text)
{
	int width = 0;

	while (*text) {
		wchar_t c;
		size_t length = printable_length(text, &c);

		width += length ? MAX(wcwidth(c), 0) : 1;
		text += MAX(length, 1);
	}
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

	while (*end) {
		wchar_t c;
		size_t length = printable_length(end, &c);

		columns -= length ? MAX(wcwidth(c), 0) : 1;
		if (columns < 0)
			break;
		end += MAX(length, 1);
	}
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

void text_blot(char *text, const char *separator)
{
	while (separator && (text = strstr(text, separator)))
		memset(text, '.', strlen(separator));
}

size_t text_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	size_t *costs = mem_alloc(length + 1, sizeof(*costs));
	size_t distance;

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
	distance = costs[length];
	free(costs);
	return distance;
}

bool text_is(const char *word, const char *bytes, size_t length)
{
	return strlen(word) == length && memcmp(word, bytes, length) == 0;
}

bool text_starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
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
