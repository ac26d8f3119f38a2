#include "view/csv.h"

#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "view/text/notes.h"

#include <inttypes.h>
#include <string.h>

/* A spreadsheet takes a cell that starts with one of these as a formula, even inside quotes. */
#define FORMULA_STARTS "=+-@"

void csv_print_text(FILE *out, const char *text, char end)
{
	autofree char *escaped = text_escape(text ?: "");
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
	fprintf(out, "%s%c", quoted ? "\"" : "", end);
}

void csv_print_number(FILE *out, bool present, uint64_t number, char end)
{
	if (present)
		fprintf(out, "%" PRIu64, number);
	fputc(end, out);
}

void csv_print_window(FILE *out, const struct snapshot *snapshot)
{
	fprintf(out, "%" PRIu64 ",%" PRIu64 ",", snapshot->start_ns, snapshot->end_ns);
}

void csv_print_task(FILE *out, const struct snapshot *snapshot, const struct row *task)
{
	csv_print_window(out, snapshot);
	csv_print_text(out, row_label(task), ',');
	csv_print_number(out, task->task.id.pid != NO_ID, task->task.id.pid, ',');
	csv_print_number(out, task->task.id.tid != NO_ID, task->task.id.tid, ',');
	csv_print_text(out, task->task.cgroup.path, ',');
	csv_print_text(out, task->host, ',');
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

void csv_print_row(const struct view *view, const struct page *page, const struct row *row,
		   const struct columns *columns)
{
	for (size_t i = 0; i < columns->count; i++) {
		struct cell cell = columns->at[i]->get(row, view->report);
		char end = i + 1 < columns->count ? ',' : '\n';

		if (columns->at[i]->unit == UNIT_TEXT)
			csv_print_text(view->out, cell.text, end);
		else if (columns->at[i]->unit == UNIT_SHARE && cell.present)
			fprintf(view->out, "%.3f%c", percent_of(cell.number, page_whole(page, row)),
				end);
		else
			csv_print_number(view->out, cell.present, cell.number, end);
	}
}

static void print(const struct view *view, const struct page *page)
{
	const struct snapshot *snapshot = page->snapshot;
	bool window = !fields_are_chosen(view) || view->repeats;
	struct columns columns = csv_columns(view);

	if (!view->pages)
		csv_print_header(view->out, window ? "start_ns,end_ns," : "", &columns);
	array_for_each(row, page->rows, page->shown) {
		if (window)
			csv_print_window(view->out, snapshot);
		csv_print_row(view, page, row, &columns);
	}
	notes_print_losses(stderr, snapshot);
	notes_print_cut(stderr, "Left out: ", page);
}

const struct format format_csv = { .name = "csv", .extension = ".csv", .print = print };
