#include "check/trials.h"

#include "check/answers.h"
#include "driver/driver.h"
#include "live/live.h"
#include "util/mem.h"

#include <unistd.h>

#define TASKS CLASS_BIT(CLASS_TASK)
#define WAITING_WORK (CLASS_BIT(CLASS_SOFTIRQ) | CLASS_BIT(CLASS_WORKQUEUE))

struct trial {
	const char *command;
	struct query query;
	const struct answer *answer; /* or NULL */
};

static const struct trial trials[] = {
	{ "top", { .runtime = CLASSES_ALL }, &answer_runtime },
	{ "report", { .runtime = CLASSES_WORK }, &answer_softirqs },
	{ "latency", { .latency = WAITING_WORK | TASKS }, &answer_waits },
	{ "blame",
	  { .latency = TASKS, .sections = SECTION(BLAME), .blame_min_ns = DEFAULT_BLAME_MIN_NS },
	  NULL },
	{ "offcpu", { .runtime = TASKS, .sections = SECTION(SLEEPS) }, &answer_sleeps },
	{ "timehist",
	  { .runtime = CLASSES_WORK,
	    .latency = WAITING_WORK,
	    .events = CLASSES_WORK,
	    .events_min_ns = NS_PER_MS },
	  NULL },
	{ "profile", { .sections = SECTION(PROFILE), .sampling.chains = true }, &answer_faults },
	{ "--off-cpu",
	  { .sections = SECTION(PROFILE), .sampling = { .chains = true, .states = STATE(ASLEEP) } },
	  NULL },
	{ "record",
	  { .runtime = CLASSES_ALL,
	    .latency = WAITING_WORK | TASKS,
	    .events = CLASSES_ALL,
	    .events_min_ns = NS_PER_MS,
	    .keys = BY(QUEUER) | BY(CGROUP) },
	  NULL },
};

/* The kernel's count just inside the window, and just outside it. The answer is in between. */
struct bracket {
	uint64_t min;
	uint64_t max;
};

static void keep_message(const char *line, void *message)
{
	free(*(char **)message);
	*(char **)message = mem_strdup(line);
}

static struct short_text amount_text(const struct answer *answer, uint64_t amount)
{
	return answer->is_time ? time_text(amount) : count_text(amount);
}

static void judge(struct findings *findings, const struct trial *trial, struct measurement ours,
		  struct bracket truth)
{
	const struct answer *answer = trial->answer;
	bool right = ours.value + ours.below >= truth.min && ours.value <= truth.max + ours.above;

	findings_add(findings, FINDING_ANSWERS, trial->command,
		     right ? VERDICT_FINE : VERDICT_FAILED, "%s %s; %s says %s%s%s%s",
		     amount_text(answer, ours.value).text, answer->what, answer->counter,
		     amount_text(answer, truth.min).text, truth.max > truth.min ? " to " : "",
		     truth.max > truth.min ? amount_text(answer, truth.max).text : "",
		     right ? "" : ". Do not trust this command on this kernel");
}

static uint64_t growth(const struct answer *answer, uint64_t before)
{
	uint64_t difference = answer->count() - before;

	return answer->is_time ? difference : (uint32_t)difference;
}

static void compare_with_kernel(struct findings *findings, const struct trial *trial,
				struct source *source)
{
	const struct answer *answer = trial->answer;
	uint64_t outside = answer->count();
	bool started = !source->start(source);
	uint64_t inside = answer->count();
	bool loaded = started && answer->load();
	struct bracket truth = { .min = growth(answer, inside) };
	struct snapshot *window = NULL;

	if (started) {
		source->end_window(source, true);
		window = driver_collect(source, -1);
	}
	truth.max = growth(answer, outside);
	if (loaded && truth.min)
		judge(findings, trial, answer->measure(window), truth);
	else
		findings_add(findings, FINDING_ANSWERS, trial->command, VERDICT_LIMITED,
			     "not tried, since no %s could be caused here", answer->what);
	snapshot_free(window);
}

static void run_trial(struct findings *findings, const struct trial *trial,
		      const struct query *query, const struct live_settings *settings)
{
	autofree char *message = NULL;
	/* Off-CPU stacks are only an option of their commands. */
	enum verdict if_refused = query->sampling.states ? VERDICT_LIMITED : VERDICT_FAILED;
	struct source *source;

	log_divert(keep_message, &message);
	source = live_open(query, settings);
	findings_add(findings, FINDING_COMMANDS, trial->command,
		     !source   ? if_refused
		     : message ? VERDICT_LIMITED
			       : VERDICT_FINE,
		     "%s", message ?: "attaches");
	log_divert(NULL, NULL);
	if (!source)
		return;
	if (trial->answer)
		compare_with_kernel(findings, trial, source);
	source->close(source);
}

void trials_run(struct findings *findings, const struct perf_events *faults)
{
	autofree char *tid = mem_format("%d", gettid());
	const struct live_settings sampled = { .perf_events = *faults }, unsampled = { 0 };
	struct filter nothing = { 0 }, this_thread = { 0 };

	ids_parse(&this_thread.tids, tid);
	array_for_each(trial, trials, ARRAY_SIZE(trials)) {
		struct query query = trial->query;

		query.filter = (query.sections & SECTION(PROFILE)) ? &this_thread : &nothing;
		query.opens_no_files = query.filter == &nothing;
		run_trial(findings, trial, &query, query.sampling.states ? &unsampled : &sampled);
	}
	filter_release(&this_thread);
}
