#include "perfdata/order.h"

#include "util/mem.h"

#include <unistd.h>

#define RECORDS_IN_A_TURN 1024

/*
 * Beyond these, records go out although earlier ones may follow. The most is two rounds of hundreds
 * of CPUs, and the ratio is above what real records are compressed by.
 */
#define MIN_BYTES_HELD ((uint64_t)16 << 20)
#define MAX_BYTES_HELD ((uint64_t)1 << 30)
#define MAX_RATIO 256

/* The rest of the progress bar is for merging. */
#define READING_SHARE(bytes) ((bytes) - (bytes) / 16)

struct lane {
	struct stream stream;
	bool ended;
	uint64_t reach;	       /* no record that is yet to be read is earlier */
	uint64_t newest;       /* of those that were read */
	uint64_t round_newest; /* the same, when the last round ended */
	uint64_t records;
	uint64_t *reaches; /* from a survey: for each turn, the earliest time from there on */
	size_t nr_turns;
};

/* Records that follow one another in a block, and in time. */
struct run {
	uint64_t time; /* of the first */
	uint64_t number;
	const uint8_t *at;
	const uint8_t *end;
	struct block *block;
};

void order_add_file(struct order *order, int fd, uint64_t size, struct bytes taken)
{
	struct lane *lane = array_push(order->lanes, order->nr_lanes, order->lanes_capacity);

	*lane = (struct lane){ 0 };
	stream_open(&lane->stream, fd, size, taken);
	order->slowest = order->lanes;
}

static void count_progress(struct order *order, struct stream *stream)
{
	uint64_t bytes = MIN(READING_SHARE(stream->bytes_read), order->bytes_uncounted);

	order->progress->done += bytes;
	order->bytes_uncounted -= bytes;
	order->may_hold = MIN(MAX(order->may_hold, MIN_BYTES_HELD) + MAX_RATIO * stream->bytes_read,
			      MAX_BYTES_HELD);
	stream->bytes_read = 0;
	progress_show(order->progress);
}

static void survey_lane(struct order *order, struct lane *lane)
{
	off_t start = lseek(lane->stream.fd, 0, SEEK_CUR);
	struct stream stream = lane->stream;
	struct header scratch = { .files = order->header->files };
	size_t capacity = 0;
	struct record record;

	for (uint64_t records = 0; stream_next(&stream, &record); records++) {
		uint64_t time = 0;

		if (records % RECORDS_IN_A_TURN == 0) {
			*array_push(lane->reaches, lane->nr_turns, capacity) = UINT64_MAX;
			count_progress(order, &stream);
		}
		if (record.header.type < RECORD_ATTR)
			time = attrs_time(&order->header->attrs, &record);
		else
			header_take_record(&scratch, &record, &stream);
		if (time && time < lane->reaches[lane->nr_turns - 1])
			lane->reaches[lane->nr_turns - 1] = time;
	}
	for (size_t turn = lane->nr_turns; turn > 1; turn--)
		lane->reaches[turn - 2] = MIN(lane->reaches[turn - 2], lane->reaches[turn - 1]);
	attrs_release(&scratch.attrs);
	stream_close(&stream);
	lseek(stream.fd, start, SEEK_SET);
}

/* The first has the header, and the records that have no time and must come before all others. */
void order_begin(struct order *order)
{
	order->progress->total += order->bytes_uncounted;
	for (size_t i = 1; i < order->nr_lanes; i++)
		survey_lane(order, &order->lanes[i]);
}

static inline bool is_before(const struct run *a, const struct run *b)
{
	return a->time < b->time || (a->time == b->time && a->number < b->number);
}

static void heap_add(struct order *order, struct run run)
{
	size_t at = order->nr_runs;

	if (!run.block)
		return;
	run.number = order->runs_made++;
	order->bytes_held += run.end - run.at + sizeof(run);
	(void)array_push(order->heap, order->nr_runs, order->heap_capacity);
	for (; at && is_before(&run, &order->heap[(at - 1) / 2]); at = (at - 1) / 2)
		order->heap[at] = order->heap[(at - 1) / 2];
	order->heap[at] = run;
}

static inline void heap_sink_first(struct order *order)
{
	struct run *heap = order->heap;

	for (size_t at = 0, child; (child = 2 * at + 1) < order->nr_runs; at = child) {
		struct run run;

		child += child + 1 < order->nr_runs && is_before(&heap[child + 1], &heap[child]);
		if (!is_before(&heap[child], &heap[at]))
			break;
		run = heap[at];
		heap[at] = heap[child];
		heap[child] = run;
	}
}

static inline void note_time(struct order *order, struct lane *lane, const struct record *record,
			     uint64_t time)
{
	unsigned int cpu = attrs_cpu(&order->header->attrs, record);

	lane->newest = MAX(lane->newest, time);
	if (cpu < MAX_CPUS)
		order->cpus[cpu] = (struct cpu_reach){ MAX(order->cpus[cpu].newest, time), lane };
}

/* A turn also ends with a round, since a pipe may then be silent for long. */
static void read_turn(struct order *order, struct lane *lane)
{
	struct run run = { 0 };
	uint64_t last_time = 0;
	struct record record;

	while (!(lane->ended = !stream_next(&lane->stream, &record))) {
		bool is_own = record.header.type >= RECORD_ATTR;
		uint64_t time = is_own ? 0 : attrs_time(&order->header->attrs, &record);

		if (is_own) {
			header_take_record(order->header, &record, &lane->stream);
		} else if (run.block && record.start == run.end && record.block == run.block &&
			   time >= last_time) {
			run.end += record.header.size;
		} else {
			heap_add(order, run);
			run = (struct run){ time, 0, record.start,
					    record.start + record.header.size, record.block };
			record.block->refcount++;
		}
		last_time = time;
		if (time)
			note_time(order, lane, &record, time);
		if (++lane->records % RECORDS_IN_A_TURN == 0 ||
		    record.header.type == RECORD_FINISHED_ROUND)
			break;
	}
	/* A record of the next round can be older than one of this round, but not of the previous.
	 */
	if (!lane->ended && record.header.type == RECORD_FINISHED_ROUND) {
		lane->reach = lane->round_newest;
		lane->round_newest = lane->newest;
	}
	heap_add(order, run);
	if (lane->records / RECORDS_IN_A_TURN < lane->nr_turns)
		lane->reach = lane->reaches[lane->records / RECORDS_IN_A_TURN];
}

static void read_on(struct order *order)
{
	read_turn(order, order->slowest);
	count_progress(order, &order->slowest->stream);
	order->lanes_ended += order->slowest->ended;
	order->ends_early |= order->slowest->stream.ends_early;
	order->error = order->error ?: order->slowest->stream.error;
	order->slowest = NULL;
	for (struct lane *lane = order->lanes; lane < order->lanes + order->nr_lanes; lane++) {
		if (!lane->ended && (!order->slowest || lane->reach < order->slowest->reach))
			order->slowest = lane;
	}
}

static inline bool must_read_on(const struct order *order)
{
	return order->slowest && (!order->nr_runs || (order->heap->time > order->slowest->reach &&
						      order->bytes_held < order->may_hold));
}

bool order_next(struct order *order, struct record *record, uint64_t *time)
{
	struct run *first;

	if (order->lent)
		block_put(order->lent);
	order->lent = NULL;
	while (must_read_on(order))
		read_on(order);
	if (!order->nr_runs)
		return false;
	first = order->heap;
	*record = record_at(first->at, first->block);
	*time = first->time;
	first->at += record->header.size;
	order->bytes_held -= record->header.size;
	if (first->at < first->end) {
		struct record next = record_at(first->at, first->block);

		first->time = attrs_time(&order->header->attrs, &next);
	} else {
		order->lent = first->block;
		order->bytes_held -= sizeof(*first);
		*first = order->heap[--order->nr_runs];
	}
	heap_sink_first(order);
	return true;
}

void order_count_rest(struct order *order)
{
	order->progress->done += order->bytes_uncounted;
	order->bytes_uncounted = 0;
	progress_show(order->progress);
}

/* Nothing says in which file of a directory a CPU with no record yet would be. */
uint64_t order_horizon(const struct order *order, size_t cpu)
{
	const struct cpu_reach *reach = &order->cpus[cpu];
	const struct lane *lane = reach->lane ?: order->lanes;
	bool is_truncated = lane->ended && (lane->stream.ends_early || order->header->unfinished);

	if (!is_truncated || (!reach->lane && order->nr_lanes > 1))
		return UINT64_MAX;
	return MAX(reach->newest, lane->nr_turns ? 0 : lane->reach);
}

void order_release(struct order *order)
{
	block_put(order->lent);
	for (size_t i = 0; i < order->nr_runs; i++)
		block_put(order->heap[i].block);
	for (size_t i = 0; i < order->nr_lanes; i++) {
		stream_close(&order->lanes[i].stream);
		close(order->lanes[i].stream.fd);
		free(order->lanes[i].reaches);
	}
	free(order->heap);
	free(order->lanes);
}
