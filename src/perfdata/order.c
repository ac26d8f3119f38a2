#include "perfdata/order.h"

#include "util/mem.h"

#include <unistd.h>

#define CHUNK_RECORDS 1024

/* Two rounds do not fit in the cache. */
#define PREFETCH_BYTES 1024

/*
 * Above this limit, records are returned even if earlier ones may follow. The limit starts at the
 * minimum and grows by MAX_RATIO, which exceeds any real compression ratio, for each byte read. The
 * maximum fits two rounds of hundreds of CPUs.
 */
#define MIN_BYTES_QUEUED ((uint64_t)16 << 20)
#define MAX_BYTES_QUEUED ((uint64_t)1 << 30)
#define MAX_RATIO 256

/* The rest of the progress bar is for merging. */
#define READING_SHARE(bytes) ((bytes) - (bytes) / 16)

struct order_file {
	struct stream stream;
	bool ended;
	uint64_t flush_ns;     /* no unread record is earlier */
	uint64_t newest;       /* the latest time read */
	uint64_t round_newest; /* `newest` when the last round ended */
	uint64_t records;
	uint64_t *flush_times; /* from prescan(): flush_ns before each chunk */
	size_t nr_chunks;
};

/* Records that are adjacent in a block, and sorted by time. */
struct run {
	uint64_t time; /* of the first record */
	uint64_t number;
	const uint8_t *at;
	const uint8_t *end;
	struct block *block;
};

void order_add_file(struct order *order, int fd, uint64_t size, struct bytes taken)
{
	struct order_file *file = array_push(order->files, order->nr_files);

	*file = (struct order_file){ 0 };
	stream_open(&file->stream, fd, size, taken);
	order->slowest = order->files;
}

static void count_progress(struct order *order, struct stream *stream)
{
	uint64_t bytes = MIN(READING_SHARE(stream->bytes_read), order->bytes_uncounted);

	order->progress->done += bytes;
	order->bytes_uncounted -= bytes;
	order->max_bytes_queued =
		MIN(MAX(order->max_bytes_queued, MIN_BYTES_QUEUED) + MAX_RATIO * stream->bytes_read,
		    MAX_BYTES_QUEUED);
	stream->bytes_read = 0;
	progress_show(order->progress);
}

static void prescan(struct order *order, struct order_file *file)
{
	off_t start = lseek(file->stream.fd, 0, SEEK_CUR);
	struct stream stream = file->stream;
	struct header scratch = { .files = order->header->files };
	struct record record;

	for (uint64_t records = 0; stream_next(&stream, &record); records++) {
		uint64_t time = 0;

		if (records % CHUNK_RECORDS == 0) {
			*array_push(file->flush_times, file->nr_chunks) = UINT64_MAX;
			count_progress(order, &stream);
		}
		if (record.header.type < RECORD_ATTR)
			time = attrs_stamp(&order->header->attrs, &record).time;
		else
			header_take_record(&scratch, &record, &stream);
		if (time && time < file->flush_times[file->nr_chunks - 1])
			file->flush_times[file->nr_chunks - 1] = time;
	}
	for (size_t chunk = file->nr_chunks; chunk > 1; chunk--)
		file->flush_times[chunk - 2] =
			MIN(file->flush_times[chunk - 2], file->flush_times[chunk - 1]);
	attrs_release(&scratch.attrs);
	stream_close(&stream);
	lseek(stream.fd, start, SEEK_SET);
}

/* The first file is not prescanned: its records have no time, and must precede all others. */
void order_begin(struct order *order)
{
	order->progress->total += order->bytes_uncounted;
	for (size_t i = 1; i < order->nr_files; i++)
		prescan(order, &order->files[i]);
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
	order->bytes_queued += run.end - run.at + sizeof(run);
	(void)array_push(order->heap, order->nr_runs);
	for (; at && is_before(&run, &order->heap[(at - 1) / 2]); at = (at - 1) / 2)
		order->heap[at] = order->heap[(at - 1) / 2];
	order->heap[at] = run;
}

static inline void heap_sift_down(struct order *order)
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

static inline void note_time(struct order *order, struct order_file *file, unsigned int cpu,
			     uint64_t time)
{
	file->newest = MAX(file->newest, time);
	if (cpu < MAX_CPUS)
		order->cpus[cpu] = (struct order_cpu){ MAX(order->cpus[cpu].newest, time), file };
}

/* A chunk also ends with a round, since a pipe may then be silent for a long time. */
static void read_chunk(struct order *order, struct order_file *file)
{
	struct run run = { 0 };
	uint64_t last_time = 0;
	struct record record;

	while (!(file->ended = !stream_next(&file->stream, &record))) {
		bool from_perf = record.header.type >= RECORD_ATTR;
		struct stamp stamp = from_perf ? (struct stamp){ 0 }
					       : attrs_stamp(&order->header->attrs, &record);
		uint64_t time = stamp.time;

		if (from_perf) {
			header_take_record(order->header, &record, &file->stream);
		} else if (run.block && record.start == run.end && record.block == run.block &&
			   time >= last_time) {
			run.end += record.header.size;
		} else {
			heap_add(order, run);
			run = (struct run){ time, 0, record.start,
					    record.start + record.header.size, record.block };
			record.block->refcount++;
		}
		/* A loss can be stamped after the record that follows it, and must still come
		 * first. */
		last_time = record.header.type == PERF_RECORD_LOST ? 0 : time;
		if (time && time != TIME_AT_END)
			note_time(order, file, stamp.cpu, time);
		if (++file->records % CHUNK_RECORDS == 0 ||
		    record.header.type == RECORD_FINISHED_ROUND)
			break;
	}
	/* The next round's records can be older than this round's, but not the last round's. */
	if (!file->ended && record.header.type == RECORD_FINISHED_ROUND) {
		file->flush_ns = file->round_newest;
		file->round_newest = file->newest;
	}
	heap_add(order, run);
	if (file->records / CHUNK_RECORDS < file->nr_chunks)
		file->flush_ns = file->flush_times[file->records / CHUNK_RECORDS];
}

static void read_slowest(struct order *order)
{
	read_chunk(order, order->slowest);
	count_progress(order, &order->slowest->stream);
	order->files_ended += order->slowest->ended;
	order->ends_early |= order->slowest->stream.ends_early;
	order->error = order->error ?: order->slowest->stream.error;
	order->slowest = NULL;
	array_for_each(file, order->files, order->nr_files) {
		if (!file->ended && (!order->slowest || file->flush_ns < order->slowest->flush_ns))
			order->slowest = file;
	}
}

static inline bool must_read(const struct order *order)
{
	return order->slowest &&
	       (!order->nr_runs || (order->heap->time > order->slowest->flush_ns &&
				    order->bytes_queued < order->max_bytes_queued));
}

bool order_next(struct order *order, struct record *record, uint64_t *time)
{
	struct run *first;

	if (order->returned_block)
		block_put(order->returned_block);
	order->returned_block = NULL;
	while (must_read(order))
		read_slowest(order);
	if (!order->nr_runs)
		return false;
	first = order->heap;
	*record = record_at(first->at, first->block);
	*time = first->time;
	first->at += record->header.size;
	order->bytes_queued -= record->header.size;
	if (first->at < first->end) {
		struct record next = record_at(first->at, first->block);

		__builtin_prefetch(first->at + PREFETCH_BYTES);
		first->time = attrs_stamp(&order->header->attrs, &next).time;
	} else {
		order->returned_block = first->block;
		order->bytes_queued -= sizeof(*first);
		*first = order->heap[--order->nr_runs];
	}
	heap_sift_down(order);
	return true;
}

void order_count_rest(struct order *order)
{
	order->progress->done += order->bytes_uncounted;
	order->bytes_uncounted = 0;
	progress_show(order->progress);
}

/* In a directory, a CPU that has no record yet could belong to any file. */
uint64_t order_cpu_end(const struct order *order, size_t cpu)
{
	const struct order_cpu *seen = &order->cpus[cpu];
	const struct order_file *file = seen->file ?: order->files;
	bool is_truncated = file->ended && (file->stream.ends_early || order->header->unfinished);

	if (!is_truncated || (!seen->file && order->nr_files > 1))
		return UINT64_MAX;
	return MAX(seen->newest, file->nr_chunks ? 0 : file->flush_ns);
}

void order_release(struct order *order)
{
	block_put(order->returned_block);
	for (size_t i = 0; i < order->nr_runs; i++)
		block_put(order->heap[i].block);
	array_for_each(file, order->files, order->nr_files) {
		stream_close(&file->stream);
		close(file->stream.fd);
		free(file->flush_times);
	}
	free(order->heap);
	free(order->files);
}
