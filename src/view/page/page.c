/*
 * An explanation as one self-contained page. Besides the buckets of its time axis, it has one for
 * the whole time and one for each episode. Those have the same windows as the findings, and more
 * detail.
 */
#include "view/page/axis.h"
#include "view/page/document.h"
#include "view/page/head.h"
#include "view/page/processes.h"
#include "json/put.h"

#define WINDOW_NS (100 * NS_PER_MS)
#define MAX_PAGE_BYTES 4700000
#define MAX_ROW_BYTES 1500000

/* How many more rows they keep than a bucket of the axis, and the `detail` of their stacks. */
#define SUM_ROWS_FACTOR 8
#define WHOLE_DETAIL 6
#define EPISODE_DETAIL 3

EMBED_PAGE(why_html, "why.html");

struct contents {
	struct json_object *head;
	struct time_axis *axis;
	uint64_t origin_ns;
	struct bucket *sums; /* the whole time, and then the episodes */
	size_t nr_sums;
	struct flame_data stacks; /* its lists are those of the sums, and then those of the axis */
};

static void add_window(struct view *view, const struct snapshot *window)
{
	view->state = view->state ?: axis_new(view);
	axis_add(view->state, view, window);
}

static void release(struct view *view)
{
	axis_free(view->state);
}

static void add_sum(struct contents *contents, const struct snapshot *snapshot, unsigned int detail)
{
	struct bucket *sum = array_push(contents->sums, contents->nr_sums);

	*sum = (struct bucket){ .samples.detail = detail };
	bucket_add(&contents->axis->store, sum, snapshot, 0, NULL);
}

static void write_buckets(FILE *out, const struct bucket *buckets, size_t count, uint64_t origin_ns)
{
	fputc('[', out);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? "," : "", out);
		bucket_write(out, &buckets[i], origin_ns);
	}
	fputc(']', out);
}

static void write_rows(FILE *out, const void *context)
{
	const struct contents *contents = context;
	struct time_axis *axis = contents->axis;

	fputs("\"keys\":", out);
	row_table_write(out, &axis->store.rows);
	fputs(",\"sums\":", out);
	write_buckets(out, contents->sums, contents->nr_sums, contents->origin_ns);
	fputs(",\"buckets\":", out);
	write_buckets(out, axis->buckets, axis->count, contents->origin_ns);
}

static void write_all_but_stacks(FILE *out, const void *context)
{
	const struct contents *contents = context;

	json_write_members(out, contents->head);
	fputc(',', out);
	write_rows(out, contents);
}

static void write_contents(FILE *out, const void *context)
{
	const struct contents *contents = context;

	fputc('{', out);
	write_all_but_stacks(out, contents);
	fputs(",\"stacks\":", out);
	flame_data_write(out, &contents->stacks);
	fputc('}', out);
}

static void fit_rows(struct contents *contents)
{
	struct time_axis *axis = contents->axis;
	size_t max_rows = MAX_BUCKET_ROWS;

	for (;; max_rows = max_rows * 2 / 3) {
		array_for_each(sum, contents->sums, contents->nr_sums)
			cells_cut(&axis->store.rows, &sum->cells, max_rows * SUM_ROWS_FACTOR);
		array_for_each(bucket, axis->buckets, axis->count)
			cells_cut(&axis->store.rows, &bucket->cells, max_rows);
		if (!max_rows || document_measure(write_rows, contents) <= MAX_ROW_BYTES)
			break;
	}
	json_put_number(contents->head, "bucket_rows", max_rows);
	json_put_number(contents->head, "sum_rows", max_rows * SUM_ROWS_FACTOR);
}

static void fit_stacks(struct contents *contents)
{
	struct flame_data *data = &contents->stacks;
	size_t rest = document_measure(write_all_but_stacks, contents);

	data->table = &contents->axis->store.stacks;
	array_for_each(sum, contents->sums, contents->nr_sums)
		*array_push(data->lists, data->nr_lists) = &sum->samples;
	array_for_each(bucket, contents->axis->buckets, contents->axis->count)
		*array_push(data->lists, data->nr_lists) = &bucket->samples;
	flame_data_sweep(data);
	flame_data_fit(data, MAX_PAGE_BYTES - MIN(rest, MAX_PAGE_BYTES - MAX_ROW_BYTES));
}

static void print(const struct view *view, const struct page *page)
{
	const struct why_report *report = page->why;
	struct time_axis *axis = view->state;
	struct contents contents = { page_head_encode(report), axis,
				     .origin_ns = report->snapshot->start_ns };

	json_put_number(contents.head, "windows", axis->nr_windows);
	if (axis->store.has_processes)
		processes_put(contents.head, &axis->store, report->snapshot);
	add_sum(&contents, report->snapshot, WHOLE_DETAIL);
	array_for_each(episode, report->episodes.at, report->episodes.count)
		add_sum(&contents, episode->snapshot, EPISODE_DETAIL);
	fit_rows(&contents);
	fit_stacks(&contents);
	document_write(view->out, why_html, write_contents, &contents);
	array_for_each(sum, contents.sums, contents.nr_sums)
		bucket_release(&axis->store, sum);
	free(contents.sums);
	free(contents.stacks.lists);
	json_object_put(contents.head);
}

const struct format format_why_page = {
	.name = "html",
	.extension = ".html",
	.one_document = true,
	.add_window = add_window,
	.release = release,
	.window_ns = WINDOW_NS,
	.print = print,
};
