#include "why/judge.h"

#include "data/sleeps/blocked.h"
#include "data/sleeps/calls.h"
#include "util/text.h"
#include "why/thresholds.h"

/* In a pool, each thread is woken by most of the others. */
#define SAMPLED_WAKERS 32

/* What the frames nearest to a sleep say. */
struct evidence {
	unsigned int hints;
	unsigned int own_hints; /* those in the user's native code */
	unsigned int purpose;	/* the first of HINT_ANSWER and HINT_WORK, from the leaf */
	bool by_runtime; /* the user's own line of Python or Java sleeps, with no library call */
	bool in_worker;	 /* that line is in a Python function that is named for taking work */
	bool is_gil;
};

static bool call_is_among(const char *call, const char *const *globs)
{
	return call && text_matches_any(call, globs);
}

static bool has_runtime_frame(const struct frames *frames, struct path path)
{
	for (size_t i = 0; i < path.depth; i++) {
		if (frames->profile->frames[path.at[i]]->runtime)
			return true;
	}
	return false;
}

/* Python waits on a condition variable only for its GIL. */
static bool waits_for_gil(const struct frames *frames, struct path path)
{
	for (size_t i = 0; i + 1 < path.depth; i++) {
		if ((frames_traits(frames, path.at[i]).hints & HINT_TIMED_CONDITION) &&
		    (frames_traits(frames, path.at[i + 1]).hints & HINT_PYTHON))
			return true;
	}
	return false;
}

/* In a runtime only its library's frames count, since the native ones are alike for all waits. */
static struct evidence evidence_of(const struct frames *frames, struct path path)
{
	struct evidence evidence = { .is_gil = waits_for_gil(frames, path) };
	bool in_runtime = has_runtime_frame(frames, path);

	for (size_t i = 0, seen = 0; i < path.depth && seen < NEAREST_FRAMES; i++) {
		struct frame_traits traits = frames_traits(frames, path.at[i]);

		if (!traits.owner ||
		    (in_runtime && (traits.owner == OWNER_SYSTEM ||
				    !frames->profile->frames[path.at[i]]->runtime)))
			continue;
		if (in_runtime && traits.owner == OWNER_USER) {
			evidence.by_runtime = !seen;
			evidence.in_worker =
				(traits.hints & HINT_PYTHON) && (traits.hints & HINT_WORK);
			break;
		}
		if (traits.owner == OWNER_SYSTEM)
			traits.hints &= HINT_LOCK | HINT_JOIN | HINT_ANSWER;
		evidence.hints |= traits.hints;
		evidence.own_hints |= traits.owner == OWNER_USER ? traits.hints : 0;
		evidence.purpose = evidence.purpose ?: traits.hints & (HINT_ANSWER | HINT_WORK);
		seen += traits.owner != OWNER_SYSTEM;
	}
	return evidence;
}

static void conclude(struct activity *sleep, enum cause_kind kind)
{
	sleep->inferred = sleep->kind != kind;
	sleep->kind = kind;
	sleep->part = BUDGET_BLOCKED;
}

static bool sleeps_at(const struct analysis *analysis, const struct thread *thread,
		      const struct frame *place)
{
	const struct frames *frames = &analysis->frames;

	for (size_t i = 0; i < thread->nr_stacks; i++) {
		const struct stack *stack = thread->stacks[i];
		struct path path = path_from_place(frames, path_of_task(frames, stack));

		if (stack->state == STATE_ASLEEP && path.depth &&
		    frames->profile->frames[*path.at] == place)
			return true;
	}
	return false;
}

/* Threads that wait at one place, and wake each other, take turns at something such as a pool. */
static bool takes_turns(const struct analysis *analysis, const struct activity *sleep,
			struct evidence evidence)
{
	struct path nearest = { sleep->place.at, MIN(sleep->place.depth, 2) };
	size_t step = sleep->nr_sleeps / SAMPLED_WAKERS + 1;
	int64_t balance_ns = 0;

	if (path_owner(&analysis->frames, nearest) != OWNER_USER ||
	    (!evidence.by_runtime && (path_hints(&analysis->frames, nearest) & HINT_WORK)))
		return false;
	for (size_t i = 0; i < sleep->nr_sleeps; i += step) {
		const struct thread *waker = thread_of_waker(analysis, sleep->sleeps[i]);
		int64_t ns = (int64_t)row_wait_ns(sleep->sleeps[i]);

		balance_ns += waker && sleeps_at(analysis, waker, activity_place(analysis, sleep))
				      ? ns
				      : -ns;
	}
	return balance_ns > 0;
}

/* A stack that ends early may have had the user's frames further out. */
static bool is_runtimes_own(const struct frames *frames, const struct activity *sleep)
{
	enum ownership owner = path_owner(frames, sleep->place);

	return (owner == OWNER_SYSTEM || owner == OWNER_LANGUAGE) &&
	       frames_traits(frames, sleep->place.at[sleep->place.depth - 1]).owner != OWNER_NONE;
}

static bool is_timed(const struct sleep *keys)
{
	return keys->kind == SLEEP_TIMER || keys->open;
}

static void judge_futex(const struct analysis *analysis, struct activity *sleep,
			const struct sleep *keys, struct evidence evidence)
{
	bool is_lock =
		keys->resource == RESOURCE_MUTEX || evidence.is_gil ||
		(evidence.by_runtime && !evidence.in_worker) ||
		((evidence.hints & (HINT_LOCK | HINT_ACQUIRE)) && !(evidence.hints & HINT_JOIN));

	if (is_lock) {
		conclude(sleep, CAUSE_LOCK);
		sleep->lock = evidence.is_gil ? LOCK_GIL : LOCK_PLAIN;
		sleep->inferred &= !evidence.is_gil;
	} else if (is_timed(keys) && (evidence.hints & HINT_SLEEP)) {
		conclude(sleep, CAUSE_TIMER);
	} else if (keys->kind == SLEEP_LOCK && takes_turns(analysis, sleep, evidence)) {
		conclude(sleep, CAUSE_LOCK);
		sleep->inferred = true;
	} else if (evidence.purpose == HINT_ANSWER && !is_runtimes_own(&analysis->frames, sleep)) {
		conclude(sleep, CAUSE_OTHER);
	} else if (keys->kind != SLEEP_CHILD) {
		sleep->part = BUDGET_IDLE;
	}
}

/* Only poll() serves as a read with a timeout. The others are the calls of event loops. */
static bool polls_for_answer(const struct sleep *keys, struct evidence evidence)
{
	if (!call_is_among(keys->call, (const char *[]){ "poll", "ppoll", NULL }))
		return false;
	return evidence.purpose ? evidence.purpose == HINT_ANSWER
				: evidence.by_runtime || (evidence.hints & HINT_TRANSFER);
}

/* A lock that is built on a poll is handed over by a signal. */
static void judge_poll(const struct frames *frames, struct activity *sleep,
		       const struct sleep *keys, struct evidence evidence)
{
	if ((evidence.hints & (HINT_LOCK | HINT_WORK | HINT_SELECT)) == HINT_LOCK &&
	    (keys->kind == SLEEP_OTHER || keys->kind == SLEEP_TIMER))
		conclude(sleep, CAUSE_LOCK);
	else if (polls_for_answer(keys, evidence) &&
		 (keys->kind == SLEEP_NETWORK || !is_runtimes_own(frames, sleep)))
		conclude(sleep, keys->kind == SLEEP_PIPE ? CAUSE_PIPE : CAUSE_NETWORK);
	else if (is_timed(keys) && (evidence.own_hints & HINT_SLEEP))
		conclude(sleep, CAUSE_TIMER);
	else
		sleep->part = BUDGET_IDLE;
}

static bool has_ended_before(const struct thread *thread, const struct sleep *open)
{
	for (size_t i = 0; i < thread->nr_sleeps; i++) {
		const struct sleep *other = &thread->sleeps[i]->sleep;

		if (!other->open && other->kind == open->kind &&
		    !text_compare(other->call, open->call))
			return true;
	}
	return false;
}

/* A child that is still running is measured itself, and a pipe that stays silent has no work. */
static bool is_left_waiting(const struct activity *sleep, const struct sleep *keys)
{
	return keys->open && (keys->kind == SLEEP_CHILD || sleep_may_await_work(keys)) &&
	       !has_ended_before(sleep->thread, keys);
}

static enum lock_kind lock_of(const struct sleep *keys)
{
	if (keys->resource == RESOURCE_KERNEL_LOCK)
		return LOCK_KERNEL;
	return call_is_among(keys->call, (const char *[]){ "flock", "fcntl", NULL }) ? LOCK_FILE
										     : LOCK_PLAIN;
}

void judge_sleep(const struct analysis *analysis, struct activity *sleep)
{
	const struct frames *frames = &analysis->frames;
	const struct sleep *keys = &sleep->sleeps[0]->sleep;
	struct evidence evidence = evidence_of(frames, path_of_task(frames, sleep->stack));

	sleep->kind = cause_of_sleep(keys->kind);
	sleep->part = keys->idle ? BUDGET_IDLE : BUDGET_BLOCKED;
	sleep->lock = keys->kind == SLEEP_LOCK ? lock_of(keys) : LOCK_PLAIN;
	/* The stack of a mutex tells whether it is the GIL. */
	if (sleep_is_imposed(keys) &&
	    !(keys->kind == SLEEP_LOCK && keys->resource == RESOURCE_MUTEX))
		return;
	if (call_is_futex(keys->call))
		judge_futex(analysis, sleep, keys, evidence);
	else if (sleep_awaits_events(keys))
		judge_poll(frames, sleep, keys, evidence);
	else if (sleep_awaits_work(keys) || is_left_waiting(sleep, keys))
		sleep->part = BUDGET_IDLE;
	if (sleep->kind == CAUSE_TIMER && is_runtimes_own(frames, sleep))
		sleep->part = BUDGET_IDLE;
}

static bool is_inferred_lock(const struct activity *sleep, const void *unused)
{
	return sleep->kind == CAUSE_LOCK && sleep->inferred && sleep->place.depth;
}

static int by_call_site(const void *left, const void *right)
{
	const struct path *a = &((const struct activity *)left)->place;
	const struct path *b = &((const struct activity *)right)->place;

	return COMPARE(a->depth, b->depth) ?: memcmp(a->at, b->at, a->depth * sizeof(*a->at));
}

void judge_starved(struct activities *list)
{
	scoped_activities locks = { 0 };

	activities_select(&locks, list, is_inferred_lock, NULL);
	mem_sort(locks.at, locks.count, sizeof(*locks.at), by_call_site);
	for_each_activity(sleep, list)
	{
		if (locks.count && sleep->part == BUDGET_IDLE && sleep->kind == CAUSE_LOCK &&
		    bsearch(sleep, locks.at, locks.count, sizeof(*locks.at), by_call_site)) {
			sleep->part = BUDGET_BLOCKED;
			sleep->inferred = true;
		}
	}
}
