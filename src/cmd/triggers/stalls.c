#include "cmd/triggers/stalls.h"

#include "data/sleeps/blocked.h"
#include "data/sleeps/sleeps.h"
#include "model/ancestors.h"
#include "util/hash.h"
#include "util/text.h"
#include "why/why.h"

#include <inttypes.h>
#include <unistd.h>

/* After a long sleep, another in the same call is routine for so many times its length. */
#define HABIT_FACTOR 100
#define MAX_HABIT_NS (600 * NS_PER_S)

/* A thread that has been watched for less time has shown no habits yet. */
#define MIN_AGE_NS NS_PER_S

/* Each takes an analysis of the window, and a whole pool of threads may fall idle at once. */
#define MAX_STACK_CHECKS 4

enum verdict {
	VERDICT_NONE, /* the sleep is not over the threshold yet */
	VERDICT_ROUTINE,
	VERDICT_STALL,
};

struct open_sleep {
	UT_hash_handle hh;
	struct task_id id;
	uint64_t start_ns;
	enum verdict verdict;
};

/* The key is a call with a thread's id, or with a name for the threads that are too young. */
struct habit {
	UT_hash_handle hh;
	uint64_t until_ns;
	char key[];
};

struct search {
	struct stalls *stalls;
	const struct condition *condition;
	const struct filter *filter;
	const struct snapshot *window;
	const struct incident_sink *sink;
	struct open_sleep *earlier; /* the table of the previous window */
	unsigned int stack_checks;
};

/* The stages of pipelines wait like this all the time, to write as well as to read. */
static bool waits_on_pipe(const struct sleep *sleep)
{
	return sleep->kind == SLEEP_PIPE && sleep->resource != RESOURCE_UNIX_CLIENT;
}

static bool is_blocked_by_stacks(struct search *search, const struct row *row)
{
	struct id_range tid = { row->task.id.tid, row->task.id.tid };
	const struct filter target = { .tids = { &tid, 1 } };
	struct why why;
	bool is_blocked;

	if (!search->window->profile || search->stack_checks++ >= MAX_STACK_CHECKS)
		return false;
	why = why_explain(search->window, &(struct why_request){ &target, .is_own_filter = true });
	is_blocked = 2 * why.budget[BUDGET_BLOCKED] > row->latency->max_ns;
	why_release(&why);
	return is_blocked;
}

static bool is_recorder(int pid, const char *name, const void *unused)
{
	return pid == getpid();
}

/* Whether the user picked the task, as with -p or as a part of CMD. `-- sleep 5` is only a timer.
 */
static bool is_picked(const struct search *search, const struct row *row)
{
	if (search->condition->name || filter_picks_tasks(search->filter))
		return true;
	if (row->task.ppid == (uint32_t)getpid() && !text_compare(row->name, "sleep"))
		return false;
	return ancestors_any(row->task.ancestors, is_recorder, NULL);
}

static bool is_soon_after(const struct search *search, uint64_t since_ns, uint64_t at_ns)
{
	return at_ns < since_ns + MAX(MIN_AGE_NS, search->condition->threshold_ns);
}

static char *habit_key(const struct row *row, bool by_name)
{
	const char *call = row->sleep.call ?: "";

	return by_name ? mem_format("%s %s", call, row->name ?: "")
		       : mem_format("%s:%d:%" PRIu64, call, row->task.id.tid,
				    (uint64_t)row->task.id.start_ns);
}

static bool is_habit(const struct search *search, const struct row *row, uint64_t start_ns)
{
	autofree char *key = habit_key(row, is_soon_after(search, row->task.id.start_ns, start_ns));
	const struct habit *habit = hash_find_str(search->stalls->habits, key);

	return habit && start_ns < habit->until_ns;
}

static void add_habit(const struct search *search, const struct row *row, uint64_t until_ns)
{
	for (int by_name = false; by_name <= true; by_name++) {
		autofree char *key = habit_key(row, by_name);
		struct habit *habit = hash_get_str(search->stalls->habits, key, key);

		habit->until_ns = MAX(habit->until_ns, until_ns);
	}
}

static bool is_stall(struct search *search, const struct row *row, uint64_t start_ns)
{
	const struct sleep *sleep = &row->sleep;
	uint64_t seen_ns = MAX((uint64_t)row->task.id.start_ns, search->stalls->start_ns);

	if (sleep_is_imposed(sleep))
		return true;
	if (row->task.kernel_thread || is_habit(search, row, start_ns))
		return false;
	/* The child is tested itself. */
	if (sleep->kind == SLEEP_CHILD && !search->condition->name)
		return false;
	if (!is_picked(search, row) &&
	    (is_soon_after(search, seen_ns, start_ns) || waits_on_pipe(sleep)))
		return false;
	return sleep_needs_stacks(sleep) ? is_blocked_by_stacks(search, row)
					 : !sleep_awaits_work(sleep);
}

/* Of a sleep that began before the recording, neither the length nor the circumstances are known.
 */
static struct open_sleep sleep_so_far(const struct search *search, const struct row *row)
{
	const struct task_id *id = &row->task.id;
	const struct open_sleep *known =
		row->sleep.continued ? hash_find(search->earlier, id, sizeof(*id)) : NULL;
	enum verdict verdict = row->sleep.continued ? VERDICT_ROUTINE : VERDICT_NONE;

	return (struct open_sleep){ .start_ns =
					    known ? known->start_ns : row->latency->max_start_ns,
				    .verdict = known ? known->verdict : verdict };
}

/*
 * A row has the start of only its longest sleep. If others in it are long too, the first of them
 * decides what is routine, and that one may have begun with the window.
 */
static uint64_t first_start_ns(const struct search *search, const struct row *row,
			       uint64_t longest_start_ns)
{
	const struct stats *sleeps = row->latency;
	uint64_t nr_long = 0;

	for (uint32_t i = 0; i < sleeps->nr_bins; i++) {
		if (stats_bin_high(sleeps, &sleeps->bins[i]) > search->condition->threshold_ns)
			nr_long += sleeps->bins[i].count;
	}
	return nr_long > 1 ? MAX(search->window->start_ns, (uint64_t)row->task.id.start_ns)
			   : longest_start_ns;
}

/* A sleep is judged once, in the window in which it passes the threshold. */
static void test_sleep(struct search *search, const struct row *row)
{
	uint64_t threshold_ns = search->condition->threshold_ns;
	uint64_t end_ns = row->latency->max_start_ns + row->latency->max_ns;
	struct open_sleep sleep = sleep_so_far(search, row), *kept;
	uint64_t length_ns = end_ns - sleep.start_ns;
	uint64_t habit_ns = MIN(length_ns, MAX_HABIT_NS / HABIT_FACTOR) * HABIT_FACTOR;

	if (!sleep.verdict && length_ns > threshold_ns)
		sleep.verdict = is_stall(search, row, first_start_ns(search, row, sleep.start_ns))
					? VERDICT_STALL
					: VERDICT_ROUTINE;
	if (sleep.verdict == VERDICT_STALL)
		incident_report(search->sink,
				(struct incident){ search->condition, *row, sleep.start_ns, end_ns,
						   length_ns, .is_open = row->sleep.open });
	if (row->sleep.open) {
		kept = hash_get(search->stalls->open, id, &row->task.id, sizeof(row->task.id));
		kept->start_ns = sleep.start_ns;
		kept->verdict = sleep.verdict;
	} else if (sleep.verdict && !sleep_is_imposed(&row->sleep)) {
		/* If only its short end was seen, it excuses just the sleep that follows. */
		add_habit(search, row,
			  end_ns + (length_ns > threshold_ns ? habit_ns : threshold_ns));
	}
}

static int by_start(const void *left, const void *right)
{
	const struct row *a = *(const struct row *const *)left,
			 *b = *(const struct row *const *)right;

	return COMPARE(a->latency->max_start_ns, b->latency->max_start_ns);
}

static void forget_habits(struct stalls *stalls, uint64_t now_ns, uint64_t threshold_ns)
{
	hash_for_each(habit, stalls->habits) {
		if (habit->until_ns + threshold_ns < now_ns)
			hash_delete(stalls->habits, habit, free);
	}
}

/* A thread's earlier sleeps decide about its later ones, so the rows are taken in order of time. */
void stalls_find(struct stalls *stalls, const struct condition *condition,
		 const struct filter *filter, const struct snapshot *window,
		 const struct incident_sink *sink)
{
	struct search search = { stalls, condition, filter, window, sink, .earlier = stalls->open };
	autofree const struct row **rows = NULL;
	size_t count = 0;

	for_each_row(row, snapshot_sleeps(window)) {
		if (task_has_id(&row->task) && condition_applies_to(condition, row) &&
		    (row_is_cut_sleep(row) || row->latency->max_ns > condition->threshold_ns))
			*array_push(rows, count) = row;
	}
	mem_sort(rows, count, sizeof(const struct row *), by_start);
	stalls->start_ns = stalls->start_ns ?: window->start_ns;
	stalls->open = NULL;
	pointers_for_each(row, rows, count)
		test_sleep(&search, row);
	hash_free(search.earlier, free);
	forget_habits(stalls, window->end_ns, condition->threshold_ns);
}

void stalls_release(struct stalls *stalls)
{
	hash_free(stalls->open, free);
	hash_free(stalls->habits, free);
}
