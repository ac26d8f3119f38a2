#include "cmd/triggers/summary.h"

#include "data/blame/blame.h"
#include "util/text.h"
#include "view/why/sentences.h"
#include "view/why/words.h"

static char *pressure_text(const struct incident *incident)
{
	const char *cgroup = incident->row.task.cgroup.path;

	return mem_format("%s pressure%s%s was %.0f%%", incident->row.name, cgroup ? " in " : "",
			  cgroup ?: "", incident->percent);
}

static char *duration_text(const struct incident *incident)
{
	static const char *const verbs[] = { [QUANTITY_WAIT] = "waited for a CPU for",
					     [QUANTITY_SLEEP] = "slept for",
					     [QUANTITY_RUN] = "ran without a sleep for",
					     [QUANTITY_RUNTIME] = "ran for",
					     [QUANTITY_LATENCY] = "was pending for" };
	autofree char *who = words_waker(&(struct share){ .row = incident->row });

	return mem_format("%s %s %s%s", who, verbs[incident->condition->quantity],
			  incident->is_open ? "at least " : "",
			  time_text(incident->length_ns).text);
}

char *summary_of_incident(const struct save *save)
{
	const struct condition *condition = save->incident.condition;
	struct short_text time = wall_text(save->wall_ns, WALL_TIME);
	autofree char *what = NULL;

	if (!condition)
		return mem_format("USR2 at %s", time.text);
	what = condition->quantity == QUANTITY_PRESSURE ? pressure_text(&save->incident)
							: duration_text(&save->incident);
	return mem_format("%s: %s from %s", condition->text, what, time.text);
}

static bool blames(const struct finding *finding, const struct row *handler)
{
	array_for_each(culprit, finding->cause.culprits, MAX_CULPRITS) {
		if (culprit->ns && culprit->row.class == handler->class &&
		    !text_compare(culprit->row.name, handler->name))
			return true;
	}
	return false;
}

/* A handler cannot be the target of `why`, so its findings are those in which it is a culprit. */
static const struct finding *first_finding(const struct why *why, const struct row *row)
{
	array_for_each(finding, why->findings, why->nr_findings) {
		if (!(CLASS_BIT(row->class) & CLASSES_WORK) || blames(finding, row))
			return finding;
	}
	return NULL;
}

static char *finding_text(const struct why_report *report, const struct finding *finding)
{
	struct sentences sentences = sentences_of(report, finding);
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	fputs("Finding:", out);
	array_for_each(sentence, sentences.at, sentences.count) {
		if (sentence->detail <= DETAIL_CULPRIT)
			fprintf(out, " %s.", sentence->text);
	}
	sentences_release(&sentences);
	return text_end(&builder);
}

static uint64_t part_in_wait(const struct row *culprit, const struct incident *wait)
{
	return wait->is_open ? culprit->waiting_ns : culprit->in_worst_ns;
}

static char *blame_text(const struct snapshot *windows, const struct incident *wait)
{
	const struct victim *victim =
		windows->blame ? blame_find_victim(windows->blame, &wait->row) : NULL;
	const struct row *largest = NULL;
	autofree char *name = NULL;

	for (size_t i = 0; victim && i < victim->nr_culprits; i++) {
		if (part_in_wait(&victim->culprits[i], wait) >
		    (largest ? part_in_wait(largest, wait) : 0))
			largest = &victim->culprits[i];
	}
	if (!largest)
		return NULL;
	name = words_waker(&(struct share){ .row = *largest });
	return mem_format("Kept off the CPU by %s for %s. ", name,
			  time_text(part_in_wait(largest, wait)).text);
}

/* One wait may be too small a part of its interval to be the finding, but its culprit is known. */
static bool leaves_out_wait(const struct finding *finding, const struct incident *incident)
{
	return incident->condition && incident->condition->quantity == QUANTITY_WAIT &&
	       (!finding ||
		(finding->cause.kind != CAUSE_RUNQUEUE && finding->cause.kind != CAUSE_THROTTLED));
}

char *summary_of_finding(const struct incident *incident, struct snapshot *windows,
			 const struct filter *filter, const struct why_style *style)
{
	struct id_range tid = { incident->row.task.id.tid, incident->row.task.id.tid };
	struct filter target = { .tids = { &tid, tid.first > 0 } };
	const struct finding *finding;
	struct why_report report;
	autofree char *blame = NULL, *text = NULL;

	if (!windows)
		return mem_strdup("The event itself had expired from the recording.");
	if (incident->row.class == CLASS_NONE && filter_picks_tasks(filter))
		target = *filter;
	report = why_report_make(windows, &target, style);
	finding = first_finding(&report.why, &incident->row);
	blame = leaves_out_wait(finding, incident) ? blame_text(windows, incident) : NULL;
	text = finding ? finding_text(&report, finding) : NULL;
	why_report_release(&report);
	return mem_format("%s%s", blame ?: "", text ?: "Nothing is large enough for a finding.");
}
