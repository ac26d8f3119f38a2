/* An explanation for people, on one screen. */
#include "util/text.h"
#include "data/cpus/cpus.h"
#include "data/profile/short_name.h"
#include "view/text/notes.h"
#include "view/why/budget.h"
#include "view/why/episodes.h"
#include "view/why/gaps.h"
#include "view/why/next.h"
#include "view/why/sentences.h"
#include "view/why/words.h"

#define WIDTH 80
#define HEIGHT 22 /* of 24 lines, one has the note that measuring has begun, and one the prompt */
#define INDENT "   "
#define HANGING_INDENT 2
#define MAX_MINOR_FINDINGS 3
#define NOTABLE_PERCENT 0.05

struct layout {
	FILE *out;
	int width;
	enum detail details[MAX_FINDINGS]; /* the last that each finding shows */
	bool is_terse;			   /* minor findings and gaps have one line each */
};

static int break_at(const char *text, int columns)
{
	int fits = MAX(text_fit(text, columns), 1), length = fits;

	while (length && text[length] && text[length] != ' ')
		length--;
	return length ?: fits;
}

/* Escapes the text. Later lines are indented further, so that each sentence stands out. */
static void print_wrapped(const struct layout *layout, const char *prefix, const char *text)
{
	autofree char *escaped = text_escape(text);
	int indent = (int)strlen(prefix), later_indent = indent + HANGING_INDENT;

	for (const char *rest = escaped; *rest; prefix = "", indent = later_indent) {
		int length = break_at(rest, layout->width - indent);

		fprintf(layout->out, "%-*s%.*s\n", indent, prefix, length, rest);
		rest += length + (rest[length] == ' ');
	}
}

/* Ends the builder, and prints its text. */
static void print_built(const struct layout *layout, struct text_builder *builder, bool may_cut)
{
	autofree char *text = text_end(builder), *escaped = text_escape(text);
	autofree char *cut = short_name_cut(escaped, layout->width);

	if (may_cut && layout->is_terse && *text)
		fprintf(layout->out, "%s\n", cut);
	else
		print_wrapped(layout, "", text);
}

static void print_title(const struct layout *layout, const struct why_report *report)
{
	const struct snapshot *snapshot = report->snapshot;
	const struct why *why = &report->why;
	autofree char *title = why_report_title(report);
	size_t cpus = snapshot_cpus(snapshot)->count;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	if (why->subject == WHY_OF_MACHINE)
		fprintf(out, "%s, %zu CPU%s", title, cpus, plural(cpus));
	else
		fprintf(out, "%s, %s process%s", title, count_text(why->nr_processes).text,
			why->nr_processes == 1 ? "" : "es");
	if (why->nr_threads > why->nr_processes)
		fprintf(out, ", %s threads", count_text(why->nr_threads).text);
	fprintf(out, ", %s%s from %s",
		time_text(why->subject == WHY_OF_COMMAND ? budget_of(report).total_ns
							 : snapshot_length(snapshot))
			.text,
		why->subject == WHY_OF_COMMAND ? " elapsed" : "",
		wall_text(snapshot->wall_ns, WALL_SECONDS | (report->style->paths ? WALL_DATE : 0))
			.text);
	print_built(layout, &builder, true);
}

/* Without sleeps the whole is not known, so the parts are given as times. */
static void print_budget(const struct layout *layout, const struct why_report *report)
{
	bool is_whole = report->why.subject == WHY_OF_MACHINE || report->snapshot->measured.sleeps;
	struct budget budget = budget_of(report);
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	const char *separator = "";

	array_for_each(entry, budget.at, budget.total_ns ? budget.count : 0) {
		if (entry->is_rare && !entry->percent)
			continue;
		if (is_whole)
			fprintf(out, "%s%s %d%%", separator, entry->title, entry->percent);
		else
			fprintf(out, "%s%s %s", separator, entry->title, time_text(entry->ns).text);
		separator = "   ";
	}
	print_built(layout, &builder, false);
}

/* The command is never wrapped, since it could not be pasted then. */
static void print_finding(const struct layout *layout, const struct why_report *report,
			  size_t index)
{
	const struct finding *finding = &report->why.findings[index];
	struct sentences sentences = sentences_of(report, finding);
	autofree char *next = next_command(report, finding),
		      *number = mem_format("%zu. ", index + 1);
	const char *worst = NULL;

	for (size_t i = 0; i < sentences.count; i++) {
		const char *text = sentences.at[i].text;

		if (sentences.at[i].detail > layout->details[index])
			continue;
		if (sentences.at[i].detail == DETAIL_WORST &&
		    (int)(strlen(text) + sizeof(INDENT ".  More:")) + text_width(next) <=
			    layout->width)
			worst = text;
		else
			print_wrapped(layout, i ? INDENT : number, text);
	}
	fprintf(layout->out, INDENT "%s%sMore: %s\n", worst ?: "", worst ? ".  " : "", next);
	sentences_release(&sentences);
}

static void print_verdict(const struct layout *layout, const struct why_report *report)
{
	const struct why *why = &report->why;

	if (why->subject != WHY_OF_MACHINE && !why->nr_threads)
		print_wrapped(layout, "", "No task of that target was seen in this window.");
	else if (report->episodes.count)
		print_wrapped(layout, "",
			      "No findings in the whole time, apart from the episodes.");
	else if (why->unmeasured & (CAUSE_BIT(CAUSE_LOCK) | CAUSE_BIT(CAUSE_RUNQUEUE)))
		print_wrapped(layout, "", "As far as the file shows, nothing is holding it up.");
	else
		print_wrapped(layout, "", "No findings: nothing is holding it up.");
}

static void print_minor_findings(const struct layout *layout, const struct why_report *report)
{
	const struct why *why = &report->why;
	size_t end = MIN(why->nr_findings, why->nr_shown + MAX_MINOR_FINDINGS);
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = why->nr_shown; i < end; i++) {
		struct sentences sentences = sentences_of(report, &why->findings[i]);

		fprintf(out, "%s%s%s", i == why->nr_shown ? "Also: " : "", sentences.at->text,
			i + 1 < end ? "; " : ".");
		sentences_release(&sentences);
	}
	print_built(layout, &builder, true);
}

/* For the machine, a share is that of one CPU's or one thread's time. */
static void print_ruled_out(const struct layout *layout, const struct why_report *report)
{
	const struct why *why = &report->why;
	bool is_of_threads = why->subject != WHY_OF_MACHINE && report->snapshot->measured.sleeps;
	uint64_t whole_ns =
		is_of_threads ? budget_of(report).total_ns : snapshot_length(report->snapshot);
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	const char *separator = "Ruled out: ";

	for (enum cause_kind kind = 0; kind < CAUSE_KINDS; kind++) {
		double percent = percent_of(why->by_kind[kind], whole_ns);

		if (!(why->ruled_out & CAUSE_BIT(kind)))
			continue;
		fprintf(out, "%s%s", separator, words_kind(kind));
		if (percent >= NOTABLE_PERCENT)
			fprintf(out, " (%.1f%%)", percent);
		separator = ", ";
	}
	fputs(why->ruled_out ? "." : "", out);
	print_built(layout, &builder, false);
}

static void print_gaps(const struct layout *layout, const struct why_report *report)
{
	struct gaps gaps = gaps_list(report);
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < gaps.count; i++)
		fprintf(out, "%s%s%s", i ? "" : "Not seen: ", gaps.at[i],
			i + 1 < gaps.count ? "; " : ".");
	fputs(gaps.can_be_recorded ? " `kwork record --full' keeps more." : "", out);
	print_built(layout, &builder, true);
	gaps_release(&gaps);
}

static void print_certainty(const struct layout *layout, const struct why *why)
{
	if (!why->nr_shown)
		return;
	print_wrapped(
		layout, "",
		why->subject == WHY_OF_COMMAND
			? "Exact: wakers. Inferred: the shares of elapsed time, places, and each \"mostly\"."
			: "Exact: times and wakers. Inferred: places, idle time, \"mostly\" and \"probably\".");
}

static char *render(struct layout layout, const struct why_report *report)
{
	struct text_builder builder;

	layout.out = text_begin(&builder);
	print_title(&layout, report);
	print_budget(&layout, report);
	fputc('\n', layout.out);
	for (size_t i = 0; i < report->why.nr_shown; i++)
		print_finding(&layout, report, i);
	if (!report->why.nr_shown)
		print_verdict(&layout, report);
	fputc('\n', layout.out);
	print_minor_findings(&layout, report);
	print_ruled_out(&layout, report);
	print_gaps(&layout, report);
	print_certainty(&layout, &report->why);
	return text_end(&builder);
}

static int height_of(const char *text, int width)
{
	autofree char *copy = mem_strdup(text);
	int height = 0;

	for (char *rest = copy; *rest;)
		height += MAX(text_width(strsep(&rest, "\n")) - 1, 0) / width + 1;
	return height;
}

/* The first finding keeps its chain for longest. Returns false if there is nothing left to drop. */
static bool drop_detail(struct layout *layout)
{
	enum detail *first = layout->details, *second = first + 1, *third = first + 2;
	enum detail *later = *third >= *second ? third : second;
	enum detail *next =
		*later > DETAIL_WORST || (*later && *first < DETAIL_CALLERS) ? later : first;

	if (*later <= DETAIL_WORST && !layout->is_terse)
		layout->is_terse = true;
	else if (*next)
		(*next)--;
	else
		return false;
	return true;
}

void why_report_print(FILE *out, const struct why_report *report, int width, int height)
{
	struct layout layout = { .width = MAX(width, WIDTH / 2),
				 { DETAIL_CALLERS, DETAIL_CALLERS, DETAIL_CALLERS } };
	autofree char *text = render(layout, report);

	while (height_of(text, layout.width) > height && drop_detail(&layout)) {
		free(text);
		text = render(layout, report);
	}
	fputs(text, out);
}

static void print(const struct view *view, const struct page *page)
{
	if (view->pages)
		fputc('\n', view->out);
	episodes_print(view->out, page->why);
	why_report_print(view->out, page->why, WIDTH, HEIGHT);
}

const struct format format_why = { .name = "table", .for_people = true, .print = print };
