#include "view/why/gaps.h"

#include "util/mem.h"
#include "view/text/loss_size.h"
#include "view/text/loss_text.h"
#include "view/why/words.h"

/* These change no finding: culprits are summed by name anyway, and samples only divide exact times.
 */
#define HARMLESS_LOSSES (LOSS(CROWDED) | LOSS(MISSED_SAMPLES) | LOSS(EARLY_WORK))

static void add_if(struct gaps *gaps, bool condition, const char *text)
{
	if (condition)
		*array_push(gaps->at, gaps->count) = mem_strdup(text);
}

static void add_unmeasured(struct gaps *gaps, const struct why_report *report)
{
	const struct snapshot *snapshot = report->snapshot;
	unsigned int kinds = report->why.unmeasured;
	bool has_target = report->why.subject != WHY_OF_MACHINE;

	add_if(gaps, kinds & CAUSE_BIT(CAUSE_CPU), "the CPU time of tasks");
	add_if(gaps, kinds & CAUSE_BIT(CAUSE_RUNQUEUE), "waits for a CPU");
	add_if(gaps, !snapshot->blame, "who held the CPU");
	add_if(gaps, kinds & CAUSE_BIT(CAUSE_LOCK), "sleeps");
	add_if(gaps, has_target && !snapshot->profile,
	       snapshot->measured.sleeps ? "stacks, so some waits for locks count as idle"
					 : "stacks");
	add_if(gaps, has_target && snapshot->profile && report->why.lacks_stacks,
	       "most stacks of sleeps");
	gaps->can_be_recorded = report->style->paths && gaps->count;
	add_if(gaps, kinds & CAUSE_BIT(CAUSE_THROTTLED), "CPU quotas");
	add_if(gaps, kinds & CAUSE_BIT(CAUSE_INTERRUPTS), "interrupts");
	add_if(gaps, kinds & CAUSE_BIT(CAUSE_STEAL), "steal");
	add_if(gaps, !has_target,
	       report->style->paths ? "waits for peers, which need a target"
				    : "user code and waits for peers, which need a target");
	add_if(gaps, report->why.never_ran && !report->why.nr_findings,
	       "whether it is idle or hung, since it never ran");
}

static void add_missing_tasks(struct gaps *gaps, const struct why_report *report)
{
	const struct measured *measured = &report->snapshot->measured;
	unsigned int wanted = filter_task_dimensions(&report->target);
	bool is_filtered = false;

	for (enum dimension key = 0; key < DIMENSIONS; key++)
		is_filtered |= report->snapshot->filtered[key] != NULL;
	add_if(gaps, report->style->paths && (wanted & BY(PROCESS)) && !measured->ancestors,
	       "descendants");
	add_if(gaps, (wanted & BY_CGROUP_KEYS) && !measured->cgroups, "cgroups");
	add_if(gaps, (wanted & BY(USER)) && !measured->users, "users");
	add_if(gaps, is_filtered, "the tasks that a filter left out");
}

static void add_event_loop(struct gaps *gaps, const struct cause *loop)
{
	autofree char *waker = words_share(loop->culprits);

	*array_push(gaps->at, gaps->count) =
		mem_format("whether %s waits for work or for answers from %s (counted as idle)",
			   loop->call, waker);
}

static void add_goroutines(struct gaps *gaps, const struct frame *contended)
{
	autofree char *place = words_place(contended);

	*array_push(gaps->at, gaps->count) =
		mem_format("most waits of goroutines for the contended mutex in %s", place);
}

static void add_losses(struct gaps *gaps, const struct snapshot *snapshot)
{
	for (enum loss loss = 0; loss < LOSSES; loss++) {
		uint64_t lost = snapshot->lost[loss];

		if (lost && !loss_is_minor(snapshot, loss) && !(LOSS_BIT(loss) & HARMLESS_LOSSES))
			*array_push(gaps->at, gaps->count) =
				mem_format("%s lost %s%s (lost.%s)", count_text(lost).text,
					   loss_texts[loss].noun, plural(lost), loss_key(loss));
	}
}

struct gaps gaps_list(const struct why_report *report)
{
	struct gaps gaps = { 0 };

	add_unmeasured(&gaps, report);
	add_missing_tasks(&gaps, report);
	if (report->why.event_loop.culprits->ns)
		add_event_loop(&gaps, &report->why.event_loop);
	if (report->why.contended)
		add_goroutines(&gaps, report->why.contended);
	add_losses(&gaps, report->snapshot);
	return gaps;
}

void gaps_release(struct gaps *gaps)
{
	for (size_t i = 0; i < gaps->count; i++)
		free(gaps->at[i]);
	free(gaps->at);
}
