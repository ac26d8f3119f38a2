/* A flame graph as one HTML page: the window's JSON, and the script in flame/ that draws it. */
#include "util/mem.h"
#include "view/notes.h"
#include "json/encode.h"
#include "json/put.h"

#define EMBED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");    \
	extern __attribute__((visibility("hidden"))) const char(name)[]

EMBED(flame_page, "src/view/flame/page.html");
EMBED(flame_script, "src/view/flame/draw.js");

/* The page says in words what the JSON only counts. */
static char *notes_of(const struct view *view, const struct snapshot *snapshot)
{
	char *text;
	size_t size;
	FILE *out = mem_check(open_memstream(&text, &size));

	notes_print_losses(out, "Lost: ", snapshot);
	notes_print_filter(out, "Only: ", view->filter);
	fclose(out);
	return text;
}

/* With no `<` left in it, no name can end the element that holds it. */
static void print_data(const struct view *view, const struct snapshot *snapshot)
{
	struct json_object *extra = mem_check(json_object_new_object());
	autofree char *notes = notes_of(view, snapshot);
	autofree char *json = NULL;
	size_t size;
	FILE *out = mem_check(open_memstream(&json, &size));

	json_put(extra, "notes", json_object_new_string(notes));
	json_write_window(out, snapshot, 0, extra);
	json_object_put(extra);
	fclose(out);
	for (const char *c = json; *c; c++) {
		if (*c == '<')
			fputs("\\u003c", view->out);
		else
			fputc(*c, view->out);
	}
}

static void print(const struct view *view, const struct page *page)
{
	fprintf(view->out, "%s<script id=\"data\" type=\"application/json\">", flame_page);
	print_data(view, page->snapshot);
	fprintf(view->out, "</script>\n<script>\n%s</script>\n", flame_script);
	notes_print_losses(stderr, "Lost: ", page->snapshot);
}

const struct format format_html = {
	.name = "html",
	.ending = ".html",
	.one_document = true,
	.print = print,
};
