/* Reads rows, tasks and frames. */
#include "json/row.h"

enum row_class json_get_class(struct scan *scan)
{
	struct word word = scan_word(scan);

	return class_named(word.text, word.length);
}

static struct bin decode_bin(struct scan *scan)
{
	uint64_t low_high_count[3] = { 0 };
	size_t length = 0;

	scan_elements(scan)
		low_high_count[length++ % 3] = scan_number(scan);
	if (length != 3)
		scan_fail(scan, "a bucket is not [LOW, HIGH, COUNT]");
	return (struct bin){ bucket_of(low_high_count[0]), low_high_count[2] };
}

static void decode_hist(struct scan *scan, struct stats *stats)
{
	struct bin bins[KW_BUCKETS];
	uint32_t count = 0;

	scan_elements(scan) {
		struct bin bin = decode_bin(scan);

		if (count && bin.bucket <= bins[count - 1].bucket)
			scan_fail(scan, "a histogram is not in rising order");
		else if (bin.count)
			bins[count++] = bin;
	}
	stats_set_bins(stats, bins, count);
}

/* With nothing counted, it gives NULL. */
static void decode_stats(struct scan *scan, struct stats **result, bool of_runs)
{
	struct stats *stats = mem_alloc(1, sizeof(*stats));
	uint64_t handled = UINT64_MAX;

	stats->self_absent = of_runs;
	scan_members(scan, key) {
		stats->self_absent &= !word_is(key, "self_ns");
		if (word_is(key, "count"))
			stats->count = scan_number(scan);
		else if (word_is(key, "total_ns"))
			stats->total_ns = scan_number(scan);
		else if (word_is(key, "self_ns"))
			stats->self_ns = scan_number(scan);
		else if (word_is(key, "asleep_ns"))
			stats->asleep_ns = scan_number(scan);
		else if (word_is(key, "handled"))
			handled = scan_number(scan);
		else if (word_is(key, "max_ns"))
			stats->max_ns = scan_number(scan);
		else if (word_is(key, "max_start_ns"))
			stats->max_start_ns = scan_number(scan);
		else if (word_is(key, "hist"))
			decode_hist(scan, stats);
		else
			scan_skip(scan);
	}
	stats->unhandled = stats->count - MIN(handled, stats->count);
	stats_free(*result);
	*result = stats->count ? stats : NULL;
	if (!*result)
		stats_free(stats);
}

static bool decode_task_key(struct scan *scan, struct word key, struct task *task)
{
	if (word_is(key, "tid"))
		task->id.tid = scan_id(scan);
	else if (word_is(key, "pid"))
		task->id.pid = scan_id(scan);
	else if (word_is(key, "process"))
		task->process = scan_text(scan);
	else if (word_is(key, "cgroup"))
		task->cgroup.path = scan_text(scan);
	else if (word_is(key, "start_ns"))
		task->id.start_ns = scan_number(scan);
	else if (word_is(key, "exec_id"))
		task->id.exec_id = scan_number(scan);
	else if (word_is(key, "process_start_ns"))
		task->id.process_start_ns = scan_number(scan);
	else if (word_is(key, "kernel_thread"))
		task->kernel_thread = scan_bool(scan);
	else
		return false;
	return true;
}

bool json_get_row_key(struct scan *scan, struct word key, struct row *row)
{
	if (word_is(key, "name") || word_is(key, "comm"))
		row->name = scan_text(scan);
	else if (word_is(key, "class"))
		row->class = json_get_class(scan);
	else if (word_is(key, "cpu"))
		row->cpu = scan_id(scan);
	else if (word_is(key, "id"))
		row->id = scan_id(scan);
	else if (word_is(key, "twin"))
		row->twin = scan_id(scan);
	else if (word_is(key, "host"))
		row->host = scan_text(scan);
	else if (word_is(key, "queue"))
		row->queue = scan_text(scan);
	else if (word_is(key, "queuer"))
		row->queuer = scan_text(scan);
	else if (word_is(key, "queuer_class"))
		row->queuer_class = json_get_class(scan);
	else if (word_is(key, "exited"))
		row->exited = scan_bool(scan);
	else
		return decode_task_key(scan, key, &row->task);
	return true;
}

void json_finish_row(struct row *row)
{
	row->overflow = row->name && row->task.id.pid == NO_ID && !row->task.id.start_ns &&
			strcmp(row->name, ROW_OVERFLOW) == 0;
}

struct row json_get_row(struct scan *scan, enum row_class class)
{
	struct row row = row_blank(class);
	bool has_cpu_ns = false;

	scan_members(scan, key) {
		has_cpu_ns |= word_is(key, "cpu_ns");
		if (word_is(key, "runtime"))
			decode_stats(scan, &row.runtime, true);
		else if (word_is(key, "latency"))
			decode_stats(scan, &row.latency, false);
		else if (word_is(key, "cpu_ns"))
			row.cpu_ns = scan_number(scan);
		else if (word_is(key, "runtime_ns"))
			row.runtime_ns = scan_number(scan);
		else if (word_is(key, "stolen_ns"))
			row.stolen_ns = scan_number(scan);
		else if (word_is(key, "slices"))
			row.slices = scan_number(scan);
		else if (word_is(key, "waiting_ns"))
			row.waiting_ns = scan_number(scan);
		else if (!json_get_row_key(scan, key, &row))
			scan_skip(scan);
	}
	if (!has_cpu_ns)
		row.cpu_ns = row.runtime ? row.runtime->self_ns : row.runtime_ns;
	json_finish_row(&row);
	return row;
}

struct frame json_get_frame(struct scan *scan)
{
	struct frame frame = { .name = ROW_UNKNOWN };

	scan_members(scan, key) {
		if (word_is(key, "name"))
			frame.name = scan_text(scan);
		else if (word_is(key, "object"))
			frame.object = scan_text(scan);
		else if (word_is(key, "build_id"))
			frame.build_id = scan_text(scan);
		else if (word_is(key, "offset"))
			frame.offset = strtoull(scan_text(scan), NULL, 16);
		else if (word_is(key, "srcline"))
			frame.srcline = scan_text(scan);
		else if (word_is(key, "kernel"))
			frame.kind = scan_bool(scan) ? FRAME_KERNEL : FRAME_NATIVE;
		else
			scan_skip(scan);
	}
	return frame;
}

void json_count_overflow(struct snapshot *snapshot, const struct rows *rows)
{
	uint64_t *lost = snapshot->lost;

	for_each_row(row, rows) {
		if (row->overflow && !lost[LOSS_TASK_TABLE] && !lost[LOSS_WORK_TABLE])
			lost[LOSS_FOLDED_ROWS] = MAX(lost[LOSS_FOLDED_ROWS], 1);
	}
}
