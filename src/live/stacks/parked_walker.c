#include "live/stacks/parked_walker.h"

#include "kwork.skel.h"
#include "live/stacks/table_store.h"
#include "util/mem.h"
#include "util/thread.h"

/* An unasked pass walks the sleeps that have lasted this long. */
#define LONG_SLEEP_NS (20 * NS_PER_MS)

/* The pause after a pass is a multiple of the pass's CPU time, within these bounds. */
#define PAUSE_FACTOR 1000
#define MIN_PAUSE_NS (100 * NS_PER_MS)
#define MAX_PAUSE_NS (5 * NS_PER_S)

/* How long an unwind table is given to arrive. */
#define RETRY_NS (50 * NS_PER_MS)

#define STOP_TIMEOUT_NS NS_PER_S

struct parked_walker {
	pthread_t thread;
	pthread_mutex_t lock; /* for all below */
	pthread_cond_t changed;
	struct kwork *skel; /* NULL once the thread is to stop */
	bool abandoned;	    /* so the thread frees this */
	bool has_ended;
	uint64_t asked_ns;
	uint64_t walked_ns; /* all tasks that left before this have been walked */
	bool lacked_tables; /* in the last pass */
	struct parked_stack **stacks;
	size_t count;
};

static void wait_until(struct parked_walker *walker, uint64_t deadline_ns)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct timespec until;

	/* The deadline is on BPF's clock, which in a time namespace is not that of the C library.
	 */
	clock_gettime(CLOCK_MONOTONIC, &until);
	until = timespec_from_ns(until.tv_sec * NS_PER_S + until.tv_nsec + MAX(deadline_ns, now) -
				 now);
	pthread_cond_clockwait(&walker->changed, &walker->lock, CLOCK_MONOTONIC, &until);
}

static struct parked_stack *read_stack(FILE *records, bool *is_final)
{
	struct kw_parked_stack head;
	struct parked_stack *parked;
	size_t frames;

	if (!fread(&head, sizeof(head), 1, records))
		return NULL;
	frames = head.key.kernel_frames + head.key.user_frames;
	parked = mem_alloc(1, sizeof(*parked) + frames * sizeof(__u64));
	*parked = (struct parked_stack){ head.left, head.slot, .stack.key = head.key };
	*is_final = head.is_final;
	if (fread(parked->stack.frames, sizeof(__u64), frames, records) == frames)
		return parked;
	free(parked);
	return NULL;
}

/* Called with the lock, which it releases while it reads. Returns whether a table was missing. */
static bool make_pass(struct parked_walker *walker, uint64_t before_ns)
{
	FILE *records = probes_iterate(walker->skel->progs.walk_parked_stacks);
	bool lacked_tables = false, is_final;
	struct parked_stack *parked;

	if (!records)
		return false;
	walker->skel->bss->parked_before = before_ns;
	pthread_mutex_unlock(&walker->lock);
	table_store_pin(true);
	while ((parked = read_stack(records, &is_final))) {
		lacked_tables |= !is_final;
		pthread_mutex_lock(&walker->lock);
		*array_push(walker->stacks, walker->count) = parked;
		pthread_mutex_unlock(&walker->lock);
	}
	table_store_pin(false);
	fclose(records);
	pthread_mutex_lock(&walker->lock);
	return lacked_tables;
}

static void walker_free(struct parked_walker *walker)
{
	for (size_t i = 0; i < walker->count; i++)
		free(walker->stacks[i]);
	free(walker->stacks);
	free(walker);
}

/* Returns when the next pass is due. */
static uint64_t walk(struct parked_walker *walker)
{
	uint64_t before_ns = MAX(walker->asked_ns, clock_ns(CLOCK_MONOTONIC) - LONG_SLEEP_NS);
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), pause_ns;

	walker->lacked_tables = make_pass(walker, before_ns);
	walker->walked_ns = before_ns;
	pthread_cond_broadcast(&walker->changed);
	pause_ns = MAX(PAUSE_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns), MIN_PAUSE_NS);
	return clock_ns(CLOCK_MONOTONIC) +
	       (walker->lacked_tables ? RETRY_NS : MIN(pause_ns, MAX_PAUSE_NS));
}

static void *walker_thread(void *argument)
{
	struct parked_walker *walker = argument;
	uint64_t due_ns = clock_ns(CLOCK_MONOTONIC) + LONG_SLEEP_NS;
	bool abandoned;

	pthread_mutex_lock(&walker->lock);
	while (walker->skel) {
		if (walker->asked_ns > walker->walked_ns || clock_ns(CLOCK_MONOTONIC) >= due_ns)
			due_ns = walk(walker);
		else
			wait_until(walker, due_ns);
	}
	abandoned = walker->abandoned;
	walker->has_ended = true;
	pthread_cond_broadcast(&walker->changed);
	pthread_mutex_unlock(&walker->lock);
	if (abandoned)
		walker_free(walker);
	return NULL;
}

struct parked_walker *parked_walker_start(const struct probes *probes)
{
	struct parked_walker *walker =
		mem_new(struct parked_walker, .lock = PTHREAD_MUTEX_INITIALIZER,
			.changed = PTHREAD_COND_INITIALIZER, .skel = probes->skel);

	if (!thread_start(&walker->thread, walker_thread, walker,
			  "reading the stacks of sleeping tasks"))
		return walker;
	free(walker);
	return NULL;
}

void parked_walker_ask(struct parked_walker *walker, uint64_t before_ns)
{
	pthread_mutex_lock(&walker->lock);
	walker->asked_ns = before_ns;
	pthread_cond_broadcast(&walker->changed);
	pthread_mutex_unlock(&walker->lock);
}

void parked_walker_wait(struct parked_walker *walker, uint64_t timeout_ns, bool whole)
{
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + timeout_ns;

	pthread_mutex_lock(&walker->lock);
	while ((walker->walked_ns < walker->asked_ns || (whole && walker->lacked_tables)) &&
	       clock_ns(CLOCK_MONOTONIC) < deadline_ns)
		wait_until(walker, deadline_ns);
	pthread_mutex_unlock(&walker->lock);
}

struct parked_stack **parked_walker_take(struct parked_walker *walker, size_t *count)
{
	struct parked_stack **stacks;

	pthread_mutex_lock(&walker->lock);
	stacks = walker->stacks;
	*count = walker->count;
	walker->stacks = NULL;
	walker->count = 0;
	pthread_mutex_unlock(&walker->lock);
	return stacks;
}

void parked_walker_stop(struct parked_walker *walker)
{
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + STOP_TIMEOUT_NS;
	pthread_t thread;
	bool abandoned;

	if (!walker)
		return;
	pthread_mutex_lock(&walker->lock);
	walker->skel = NULL;
	pthread_cond_broadcast(&walker->changed);
	while (!walker->has_ended && clock_ns(CLOCK_MONOTONIC) < deadline_ns)
		wait_until(walker, deadline_ns);
	abandoned = walker->abandoned = !walker->has_ended;
	thread = walker->thread;
	pthread_mutex_unlock(&walker->lock);
	if (abandoned) {
		pthread_detach(thread);
		return;
	}
	pthread_join(thread, NULL);
	walker_free(walker);
}
