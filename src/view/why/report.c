#include "view/why/report.h"

#include "data/tasks/tasks.h"
#include "util/text.h"
#include "view/text/long_names.h"
#include "view/why/search.h"

#define KEPT_RUNS 1024

static void keep_source_files(struct task *task, struct names *names, void *unused)
{
	autofree char *files = task->cmdline ? long_names_source_files(task->cmdline) : NULL;

	task->cmdline = files && *files ? names_add(names, files) : NULL;
}

static void drop_cmdline(struct task *task, struct names *names, void *unused)
{
	task->cmdline = NULL;
}

/* Other programs of the command's name may have run meanwhile, but it is the first to start. */
const struct row *why_style_find_command(const struct why_style *style,
					 const struct snapshot *snapshot)
{
	const struct row *first = NULL;

	for_each_row(row, snapshot_tasks(snapshot)) {
		if (row->task.id.process_start_ns >= snapshot->start_ns && row->name &&
		    style->recorded && process_name_matches(style->recorded, row->name) &&
		    (!first || row->task.id.start_ns < first->task.id.start_ns))
			first = row;
	}
	return first;
}

static struct why explain(const struct snapshot *snapshot, struct why_report *report)
{
	const struct why_style *style = report->style;
	const struct row *command = why_style_find_command(style, snapshot);
	struct why_request request = { &report->target, .runs = style->runs,
				       .lacks_steal = style->from_perf };

	if (command) {
		report->target = (struct filter){ .tree = true };
		*array_push(report->target.pids.ranges, report->target.pids.count) =
			(struct id_range){ command->task.id.pid, command->task.id.pid };
		report->owns_pids = true;
	}
	request.is_command =
		command || (style->command && (!style->duration_ns ||
					       snapshot_length(snapshot) < style->duration_ns));
	return why_explain(snapshot, &request);
}

void why_style_name_tasks(const struct why_style *style, struct snapshot *snapshot)
{
	if (!style->shows_cmdlines)
		snapshot_update_tasks(snapshot, keep_source_files, NULL);
	long_names_set(snapshot);
	if (!style->shows_cmdlines)
		snapshot_update_tasks(snapshot, drop_cmdline, NULL);
}

struct why_report why_report_make(struct snapshot *snapshot, const struct filter *target,
				  const struct why_style *style)
{
	struct why_report report = { snapshot, *target, style, .owns_pids = false };

	why_style_name_tasks(style, snapshot);
	report.episodes = search_finish(style, target);
	report.why = explain(snapshot, &report);
	return report;
}

void why_report_release(struct why_report *report)
{
	if (report->owns_pids)
		ids_free(&report->target.pids);
	why_release(&report->why);
	episodes_release(&report->episodes);
}

static const char *name_of_pid(const struct snapshot *snapshot, int pid)
{
	const char *name = NULL;

	for_each_row(row, snapshot_tasks(snapshot))
		name = row->task.id.tid == pid ? row->name : name;
	return name;
}

static void print_ids(FILE *out, const struct why_report *report, const struct ids *ids)
{
	const char *name = ids->count ? name_of_pid(report->snapshot, ids->ranges->first) : NULL;

	if (ids->count)
		fprintf(out, ", %s%s%d", name ?: "", name ? ":" : "", ids->ranges->first);
	if (ids_size(ids) > 1)
		fprintf(out, " and %s more", count_text(ids_size(ids) - 1).text);
}

char *why_report_title(const struct why_report *report)
{
	const struct filter *target = &report->target;
	const char *const named[][2] = {
		{ "", target->command },
		{ "container ", target->container },
		{ "pod ", target->pod },
		{ "cgroup ", target->cgroup ? target->cgroup + target->cgroup_may_be_short : NULL },
		{ "user ", target->user }
	};
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	autofree char *list = NULL;

	for (char *const *name = target->processes; *name; name++)
		fprintf(out, ", %s", *name);
	print_ids(out, report, &target->pids);
	print_ids(out, report, &target->tids);
	for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
		if (named[i][1])
			fprintf(out, ", %s%s", named[i][0], named[i][1]);
	}
	list = text_end(&builder);
	return mem_strdup(*list ? list + strlen(", ") : report->snapshot->host ?: "the machine");
}

static int longest_first(const void *left, const void *right)
{
	return COMPARE(((const struct trace_event *)right)->self_ns,
		       ((const struct trace_event *)left)->self_ns);
}

static void add_runs(struct events **runs, const struct trace_event *events, size_t count)
{
	array_for_each(event, events, count) {
		if (event->row.class == CLASS_TASK && event->state == STATE_RUNNING && !event->lost)
			events_add(runs, &(struct trace_event){ event->row, event->start_ns,
								event->end_ns,
								.self_ns = event->self_ns });
	}
}

void why_style_add_events(struct why_style *style, const struct events *batch)
{
	struct events *all;

	search_add_events(style, batch);
	add_runs(&style->runs, batch->at, batch->count);
	all = style->runs;
	if (!all || all->count < 2 * (size_t)KEPT_RUNS)
		return;
	qsort(all->at, all->count, sizeof(*all->at), longest_first);
	style->runs = NULL;
	add_runs(&style->runs, all->at, KEPT_RUNS);
	events_free(all);
}

void why_style_release(struct why_style *style)
{
	events_free(style->runs);
	search_free(style->search);
	style->runs = NULL;
	style->search = NULL;
}
