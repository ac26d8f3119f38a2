#include "view/text/notes.h"

#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"

#include <string.h>

#define NEAREST_NAMES 3
#define BUSY_CHILDREN_NS (10 * NS_PER_MS)
#define BUSY_CHILDREN_PERCENT 1
#define LINE_WIDTH 80
#define HALF_DAY_NS (12 * 3600 * NS_PER_S)

void print_escaped(FILE *out, const char *format, ...)
{
	bool ends_line = text_ends_with(format, "\n");
	autofree char *text = NULL, *escaped = NULL;
	va_list args;

	va_start(args, format);
	text = mem_vformat(format, args);
	va_end(args);
	text[strlen(text) - ends_line] = '\0';
	escaped = text_escape(text);
	fprintf(out, "%s%s", escaped, ends_line ? "\n" : "");
}

void notes_print_wrapped(FILE *out, const char *prefix, const char *text)
{
	notes_print_wrapped_at(out, prefix, text, LINE_WIDTH);
}

void notes_print_wrapped_at(FILE *out, const char *prefix, const char *text, int width)
{
	int indent = (int)strlen(prefix);

	while (*text) {
		int length = (int)strnlen(text, width - indent);

		while (length && text[length] && text[length] != ' ')
			length--;
		length = length ?: (int)strcspn(text + 1, " ") + 1;
		fprintf(out, "%-*s%.*s\n", indent, prefix, length, text);
		text += length + (text[length] == ' ');
		prefix = *prefix == '#' ? "#" : "";
	}
}

void notes_print_length(FILE *out, const struct snapshot *snapshot)
{
	size_t hosts = 1;

	for (size_t i = 1; i < snapshot_cpus(snapshot)->count; i++)
		hosts += snapshot->cpus->at[i].host != snapshot->cpus->at[i - 1].host;
	fprintf(out, "%s on %zu CPU%s",
		measured_is_missing(&snapshot->measured, MISSING_TIMES)
			? "Some time"
			: time_text(snapshot_length(snapshot)).text,
		snapshot_cpus(snapshot)->count, plural(snapshot_cpus(snapshot)->count));
	if (hosts > 1)
		fprintf(out, " of %zu hosts", hosts);
}

/* Adds the date after half a day, because --time takes a bare time as its first match. */
struct short_text notes_timestamp_text(const struct snapshot *snapshot, uint64_t monotonic_ns)
{
	uint64_t wall_ns = snapshot_wall_ns(snapshot, monotonic_ns);

	return wall_text(wall_ns,
			 wall_ns > snapshot->wall_ns + HALF_DAY_NS ? WALL_DATE : WALL_TIME);
}

void notes_print_header(FILE *out, const char *margin, const struct snapshot *snapshot)
{
	notes_end_headline(out, snapshot);
	if (!measured_is_missing(&snapshot->measured, MISSING_TIMES))
		fprintf(out, "%sFrom %s to %s.\n", margin,
			wall_text(snapshot->wall_ns, WALL_DATE).text,
			notes_timestamp_text(snapshot, snapshot->end_ns).text);
	notes_print_major_losses(out, margin, snapshot);
	notes_print_filter(out, margin, snapshot);
}

void notes_print_waits(FILE *out, const struct page *page)
{
	uint64_t count = page->all.count + page->open_waits;

	fprintf(out, ". %s wait%s, %s in all.", count_text(count).text, plural(count),
		time_text(page->all.time_ns).text);
}

void notes_print_open_waits(FILE *out, const struct page *page)
{
	if (page->open_waits)
		fprintf(out, "Still waiting at the end: %s task%s, for %s in all.\n",
			count_text(page->open_waits).text, plural(page->open_waits),
			time_text(page->all.time_ns - page->all.total_ns).text);
}

static void print_cut(FILE *out, const char *prefix, size_t count, const char *noun, uint64_t ns)
{
	if (count)
		fprintf(out, "%s%s more %s%s, with %s in all (-E 0 shows every row)\n", prefix,
			count_text(count).text, noun, plural(count), time_text(ns).text);
}

void notes_print_cut(FILE *out, const char *prefix, const struct page *page)
{
	print_cut(out, prefix, page->cut.rows, "row", page->cut.time_ns);
}

void notes_print_victims_cut(FILE *out, const char *prefix, const struct blame *blame, size_t shown)
{
	uint64_t delay = 0;

	for (size_t i = shown; i < blame->nr_victims; i++)
		delay += row_wait_ns(&blame->victims[i].row);
	print_cut(out, prefix, blame->nr_victims - shown, "victim", delay);
}

static uint64_t longest_ns(const struct snapshot *snapshot, enum report report)
{
	const struct row *row = report_longest_row(snapshot, report);

	return row ? report_stats(row, report)->max_ns : 0;
}

static char *why_no_blame(const struct snapshot *snapshot)
{
	uint64_t longest = longest_ns(snapshot, REPORT_LATENCY);

	if (!longest)
		return mem_strdup("No wait ended in this window, and no open one could be split.");
	return mem_format(
		"No wait reached %s; the longest was %s. A lower --min splits shorter ones.",
		time_text(snapshot->blame->min_ns).text, time_text(longest).text);
}

static char *why_no_events(const struct snapshot *snapshot)
{
	uint64_t longest =
		MAX(longest_ns(snapshot, REPORT_RUNTIME), longest_ns(snapshot, REPORT_LATENCY));

	if (snapshot->measured.states & ~STATE(WAITING))
		return mem_format(
			"No event in the chosen states reached %s. A lower --min keeps shorter ones.",
			time_text(snapshot->measured.sleeps_min_ns).text);
	if (!longest || longest >= snapshot->measured.events_min_ns)
		return mem_strdup("None of the chosen runs or waits ended in this window.");
	return mem_format(
		"No event reached %s; the longest took %s. A lower --min keeps shorter ones.",
		time_text(snapshot->measured.events_min_ns).text, time_text(longest).text);
}

char *notes_why_below_min(const struct view *view, const struct snapshot *snapshot)
{
	if (view->report == REPORT_TIMEHIST)
		return view->events ? NULL : why_no_events(snapshot);
	return snapshot->blame && !snapshot->blame->nr_victims ? why_no_blame(snapshot) : NULL;
}

void notes_print_filter(FILE *out, const char *margin, const struct snapshot *snapshot)
{
	struct dimension_list keys = dimension_list(USE_FILTER);
	autofree char *prefix = mem_format("%sOnly: ", margin);
	const char *separator = prefix;

	for (size_t i = 0; i < keys.count; i++) {
		const char *text = snapshot->filtered[keys.at[i]];

		if (text) {
			print_escaped(out, "%s%s %s", separator,
				      dimensions[keys.at[i]].filter_label, text);
			separator = "; ";
		}
	}
	if (separator != prefix)
		fputs(".\n", out);
}

char *notes_left_out(const struct snapshot *snapshot)
{
	uint64_t ns = snapshot->left_out_ns + snapshot->unrecorded_ns;
	uint64_t length = snapshot_length(snapshot);

	if (ns < BUSY_CHILDREN_NS || percent_of(ns, length) < BUSY_CHILDREN_PERCENT)
		return NULL;
	return mem_format(
		"Children of the chosen processes are left out, and used %s of CPU in %s; --tree adds them%s.",
		time_text(ns).text, time_text(length).text,
		snapshot->unrecorded_ns ? " to a new recording" : "");
}

struct candidate {
	const char *name;
	size_t distance;
};

/* Inserts `name` in order of distance. A name that contains `wanted` has distance 0. */
static void consider(struct candidate nearest[NEAREST_NAMES], const char *wanted, const char *name)
{
	struct candidate next = { name,
				  strcasestr(name, wanted) ? 0 : text_distance(wanted, name) };

	for (int i = 0; i < NEAREST_NAMES && text_compare(nearest[i].name, next.name); i++) {
		struct candidate displaced = nearest[i];

		if (!displaced.name || next.distance < displaced.distance) {
			nearest[i] = next;
			next = displaced;
		}
	}
}

static char *why_no_name(const struct filter *filter, const struct snapshot *snapshot)
{
	unsigned int classes = filter->classes ?: CLASSES_ALL;
	struct candidate nearest[NEAREST_NAMES] = { 0 };

	for (unsigned int vec = 0; classes & CLASS_BIT(CLASS_SOFTIRQ) && softirq_name(vec); vec++) {
		if (filter_allows_name(filter, softirq_name(vec)))
			return mem_format("No softirq that matches '%s' %s in this window.",
					  filter->name, snapshot->profile ? "was sampled" : "ran");
		consider(nearest, filter->name, softirq_name(vec));
	}
	snapshot_for_each_row(row, snapshot) {
		if (row->name && filter_allows_keys(filter, row))
			consider(nearest, filter->name, row->name);
	}
	for (size_t i = 0; snapshot->profile && i < snapshot->profile->nr_stacks; i++)
		consider(nearest, filter->name, stack_owner(snapshot->profile->stacks[i]));
	if (!nearest[0].name)
		return NULL;
	return mem_format("No name matches '%s' in this window. The nearest: %s%s%s%s%s.",
			  filter->name, nearest[0].name, nearest[1].name ? ", " : "",
			  nearest[1].name ?: "", nearest[2].name ? ", " : "",
			  nearest[2].name ?: "");
}

char *notes_why_empty(const struct view *view, const struct snapshot *snapshot)
{
	const struct filter *filter = view->filter;
	autofree char *why = NULL;

	snapshot_for_each_row(row, snapshot) {
		if (filter_allows_keys(filter, row) && filter_allows_name(filter, row->name) &&
		    (row->class == CLASS_TASK || !view->sums_work))
			return NULL;
	}
	for (size_t i = 0; snapshot->profile && i < snapshot->profile->nr_stacks; i++) {
		const struct stack *stack = snapshot->profile->stacks[i];

		if (stack_has_name(stack, filter) &&
		    filter_allows_container(filter, &stack->task.cgroup))
			return NULL;
	}
	if (filter->name)
		why = why_no_name(filter, snapshot);
	if (!why && snapshot->profile)
		why = mem_format("No sample matched the filters in this window.%s",
				 view->of_files ||
						 perf_event_has_sleeps(snapshot->profile->events.at)
					 ? ""
					 : " Try a longer run, a higher -F or a lower -c.");
	if (!why)
		why = mem_format("%s %s in this window%s.%s",
				 filter_picks_tasks(filter) ? "None of the chosen tasks"
							    : "Nothing of the chosen classes",
				 view->report == REPORT_OFFCPU	    ? "was seen"
				 : report_is_of_waits(view->report) ? "waited to run"
								    : "ran",
				 filter->cpus.count ? " on the chosen CPUs" : "",
				 view->of_files ? "" : " Try a longer -T.");
	return text_escape(why);
}
