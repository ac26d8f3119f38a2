#include "view/page/document.h"

#include "util/text.h"
#include "json/put.h"

#define ESCAPED_BRACKET "\\u003c"
#define VLQ_BITS 5
#define VLQ_CONTINUES (1U << VLQ_BITS)

struct escaper {
	FILE *page; /* NULL to only count */
	size_t bytes;
};

static void put(struct escaper *escaper, const char *bytes, size_t size)
{
	escaper->bytes += size;
	if (escaper->page)
		fwrite(bytes, 1, size, escaper->page);
}

/* Escapes every `<`, so that no name in the JSON can close the script element. */
static ssize_t write_escaped(void *escaper, const char *bytes, size_t size)
{
	for (const char *at = bytes, *end = bytes + size; at < end;) {
		const char *stop = memchr(at, '<', end - at) ?: end;

		put(escaper, at, stop - at);
		if (stop < end)
			put(escaper, ESCAPED_BRACKET, strlen(ESCAPED_BRACKET));
		at = stop + (stop < end);
	}
	return (ssize_t)size;
}

static size_t write_json(FILE *page, json_writer *write, const void *context)
{
	struct escaper escaper = { .page = page };
	FILE *out = mem_check(
		fopencookie(&escaper, "w", (cookie_io_functions_t){ .write = write_escaped }));

	write(out, context);
	fclose(out);
	return escaper.bytes;
}

void document_write(FILE *out, const char *page, json_writer *write, const void *context)
{
	fputs(page, out);
	fputs("<script id=\"data\" type=\"application/json\">", out);
	write_json(out, write, context);
	fputs("</script>\n", out);
}

size_t document_measure(json_writer *write, const void *context)
{
	return write_json(NULL, write, context);
}

void document_write_text(FILE *out, const char *text)
{
	autofree char *escaped = text_escape(text);

	json_write_element(out, 0, mem_check(json_object_new_string(escaped)));
}

void document_write_vlq(FILE *out, uint64_t number)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (; number >= VLQ_CONTINUES; number >>= VLQ_BITS)
		fputc_unlocked(digits[VLQ_CONTINUES | number % VLQ_CONTINUES], out);
	fputc_unlocked(digits[number], out);
}
