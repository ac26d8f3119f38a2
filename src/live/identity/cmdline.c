#include "live/identity/cmdline.h"

#include "util/mem.h"
#include "util/text.h"

#define GAP " ..."

/* A title is padded to the length of the arguments that it replaced, with zeros or spaces. */
static size_t size_without_padding(const char *arguments, size_t size)
{
	while (size && (!arguments[size - 1] || arguments[size - 1] == ' '))
		size--;
	return size;
}

static char *join(const char *arguments, size_t size)
{
	size_t length = size, last_gap = 0;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t at = 0, word; at < size; at += word + 1) {
		word = strnlen(arguments + at, size - at);
		if (!at || length <= MAX_CMDLINE_BYTES || arguments[at] != '-') {
			fprintf(out, "%s%.*s", at ? " " : "", (int)word, arguments + at);
			continue;
		}
		if (at != last_gap) {
			fputs(GAP, out);
			length += strlen(GAP);
		}
		length -= word + 1;
		last_gap = at + word + 1;
	}
	return text_end(&builder);
}

char *cmdline_text(const char *arguments, size_t size)
{
	autofree char *text = join(arguments, size_without_padding(arguments, size));

	if (strlen(text) <= MAX_CMDLINE_BYTES)
		return *text ? mem_strdup(text) : NULL;
	return mem_format("%.*s" GAP, text_prefix(text, MAX_CMDLINE_BYTES - strlen(GAP)), text);
}
