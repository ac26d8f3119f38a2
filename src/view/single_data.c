/* Single events for programs, as CSV and as JSON Lines. */
#include "util/mem.h"
#include "util/units.h"
#include "view/csv.h"
#include "view/single_text.h"
#include "json/encode.h"
#include "json/put.h"

#include <inttypes.h>

static void print_csv_titles(const struct view *view)
{
	fputs("start_ns,end_ns,time,cpu,runtime_ns,self_ns,latency_ns,id,pid,tid,lost,host,class,name,"
	      "queue,blame,chain\n",
	      view->out);
}

static void print_number(FILE *out, bool present, uint64_t number)
{
	if (present)
		fprintf(out, "%" PRIu64, number);
	fputc(',', out);
}

static void print_csv_single(const struct view *view, const struct single *single)
{
	const struct row *row = &single->row;
	autofree char *blame =
		single->nr_culprits ? single_blame_text(single, single->nr_culprits) : NULL;
	autofree char *chain = single->depth ? single_chain_text(single) : NULL;
	const char *const texts[] = { row->host, class_name(row->class),
				      row->name, row->queue,
				      blame,	 chain };

	fprintf(view->out, "%" PRIu64 ",%" PRIu64 ",%s,", single->start_ns, single->end_ns,
		wall_is_known(single->wall_ns) ? fine_date_text(single->wall_ns).text : "");
	print_number(view->out, row->cpu != ROW_ABSENT, row->cpu);
	print_number(view->out, single_is_run(single), single->end_ns - single->start_ns);
	print_number(view->out, single_has_self(single), single->self_ns);
	print_number(view->out, single->has_latency, single->latency_ns);
	print_number(view->out, row->id != ROW_ABSENT, row->id);
	print_number(view->out, row->pid != ROW_ABSENT, row->pid);
	print_number(view->out, row->tid != ROW_ABSENT, row->tid);
	print_number(view->out, single->lost, single->lost);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		csv_print_text(view->out, texts[i] ?: "");
		fputc(i + 1 < ARRAY_SIZE(texts) ? ',' : '\n', view->out);
	}
}

static void print_csv_summary(const struct view *view, const struct page *page)
{
	singles_print_summary(view, stderr, page->snapshot);
}

const struct format format_singles_csv = {
	.name = "csv",
	.ending = ".csv",
	.print = print_csv_summary,
	.print_titles = print_csv_titles,
	.print_single = print_csv_single,
};

static void print_json_single(const struct view *view, const struct single *single)
{
	json_write_single(view->out, single);
}

static void print_json_summary(const struct view *view, const struct page *page)
{
	struct json_object *line = json_new_line("summary");

	json_put_head(line, page->snapshot);
	json_put_number(line, "events", view->singles);
	json_write_line(view->out, line);
}

const struct format format_singles_json = {
	.name = "json",
	.ending = ".json",
	.print = print_json_summary,
	.print_single = print_json_single,
};
