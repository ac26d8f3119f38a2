#include "view/text/grid.h"

#include "util/cgroup_name.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "view/text/histogram.h"
#include "view/text/notes.h"

#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>

#define NOTABLE_STEAL_PERCENT 1
#define DEFAULT_WIDTH 120
#define MIN_WIDTH 60

const char *grid_style(const struct view *view, const char *code)
{
	return view->colour ? code : "";
}

int grid_width(const struct view *view)
{
	struct winsize size;

	if (ioctl(fileno(view->out), TIOCGWINSZ, &size) || !size.ws_col)
		return DEFAULT_WIDTH;
	return MAX(size.ws_col, MIN_WIDTH);
}

static bool any_row_has(const struct view *view, const struct page *page, const char *key)
{
	const struct column *column = column_find(key, view->report);

	for (size_t i = 0; column && i < page->shown; i++) {
		if (column->get(&page->rows[i], view->report).present)
			return true;
	}
	return false;
}

/* Whether the column adds anything. A nameless row is labelled by its queuer, queue or cgroup. */
static bool says_more_than_name(const struct view *view, const struct page *page, const char *key)
{
	const struct column *column = column_find(key, view->report);

	for (const struct row *row = page->rows; column && row < page->rows + page->shown; row++) {
		const char *text = column->get(row, view->report).text;

		if (text && (row->name ? text != row->name : text != row_label(row)))
			return true;
	}
	return false;
}

static bool irq_names_repeat(const struct page *page)
{
	const struct row *rows = page->rows;

	for (size_t i = 0; i < page->shown; i++) {
		for (size_t j = 0; rows[i].class == CLASS_IRQ && j < i; j++) {
			if (rows[j].class == CLASS_IRQ && rows[j].name == rows[i].name &&
			    rows[j].id != rows[i].id)
				return true;
		}
	}
	return false;
}

static void add_if(struct columns *columns, const struct view *view, const char *key, bool wanted)
{
	if (wanted)
		columns_add(columns, column_find(key, view->report));
}

static void add_names(struct columns *columns, const struct view *view, const struct page *page)
{
	static const char *const other_names[] = { "user", "cgroup",	"unit",	 "namespace",
						   "pod",  "container", "queue", "queuer" };
	bool named = false;

	array_for_each(row, page->rows, page->shown)
		named |= row->name != NULL;
	for (size_t i = 0; i < ARRAY_SIZE(other_names); i++)
		add_if(columns, view, other_names[i],
		       (named ? says_more_than_name : any_row_has)(view, page, other_names[i]));
	add_if(columns, view, "name", named);
}

static void add_amounts(struct columns *columns, const struct view *view,
			const struct columns *from)
{
	for (size_t i = 0; i < from->count; i++) {
		if (from->at[i]->unit != UNIT_TEXT)
			columns_add(columns, from->at[i]);
	}
}

/* The columns that are worth showing only because of what some row holds. */
struct extras {
	bool total;  /* a row has no self time */
	bool stolen; /* a task lost a notable share to the hypervisor */
	bool id; /* an IRQ has a thread, whose name may be truncated, or two IRQs share a name */
};

static struct extras extras_of(const struct view *view, const struct page *page)
{
	struct extras extras = { .id = irq_names_repeat(page) };

	array_for_each(row, page->rows, page->shown) {
		extras.total |= !row_has_self(row);
		extras.stolen |=
			view->report == REPORT_TOP &&
			percent_of(row->stolen_ns, page->whole_ns) >= NOTABLE_STEAL_PERCENT;
		extras.id |= row_irq_of_thread(row->name, row->task.kernel_thread ||
								  row->class == CLASS_IRQ) != NO_ID;
	}
	return extras;
}

struct columns grid_columns(const struct view *view, const struct page *page)
{
	static const char *const defaults[] = {
		[REPORT_TOP] = "self rate count",
		[REPORT_RUNTIME] = "self rate count p50 p99 max asleep",
		[REPORT_LATENCY] = "total count p50 p99 max",
		[REPORT_BLAME] = "share delay waits worst",
	};
	bool none_ended = view->report == REPORT_BLAME && !page->all.count && page->all.time_ns;
	struct columns columns =
		columns_named(none_ended ? "share" : defaults[view->report], view->report);
	struct extras extras = extras_of(view, page);
	bool threads = any_row_has(view, page, "tid");

	if (view->fields.count && !view->fields_are_extra)
		return view->fields;
	add_if(&columns, view, "total", extras.total);
	add_if(&columns, view, "waiting", any_row_has(view, page, "waiting"));
	add_if(&columns, view, "stolen", extras.stolen);
	add_amounts(&columns, view, &view->sort);
	add_amounts(&columns, view, &view->fields);
	add_if(&columns, view, "cpu", any_row_has(view, page, "cpu"));
	add_if(&columns, view, "id", extras.id);
	add_if(&columns, view, "pid", !threads && any_row_has(view, page, "pid"));
	add_if(&columns, view, "tid", threads);
	add_if(&columns, view, "host", any_row_has(view, page, "host"));
	add_if(&columns, view, "class", any_row_has(view, page, "class"));
	add_if(&columns, view, "from", any_row_has(view, page, "from"));
	for (size_t i = 0; i < view->fields.count; i++)
		add_if(&columns, view, view->fields.at[i]->key,
		       strcmp(view->fields.at[i]->key, "name") != 0 &&
			       view->fields.at[i]->dimension != BY(CMDLINE));
	add_names(&columns, view, page);
	for (size_t i = 0; i < view->fields.count; i++)
		columns_add(&columns, view->fields.at[i]);
	return columns;
}

static char *escape_cgroup(const char *path)
{
	autofree char *name = cgroup_short_name(path);

	return text_escape(name);
}

char *grid_label(const struct row *row, const char *otherwise)
{
	const char *label = row_label(row);
	const struct cgroup *cgroup = &row->task.cgroup;
	autofree char *container = cgroup_container_text(cgroup), *escaped = NULL;
	bool is_place = !row->name || row->class == CLASS_THROTTLED;

	if (container && is_place)
		return text_escape(container);
	if (label && (label == cgroup->path || row->class == CLASS_THROTTLED))
		return escape_cgroup(label);
	escaped = text_escape(row->long_name ?: label ?: otherwise);
	return mem_format("%s%s", escaped, row_members_text(row).text);
}

char *grid_place(const struct row *row)
{
	autofree char *container = cgroup_container_text(&row->task.cgroup);
	bool is_label = !row->name || row->class != CLASS_TASK;
	autofree char *text = container && !is_label ? mem_format(" in %s", container) : NULL;

	return text_escape(text ?: "");
}

/* The kernel may have cut a name short in the middle of a word. */
static const char *words_after_name(const struct row *row)
{
	const char *rest = row->long_name ? row->long_name + strlen(row->name) : "";

	return *rest && !strchr(": ", *rest) ? row->long_name : rest + strspn(rest, ": ");
}

char *grid_label_with_id(const struct row *row, const char *otherwise)
{
	struct row plain = *row;
	autofree char *name = NULL, *words = text_escape(words_after_name(row)),
		      *place = grid_place(row);
	int id = row->task.id.tid == NO_ID ? row->task.id.pid : row->task.id.tid;

	plain.long_name = NULL;
	name = grid_label(&plain, otherwise);
	if (id == NO_ID)
		return mem_format("%s%s", name, place);
	return mem_format("%s:%d%s%s%s%s", name, id, *words ? " (" : "", words, *words ? ")" : "",
			  place);
}

char *grid_cell_text(const struct column *column, const struct row *row, enum report report,
		     const struct page *page)
{
	struct cell cell = column->get(row, report);
	autofree char *waker = column_is_waker(column) ? sleep_waker_text(&row->sleep) : NULL;

	if (waker)
		return text_escape(waker);
	if (!cell.present)
		return mem_strdup("-");
	switch (column->unit) {
	case UNIT_TIME:
		return mem_strdup(time_text(cell.number).text);
	case UNIT_SHARE:
		return mem_format("%.1f%s", percent_of(cell.number, page_whole(page, row)),
				  report_is_of_waits(report) ? "%" : "");
	case UNIT_TIMESTAMP:
		return mem_strdup(notes_timestamp_text(page->snapshot, cell.number).text);
	case UNIT_COUNT:
		return mem_strdup(count_text(cell.number).text);
	case UNIT_ID:
		return mem_format("%" PRIu64, cell.number);
	case UNIT_TEXT:
		break;
	}
	if (report == REPORT_OFFCPU)
		return text_escape(cell.text);
	if (column->dimension == BY(CGROUP))
		return escape_cgroup(cell.text);
	return strcmp(column->key, "name") == 0 ? grid_label(row, "") : text_escape(cell.text);
}

static void print_cell(FILE *out, const struct columns *columns, size_t i, int width,
		       const char *text)
{
	int padding = width - text_width(text);

	if (columns->at[i]->unit == UNIT_TEXT)
		fprintf(out, "%s%s%*s", i ? "  " : "", text, i + 1 < columns->count ? padding : 0,
			"");
	else
		fprintf(out, "%s%*s%s", i ? "  " : "", padding, "", text);
}

void grid_print(const struct view *view, const struct page *page, const struct columns *columns)
{
	const struct row *rows = page->rows;
	int widths[MAX_COLUMNS];

	fputs(grid_style(view, STYLE_BOLD), view->out);
	for (size_t i = 0; i < columns->count; i++) {
		widths[i] = text_width(columns->at[i]->title);
		array_for_each(row, rows, page->shown) {
			autofree char *text =
				grid_cell_text(columns->at[i], row, view->report, page);

			widths[i] = MAX(widths[i], text_width(text));
		}
		print_cell(view->out, columns, i, widths[i], columns->at[i]->title);
	}
	fprintf(view->out, "%s\n", grid_style(view, STYLE_RESET));
	for (size_t row = 0; row < page->shown; row++) {
		for (size_t i = 0; i < columns->count; i++) {
			autofree char *text =
				grid_cell_text(columns->at[i], &rows[row], view->report, page);

			print_cell(view->out, columns, i, widths[i], text);
		}
		fputc('\n', view->out);
		if (view->histograms)
			histogram_print(view->out, report_stats(&rows[row], view->report));
	}
}
