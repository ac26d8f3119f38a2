#include "view/why/sentences.h"

#include "data/cpus/cpus.h"
#include "util/text.h"
#include "view/text/notes.h"
#include "view/why/words.h"

/* A part that has this much of a whole stands for it, and needs no figure. */
#define NEARLY_ALL_PERCENT 90
#define NOTABLE_PERCENT 5

printf_like(3) static void say(struct sentences *sentences, enum detail detail, const char *format,
			       ...)
{
	va_list args;

	va_start(args, format);
	sentences->at[sentences->count].detail = detail;
	sentences->at[sentences->count++].text = mem_vformat(format, args);
	va_end(args);
}

static void print_share_of(FILE *out, uint64_t part_ns, uint64_t whole_ns)
{
	if (percent_of(part_ns, whole_ns) < NEARLY_ALL_PERCENT)
		fprintf(out, " (%.0f%%)", percent_of(part_ns, whole_ns));
}

static void print_place(FILE *out, const struct cause *cause, bool with_share)
{
	autofree char *place = cause->place ? words_place(cause->place) : NULL;
	double percent = percent_of(cause->place_ns, cause->ns);

	if (place && with_share && percent < NEARLY_ALL_PERCENT)
		fprintf(out, ", %.0f%% of it in %s", percent, place);
	else if (place)
		fprintf(out, ", in %s", place);
}

static bool names_victim(const struct why_report *report, const struct cause *cause)
{
	return cause->victim.ns &&
	       (report->why.subject == WHY_OF_MACHINE || report->why.has_several_programs);
}

static void say_headline(struct sentences *sentences, const struct why_report *report,
			 const struct finding *finding)
{
	const struct cause *cause = &finding->cause;
	autofree char *victim = words_process(&cause->victim), *what = words_cause(cause),
		      *text = NULL;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	if (names_victim(report, cause)) {
		fputs(victim, out);
		fputs(percent_of(cause->victim.ns, cause->ns) < NEARLY_ALL_PERCENT ? " and others: "
										   : ": ",
		      out);
	}
	fprintf(out, "%s %s", time_text(cause->ns).text, what);
	if (finding->cpu != NO_ID)
		fprintf(out, " on CPU %d, %.0f%% of its time", finding->cpu,
			percent_of(cause->ns, snapshot_length(report->snapshot)));
	print_place(out, cause, true);
	text = text_end(&builder);
	say(sentences, DETAIL_HEADLINE, "%s", text);
}

static void say_callers(struct sentences *sentences, const struct cause *cause)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	autofree char *text = NULL;

	for (size_t i = 0; i < MAX_CALLERS && cause->callers[i]; i++) {
		autofree char *function = words_function(cause->callers[i]);

		fprintf(out, "%s%s", i ? " < " : "", function);
	}
	text = text_end(&builder);
	if (*text)
		say(sentences, DETAIL_CALLERS, "Called from %s", text);
}

static void say_kernel(struct sentences *sentences, const struct cause *cause)
{
	double kernel = percent_of(cause->kernel_ns, cause->ns);
	double faults = percent_of(cause->fault_ns, cause->ns);

	if (faults >= NOTABLE_PERCENT)
		say(sentences, DETAIL_CHAIN,
		    "%.0f%% of that was in the kernel, and %.0f%% in page faults", kernel, faults);
	else if (2 * cause->kernel_ns > cause->ns)
		say(sentences, DETAIL_CHAIN, "%.0f%% of that was in the kernel", kernel);
}

/* "hog:12 (80%), NET_RX (softirq) (15%)". The shares are of the time that has a culprit. */
static char *culprits_text(const struct cause *cause, size_t max)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < max && cause->culprits[i].ns; i++) {
		autofree char *name = words_share(&cause->culprits[i]);

		if (i && percent_of(cause->culprits[i].ns, cause->ns) < NOTABLE_PERCENT)
			break;
		fprintf(out, "%s%s", i ? ", " : "", name);
		print_share_of(out, cause->culprits[i].ns, cause->ns);
	}
	return text_end(&builder);
}

/* The culprit of the few long waits need not be that of the many short ones. */
static void say_short_waits(struct sentences *sentences, const struct why_report *report,
			    const struct cause *cause)
{
	autofree char *culprit = culprits_text(cause, 1);
	bool is_notable = percent_of(cause->culprits->ns, cause->ns) >= NOTABLE_PERCENT;

	say(sentences, DETAIL_CULPRIT,
	    "%.0f%% of that was in waits under %s, too short to blame%s%s",
	    percent_of(cause->short_ns, cause->ns), time_text(report->snapshot->blame->min_ns).text,
	    is_notable ? ". Kept off the CPU by " : "", is_notable ? culprit : "");
}

static void say_culprits(struct sentences *sentences, const struct finding *finding)
{
	const struct cause *cause = &finding->cause;
	autofree char *culprits = culprits_text(cause, MAX_CULPRITS);
	autofree char *parent = finding->parent.ns ? words_share(&finding->parent) : NULL;
	const char *cgroup = cause->victim.row.task.cgroup.path;

	if (cause->kind == CAUSE_RUNQUEUE && *culprits)
		say(sentences, DETAIL_CULPRIT, "Kept off the CPU by %s", culprits);
	else if (cause->kind == CAUSE_THROTTLED && *culprits)
		say(sentences, DETAIL_CULPRIT, "The quota is that of %s", culprits);
	else if (cause->kind == CAUSE_INTERRUPTS && *culprits)
		say(sentences, DETAIL_CULPRIT, "Taken by %s", culprits);
	else if (cause->kind == CAUSE_MEMORY && cgroup && cgroup[1])
		say(sentences, DETAIL_CULPRIT, "Probably at a memory limit of its cgroup, %s",
		    cgroup);
	else if (cause->kind == CAUSE_CPU &&
		 percent_of(cause->queued_ns, cause->ns) >= NOTABLE_PERCENT)
		say(sentences, DETAIL_CULPRIT,
		    "For %s of that, its threads waited for a CPU behind each other",
		    time_text(cause->queued_ns).text);
	if (parent)
		say(sentences, DETAIL_CHAIN, "The first of those are children of %s", parent);
}

static void say_peer(struct sentences *sentences, const struct why_report *report,
		     const struct finding *finding)
{
	autofree char *name = words_share(&finding->peer);
	struct short_text time = time_text(finding->peer.ns);

	if (finding->role == ROLE_SLOW_STAGE)
		say(sentences, DETAIL_CULPRIT, "The slow stage of a pipeline: %s waited %s for it",
		    name, time.text);
	else if (finding->role)
		say(sentences, DETAIL_CULPRIT, "%s: it ran alone for %s, on a machine of %zu CPUs",
		    finding->role == ROLE_SERIAL_TAIL ? "The serial tail" : "A serial part",
		    time_text(finding->alone_ns).text, snapshot_cpus(report->snapshot)->count);
	else if (finding->peer.ns)
		say(sentences, DETAIL_CULPRIT, "Mostly while %s was on that CPU", name);
}

static void say_idle_cpu(struct sentences *sentences, const struct why_report *report,
			 const struct idle_cpu *idle)
{
	double percent = percent_of(idle->idle_ns, snapshot_length(report->snapshot));

	if (!idle->idle_ns)
		return;
	if (!idle->affinity)
		say(sentences, DETAIL_CULPRIT, "That CPU is full, while CPU %d is %.0f%% idle",
		    idle->cpu, percent);
	else if (!idle->is_allowed)
		say(sentences, DETAIL_CULPRIT,
		    "It may use only CPU %s, while CPU %d was %.0f%% idle", idle->affinity,
		    idle->cpu, percent);
	else if (idle->overlap_ns)
		say(sentences, DETAIL_CULPRIT,
		    "For at least %s of its wait, CPU %d was idle, and it may use that CPU",
		    time_text(idle->overlap_ns).text, idle->cpu);
	else
		say(sentences, DETAIL_CULPRIT, "CPU %d, which it may use, was %.0f%% idle",
		    idle->cpu, percent);
}

static void print_activity(FILE *out, const struct cause *activity)
{
	autofree char *what = words_cause(activity), *culprit = culprits_text(activity, 1);

	if (cause_is_mostly_short_waits(activity)) {
		fprintf(out, ", which was mostly in short waits for a CPU");
	} else if (activity->kind == CAUSE_RUNQUEUE && *culprit) {
		fprintf(out, ", which was mostly kept off its CPU by %s", culprit);
	} else if (!cause_kind_is_sleep(activity->kind) && *culprit) {
		fprintf(out, ", which was mostly %s: %s", what, culprit);
	} else {
		fprintf(out, ", which was mostly %s", what);
		print_place(out, activity, false);
	}
}

static void say_step(struct sentences *sentences, const struct finding *finding, size_t index)
{
	const struct cause *awaited = index ? &finding->chain[index - 1].activity : &finding->cause;
	const struct step *step = &finding->chain[index];
	autofree char *waker = words_waker(&step->waker), *text = NULL;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	fprintf(out, "%s by %s", awaited->kind == CAUSE_LOCK ? "Held" : "Woken", waker);
	if (step->waker.processes > 1)
		fprintf(out, " (1 of %s)", count_text(step->waker.processes).text);
	if (step->activity.ns)
		print_activity(out, &step->activity);
	text = text_end(&builder);
	say(sentences, index ? DETAIL_CHAIN : DETAIL_CULPRIT, "%s", text);
}

static void say_chain(struct sentences *sentences, const struct finding *finding)
{
	enum detail detail = finding->nr_steps ? DETAIL_CHAIN : DETAIL_CULPRIT;

	for (size_t i = 0; i < finding->nr_steps; i++)
		say_step(sentences, finding, i);
	if (finding->chain_end == CHAIN_AT_CYCLE)
		say(sentences, detail,
		    "That is a cycle: it waits for an earlier task of this chain");
	else if (finding->chain_end == CHAIN_AT_OPEN_SLEEP)
		say(sentences, detail, "Still asleep at the end, so who it waits for is not known");
}

static void say_disk_neighbour(struct sentences *sentences, const struct share *neighbour)
{
	autofree char *name = words_share(neighbour);

	if (neighbour->ns)
		say(sentences, DETAIL_CULPRIT,
		    "Probably slowed by %s, which waited %s for a disk meanwhile", name,
		    time_text(neighbour->ns).text);
}

struct sentences sentences_of(const struct why_report *report, const struct finding *finding)
{
	const struct cause *cause = &finding->cause;
	struct sentences sentences = { 0 };

	say_headline(&sentences, report, finding);
	say_callers(&sentences, cause);
	say_kernel(&sentences, cause);
	if (cause_is_mostly_short_waits(cause))
		say_short_waits(&sentences, report, cause);
	else
		say_culprits(&sentences, finding);
	say_peer(&sentences, report, finding);
	say_idle_cpu(&sentences, report, &finding->idle_cpu);
	say_chain(&sentences, finding);
	say_disk_neighbour(&sentences, &finding->disk_neighbour);
	if (cause->worst_ns)
		say(&sentences, DETAIL_WORST, "Worst: %s%s from %s",
		    time_text(cause->worst_ns).text,
		    cause->kind == CAUSE_CPU ? " without a sleep," : "",
		    notes_timestamp_text(report->snapshot, cause->worst_start_ns).text);
	return sentences;
}

void sentences_release(struct sentences *sentences)
{
	for (size_t i = 0; i < sentences->count; i++)
		free(sentences->at[i].text);
}
