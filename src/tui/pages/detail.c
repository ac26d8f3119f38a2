/* The page of one task or one kind of work. */
#include "tui/state.h"
#include "util/hash.h"
#include "util/mem.h"
#include "util/text.h"
#include "view/text/grid.h"
#include "view/text/histogram.h"

#include <string.h>

#define MAX_WORST 5
#define SHOWN_CULPRITS 10
#define MAX_SYMBOLS 20
#define MAX_CPUS 16

struct detail_page {
	struct screen *screen;
	struct list *list;
	const struct subject *subject;
};

static bool is_subject(const struct row *row, const void *context)
{
	const struct detail_page *page = context;

	return row_identity(row, page->screen->by) == page->subject->id;
}

/* The sum of the subject's rows. The caller must release it. */
static struct row sum_in(const struct detail_page *page, const struct snapshot *snapshot)
{
	struct row sum = row_blank(page->subject->row.class);

	if (!snapshot)
		return sum;
	snapshot_for_each_row(row, snapshot) {
		if (is_subject(row, page)) {
			row_add(&sum, row);
			sum.task.cgroup.path = row->task.cgroup.path;
			sum.task.cmdline = row->task.cmdline;
		}
	}
	return sum;
}

static void add_heading(const struct detail_page *page, const char *title,
			const struct snapshot *of)
{
	autofree char *window = of ? header_window_text(page->screen, of) : NULL;

	if (page->list->count)
		list_print(page->list, STYLE_PLAIN, "%s", "");
	list_print(page->list, STYLE_STRONG, "%s%s%s", title, of ? ", in " : "", window ?: "");
}

static void add_no_data(const struct detail_page *page, const char *file_lacks)
{
	list_print(page->list, STYLE_PLAIN, "  %s",
		   page->screen->options->of_files ? file_lacks : "Measuring...");
}

static void add_durations(struct list *list, const struct stats *stats, const char *noun)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	autofree char *text = NULL;

	if (!stats) {
		fprintf(out, "  No %s ended.", noun);
	} else {
		fprintf(out, "  %s %s%s, %s in all", count_text(stats->count).text, noun,
			plural(stats->count), time_text(stats->total_ns).text);
		if (stats_hist_is_whole(stats))
			fprintf(out, "; p50 %s, p99 %s",
				time_text(stats_percentile(stats, 500)).text,
				time_text(stats_percentile(stats, 990)).text);
		fprintf(out, ", max %s\n", time_text(stats->max_ns).text);
		histogram_print(out, stats);
	}
	text = text_end(&builder);
	if (strstr(text, "\n\n"))
		*strstr(text, "\n\n") = '\0';
	list_add_text(list, text);
}

static void add_cpus(const struct detail_page *page, const struct snapshot *runtimes)
{
	struct snapshot *own = snapshot_copy(runtimes, SECTION(WORK));
	struct rows *rows = work_rows(own);

	rows_keep(rows, is_subject, page);
	snapshot_group(own, BY(NAME) | BY(CPU));
	rows_sort(rows->at, rows->count, sizeof(struct row), &(struct columns){ 0 }, REPORT_TOP);
	add_heading(page, "CPUs", NULL);
	array_for_each(row, rows->at, MIN(rows->count, MAX_CPUS)) {
		if (row->runtime && row->cpu != NO_ID)
			list_print(
				page->list, STYLE_PLAIN,
				"  CPU %-4d %5.1f%% of its time %13s runs, max %s", row->cpu,
				percent_of(row_weight(row, REPORT_TOP), snapshot_length(runtimes)),
				count_text(row->runtime->count).text,
				time_text(row->runtime->max_ns).text);
	}
	if (rows->count > MAX_CPUS)
		list_print(page->list, STYLE_PLAIN, "  and %zu more", rows->count - MAX_CPUS);
	snapshot_free(own);
}

struct worst {
	uint64_t ns;
	uint64_t wall_ns;
	int cpu;
};

/* Inserts a run into a list that is sorted longest first, and drops the shortest. */
static void keep_worst(struct worst all[MAX_WORST], const struct snapshot *window,
		       const struct row *row)
{
	const struct stats *runs = row->runtime;
	size_t at = MAX_WORST - 1;

	for (; at && all[at - 1].ns < runs->max_ns; at--)
		all[at] = all[at - 1];
	all[at] = (struct worst){ runs->max_ns, snapshot_wall_ns(window, runs->max_start_ns),
				  row->cpu };
}

/* Every window already has the longest run on each CPU, so this costs the kernel nothing. */
static void add_worst(const struct detail_page *page)
{
	const struct history *history = &page->screen->history;
	struct worst all[MAX_WORST] = { 0 };

	for (size_t i = 0; i < history->count; i++) {
		for_each_row(row, snapshot_work(history->at[i]->window)) {
			if (row->runtime && row->runtime->max_ns > all[MAX_WORST - 1].ns &&
			    is_subject(row, page))
				keep_worst(all, history->at[i]->window, row);
		}
	}
	add_heading(page, "Worst runs in the history, at most one for each interval and CPU", NULL);
	for (const struct worst *worst = all; worst < all + MAX_WORST && worst->ns; worst++)
		list_print(page->list, STYLE_PLAIN, "  %7s on CPU %d, from %s",
			   time_text(worst->ns).text, worst->cpu,
			   wall_text(worst->wall_ns, WALL_MICROSECONDS).text);
}

static void add_runs(const struct detail_page *page, const struct snapshot *runtimes)
{
	struct row sum = sum_in(page, runtimes);
	bool is_one_process = page->screen->by & (BY(THREAD) | BY(PROCESS));
	autofree char *cgroup = text_escape(sum.task.cgroup.path ?: "");
	autofree char *cmdline = text_escape(sum.task.cmdline ?: "");

	add_heading(page, sum.class == CLASS_TASK ? "CPU time" : "Runs", runtimes);
	if (sum.class == CLASS_TASK) {
		list_print(page->list, STYLE_PLAIN, "  %s, %.1f%% of a CPU, in %s slices%s%s",
			   time_text(sum.runtime_ns).text,
			   percent_of(sum.runtime_ns, snapshot_length(runtimes)),
			   count_text(sum.slices).text, *cgroup ? "; cgroup " : "", cgroup);
		if (*cmdline && is_one_process)
			list_print(page->list, STYLE_PLAIN, "  %s", cmdline);
	} else {
		add_durations(page->list, sum.runtime, "run");
		add_cpus(page, runtimes);
		add_worst(page);
	}
	row_release(&sum);
}

static void add_split(const struct detail_page *page)
{
	const struct snapshot *sleeps = shown_detail_sleeps(page->screen);

	add_heading(page, "Wall time", sleeps);
	if (sleeps)
		sleeps_page_add_task(page->screen, sleeps, page->subject->id);
	else
		add_no_data(page,
			    "The file has no sleeps here; `kwork record --off-cpu' keeps them.");
}

static void add_waits(const struct detail_page *page, const struct snapshot *detail)
{
	bool measured = detail && (detail->measured.latency & CLASS_BIT(page->subject->row.class));
	struct row sum = sum_in(page, detail);

	add_heading(page, "Waits", measured ? detail : NULL);
	if (sum.waiting_ns)
		list_print(page->list, STYLE_WARNING, "  Still waiting, after %s.",
			   time_text(sum.waiting_ns).text);
	if (measured)
		add_durations(page->list, sum.latency, "wait");
	else
		add_no_data(page, "The file has none here.");
	row_release(&sum);
}

static void add_culprit(const struct detail_page *page, const struct row *culprit,
			const struct row *victim)
{
	bool has_page = (CLASS_BIT(culprit->class) & CLASSES_ALL) && !culprit->members &&
			filter_allows_keys(page->screen->options->query->filter, culprit);
	autofree char *name = grid_label_with_id(culprit, ROW_UNKNOWN);
	uint64_t ns = row_wait_ns(culprit);
	struct short_text worst = time_text(MAX(culprit->latency->max_ns, culprit->waiting_ns));

	list_add(page->list, has_page ? SUBJECT_ROW : SUBJECT_NONE,
		 row_identity(culprit, page->screen->by), culprit,
		 mem_format("  %5.1f%% %8s, at worst %7s  %-9s  %s",
			    percent_of(ns, row_wait_ns(victim)), time_text(ns).text,
			    culprit->members ? "-" : worst.text, class_name(culprit->class), name));
}

static void add_culprits(const struct detail_page *page, const struct snapshot *detail)
{
	struct snapshot *grouped = page->screen->grouped;
	struct victim *victim;

	add_heading(page, "Who held the CPU while it waited", NULL);
	if (!detail || !detail->blame) {
		add_no_data(page, "The file has no blame here; `kwork record --blame' keeps it.");
		return;
	}
	grouped->blame = blame_like(detail->blame);
	blame_append(grouped->blame, detail->blame);
	blame_keep(grouped->blame, is_subject, page);
	rows_page_group(page->screen);
	victim = grouped->blame->victims;
	if (!grouped->blame->nr_victims) {
		list_print(page->list, STYLE_PLAIN, "  No wait reached %s.",
			   time_text(grouped->blame->min_ns).text);
		return;
	}
	array_for_each(culprit, victim->culprits, MIN(victim->nr_culprits, SHOWN_CULPRITS))
		add_culprit(page, culprit, &victim->row);
	if (victim->nr_culprits > SHOWN_CULPRITS)
		list_print(page->list, STYLE_PLAIN, "  and %zu more",
			   victim->nr_culprits - SHOWN_CULPRITS);
}

bool detail_has_stack(const struct screen *screen, const struct subject *subject,
		      const struct stack *stack)
{
	struct row task = {
		.class = CLASS_TASK, .name = stack->comm, .host = stack->host, .task = stack->task
	};

	if (subject->row.class != CLASS_TASK)
		return stack->class == subject->row.class &&
		       text_compare(stack_owner(stack), subject->row.name) == 0;
	return (!stack->context || stack->class == CLASS_TASK) &&
	       row_identity(&task, screen->by) == subject->id;
}

static bool keep_leaf(struct stack *stack, const void *context)
{
	const struct detail_page *page = context;

	stack->depth = 1;
	return detail_has_stack(page->screen, page->subject, stack);
}

static void add_symbols(const struct detail_page *page, const struct profile *profile)
{
	struct hist_spec spec = { .keys = { DIM_DSO, DIM_SYMBOL }, .nr_keys = 2, .nr_events = 1 };
	struct hist hist = hist_build(profile, &spec);
	struct count total = profile_total(profile, 0);

	list_print(page->list, STYLE_PLAIN, "  %s sample%s", count_text(total.samples).text,
		   plural(total.samples));
	for (size_t i = 0; i < MIN(hist.count, MAX_SYMBOLS); i++) {
		const struct frame *frame = hist.entries[i]->frame;
		autofree char *name = text_escape(frame->name);
		autofree char *object = text_escape(basename(frame->object ?: ""));
		double percent = percent_of(hist.entries[i]->self->period, total.period);

		list_add(page->list, SUBJECT_SYMBOL,
			 hash_with_text(hash_with_text(0, frame->name), frame->object), frame,
			 mem_format("  %6.2f%%  %s  %s", percent, name, object));
	}
	hist_release(&hist);
}

static void add_profile(const struct detail_page *page, const struct snapshot *detail)
{
	const struct screen_options *options = page->screen->options;
	enum row_class class = page->subject->row.class;
	unsigned int key = class != CLASS_TASK		    ? BY(CONTEXT)
			   : dimension_sample_keys(page->screen->by) ?: BY(THREAD);

	add_heading(page, "Profile", NULL);
	if (class == CLASS_IRQ && !options->of_files && options->samples_miss_irqs) {
		list_print(page->list, STYLE_PLAIN,
			   "  The sampled event fires in a hard IRQ too, so it cannot sample one.");
	} else if (!detail || !detail->profile || !(detail->profile->keys & key)) {
		add_no_data(
			page,
			"The file has no samples of it here; `kwork record --profile' keeps them.");
	} else {
		page->screen->grouped->profile = profile_select(detail->profile, keep_leaf, page);
		add_symbols(page, page->screen->grouped->profile);
	}
}

void detail_page(struct screen *screen, const struct subject *subject)
{
	const struct snapshot *runtimes = shown_runtimes(screen), *detail = shown_detail(screen);
	struct detail_page page = { screen, &screen->list, subject };

	screen->grouped = snapshot_new();
	if (subject->row.class == CLASS_TASK)
		add_split(&page);
	if (runtimes)
		add_runs(&page, runtimes);
	if (subject->row.class == CLASS_TASK)
		add_culprits(&page, detail);
	if (subject->row.class != CLASS_IRQ)
		add_waits(&page, detail);
	add_profile(&page, detail);
}
