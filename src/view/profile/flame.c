/* A flame graph as one HTML page: the JSON of one window or two, and the script in flame/. */
#include "model/diff.h"
#include "util/mem.h"
#include "util/text.h"
#include "view/diff/notes.h"
#include "view/text/notes.h"
#include "json/put.h"
#include "json/window.h"

#include <string.h>

#define EMBED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");    \
	extern __attribute__((visibility("hidden"))) const char(name)[]

EMBED(flame_page, "src/view/profile/flame/page.html");
EMBED(flame_script, "src/view/profile/flame/draw.js");

/* The losses and the filter as sentences, since the JSON has only numbers. To be freed. */
static char *notes_of(const struct page *page)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	if (page->diff) {
		diff_notes_print(out, page->diff);
	} else {
		notes_print_losses(out, page->snapshot);
		notes_print_filter(out, "", page->snapshot);
	}
	return text_end(&builder);
}

/* Escapes every `<`, so that no name in the JSON can close the script element. */
static ssize_t write_escaped(void *page, const char *bytes, size_t size)
{
	for (const char *at = bytes, *end = bytes + size; at < end;) {
		const char *stop = memchr(at, '<', end - at) ?: end;

		fwrite(at, 1, stop - at, page);
		if (stop < end)
			fputs("\\u003c", page);
		at = stop + (stop < end);
	}
	return (ssize_t)size;
}

static void print_data(FILE *page, const char *id, const struct snapshot *snapshot,
		       struct json_object *extra)
{
	FILE *out = mem_check(
		fopencookie(page, "w", (cookie_io_functions_t){ .write = write_escaped }));

	fprintf(page, "<script id=\"%s\" type=\"application/json\">", id);
	json_write_window(out, snapshot, 0, extra);
	fclose(out);
	fputs("</script>\n", page);
}

static void print(const struct view *view, const struct page *page)
{
	struct json_object *extra = json_new_object();
	autofree char *notes = notes_of(page);

	json_put(extra, "notes", json_object_new_string(notes));
	if (page->diff)
		json_put(extra, "scale", json_object_new_double(page->diff->scale));
	fputs(flame_page, view->out);
	print_data(view->out, "data", page->diff ? page->diff->sides[SIDE_AFTER] : page->snapshot,
		   extra);
	if (page->diff)
		print_data(view->out, "before", page->diff->sides[SIDE_BEFORE], NULL);
	fprintf(view->out, "<script>\n%s</script>\n", flame_script);
	fputs(notes, stderr);
	json_object_put(extra);
}

const struct format format_html = {
	.name = "html",
	.extension = ".html",
	.one_document = true,
	.every_stack = true,
	.print = print,
};
