#include "view/csv.h"

#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "view/text/notes.h"

#include <inttypes.h>
#include <string.h>

/* A spreadsheet takes a cell that starts with one of these as a formula, even inside quotes. */
#define FORMULA_STARTS "=+-@"

void csv_print_text(FILE *out, const char *text)
{
	autofree char *escaped = text_escape(text);
	const char *first = escaped + strspn(escaped, " ");
	bool quoted = strpbrk(escaped, ",;\" ");

	if (quoted)
		fputc('"', out);
	if (*first && strchr(FORMULA_STARTS, *first))
		fputc('\'', out);
	for (const char *c = escaped; *c; c++) {
		if (*c == '"')
			fputc('"', out);
		fputc(*c, out);
	}
	if (quoted)
		fputc('"', out);
}

static void print_cell(FILE *out, const struct column *column, struct cell cell, uint64_t whole)
{
	if (!cell.present)
		return;
	if (column->unit == UNIT_TEXT)
		csv_print_text(out, cell.text);
	else if (column->unit == UNIT_SHARE)
		fprintf(out, "%.3f", percent_of(cell.number, whole));
	else
		fprintf(out, "%" PRIu64, cell.number);
}

static bool fields_are_chosen(const struct view *view)
{
	return view->fields.count && !view->fields_are_extra;
}

struct columns csv_columns(const struct view *view)
{
	return fields_are_chosen(view) ? view->fields : columns_all(view->report);
}

void csv_print_header(FILE *out, const char *start, const struct columns *columns)
{
	fputs(start, out);
	for (size_t i = 0; i < columns->count; i++)
		fprintf(out, "%s%c", columns->at[i]->csv, i + 1 < columns->count ? ',' : '\n');
}

void csv_print_row(const struct view *view, const struct page *page, size_t row,
		   const struct columns *columns)
{
	for (size_t i = 0; i < columns->count; i++) {
		print_cell(view->out, columns->at[i],
			   columns->at[i]->get(&page->rows[row], view->report),
			   page_whole(page, &page->rows[row]));
		fputc(i + 1 < columns->count ? ',' : '\n', view->out);
	}
}

static void print(const struct view *view, const struct page *page)
{
	const struct snapshot *snapshot = page->snapshot;
	bool window = !fields_are_chosen(view) || view->repeats;
	struct columns columns = csv_columns(view);

	if (!view->pages)
		csv_print_header(view->out, window ? "start_ns,end_ns," : "", &columns);
	for (size_t row = 0; row < page->shown; row++) {
		if (window)
			fprintf(view->out, "%" PRIu64 ",%" PRIu64 ",", snapshot->start_ns,
				snapshot->end_ns);
		csv_print_row(view, page, row, &columns);
	}
	notes_print_losses(stderr, "", snapshot);
	notes_print_cut(stderr, "Left out: ", page);
}

const struct format format_csv = { .name = "csv", .extension = ".csv", .print = print };
