/* A window's own members. */
#include "model/group.h"
#include "util/mem.h"
#include "json/decode_parts.h"
#include "json/encode.h"

#define MAX_CPUS 65536

/* What is only of use once every member has been read. */
struct pending {
	struct scan victims;
	struct scan culprits;
	struct scan steps;
	struct blame blame;
	uint64_t length_ns;
	bool has_measured;
};

static unsigned int decode_classes(struct scan *scan)
{
	unsigned int classes = 0;

	scan_elements(scan)
		classes |= CLASS_BIT(decode_class(scan));
	return classes & CLASSES_ALL;
}

unsigned int decode_bits(struct scan *scan, const char *const *names)
{
	unsigned int bits = 0;

	scan_elements(scan) {
		struct word word = scan_word(scan);

		for (unsigned int i = 0; names[i]; i++)
			bits |= word_is(word, names[i]) << i;
	}
	return bits;
}

struct measured decode_measured(struct scan *scan)
{
	struct measured measured = { 0 };

	scan_members(scan, key) {
		if (word_is(key, "runtime"))
			measured.runtime = decode_classes(scan);
		else if (word_is(key, "latency"))
			measured.latency = decode_classes(scan);
		else if (word_is(key, "events"))
			measured.events = decode_classes(scan);
		else if (word_is(key, "events_min_ns"))
			measured.events_min_ns = scan_number(scan);
		else if (word_is(key, "cgroups"))
			measured.cgroups = scan_bool(scan);
		else if (word_is(key, "queuers"))
			measured.queuers = scan_bool(scan);
		else if (word_is(key, "lacks"))
			measured.missing = decode_bits(scan, missing_input_keys);
		else
			scan_skip(scan);
	}
	return measured;
}

/* Returns `count` if it is none of them. */
static size_t index_of(struct word word, const char *const *names, size_t count)
{
	size_t index = 0;

	while (index < count && !word_is(word, names[index]))
		index++;
	return index;
}

static void decode_cpu(struct scan *scan, struct snapshot *snapshot)
{
	struct cpu_time time = { 0 }, *place;

	scan_members(scan, key) {
		size_t part = index_of(key, json_part_keys, CPU_PARTS);

		snapshot->measured.steal |= word_is(key, "steal_ns");
		snapshot->measured.stolen |= word_is(key, "stolen_ns");
		if (part < CPU_PARTS)
			time.parts[part] = scan_number(scan);
		else if (word_is(key, "cpu"))
			time.cpu = scan_id(scan);
		else if (word_is(key, "steal_ns"))
			time.steal_ns = scan_number(scan);
		else if (word_is(key, "stolen_ns"))
			time.stolen_ns = scan_number(scan);
		else if (word_is(key, "filtered_work_ns"))
			time.filtered_work_ns = scan_number(scan);
		else if (word_is(key, "host"))
			time.host = scan_text(scan);
		else if (word_is(key, "length_ns"))
			time.length_ns = scan_number(scan);
		else
			scan_skip(scan);
	}
	if (snapshot->nr_cpus == MAX_CPUS)
		scan_fail(scan, "it has too many CPUs");
	place = snapshot_cpu(snapshot, time.host, time.cpu);
	time.host = place->host;
	*place = time;
}

/* A cause that a later version added is still a loss. */
static void decode_losses(struct scan *scan, uint64_t amounts[LOSSES])
{
	scan_members(scan, key) {
		uint64_t count = scan_number(scan);
		enum loss loss = 0;

		while (count && loss < LOSS_OTHER && !word_is(key, loss_kind(loss)->key))
			loss++;
		amounts[loss] += count;
	}
}

unsigned int decode_dimensions(struct scan *scan, enum dimension_use use)
{
	struct dimension_list list = dimension_list(use);
	unsigned int positions = decode_bits(scan, list.words), set = 0;

	for (size_t i = 0; i < list.count; i++)
		set |= (positions >> i & 1) << list.at[i];
	return set;
}

static void decode_filter(struct scan *scan, struct snapshot *snapshot)
{
	struct dimension_list keys = dimension_list(USE_FILTER);

	scan_members(scan, key) {
		size_t at = index_of(key, keys.words, keys.count);

		if (at < keys.count)
			snapshot->filtered[keys.at[at]] =
				names_add(&snapshot->names, scan_text(scan));
		else
			scan_skip(scan);
	}
}

static void decode_cut(struct scan *scan, struct snapshot *snapshot)
{
	scan_members(scan, key) {
		if (word_is(key, "rows"))
			snapshot->lost[LOSS_CUT_ROWS] += scan_number(scan);
		else
			scan_skip(scan);
	}
}

static void decode_rows(struct scan *scan, struct snapshot *snapshot, enum row_class class)
{
	scan_elements(scan) {
		struct row row = decode_row(scan, class);

		if (row.class > CLASS_TASK)
			scan_fail(scan, "a row has a class that only blame has");
		snapshot_add_row(snapshot, &row);
	}
}

static bool decode_content(struct scan *scan, struct word key, struct snapshot *snapshot)
{
	if (word_is(key, "work") || word_is(key, "tasks")) {
		decode_rows(scan, snapshot, word_is(key, "work") ? CLASS_NONE : CLASS_TASK);
	} else if (word_is(key, "cpus")) {
		scan_elements(scan)
			decode_cpu(scan, snapshot);
	} else if (word_is(key, "lost")) {
		decode_losses(scan, snapshot->lost);
	} else if (word_is(key, "lost_ns")) {
		decode_losses(scan, snapshot->lost_ns);
	} else if (word_is(key, "lost_files")) {
		scan_elements(scan)
			snapshot_name_lost_file(snapshot, scan_text(scan));
	} else if (word_is(key, "filter")) {
		decode_filter(scan, snapshot);
	} else if (word_is(key, "by")) {
		snapshot->by = decode_dimensions(scan, USE_BY);
	} else if (word_is(key, "cut")) {
		decode_cut(scan, snapshot);
	} else {
		return false;
	}
	return true;
}

static bool decode_head(struct scan *scan, struct word key, struct snapshot *snapshot,
			struct pending *pending)
{
	if (word_is(key, "host")) {
		snapshot->host = names_add(&snapshot->names, scan_text(scan));
	} else if (word_is(key, "boot")) {
		snapshot->boot = names_add(&snapshot->names, scan_text(scan));
	} else if (word_is(key, "time")) {
		snapshot->wall_ns += decode_date(scan);
	} else if (word_is(key, "time_rest_ns")) {
		snapshot->wall_ns += scan_number(scan);
	} else if (word_is(key, "start_ns")) {
		snapshot->start_ns = scan_number(scan);
	} else if (word_is(key, "end_ns")) {
		snapshot->end_ns = scan_number(scan);
	} else if (word_is(key, "clock_steps")) {
		pending->steps = *scan;
		scan_skip(scan);
	} else if (word_is(key, "length_ns")) {
		pending->length_ns = scan_number(scan);
	} else if (word_is(key, "measured")) {
		struct measured measured = decode_measured(scan);

		measured_add(&snapshot->measured, &measured);
		pending->has_measured = true;
	} else {
		return false;
	}
	return true;
}

/* Culprits name their victims, so those are read first, wherever they stand. */
static void note_blame(struct scan *scan, struct word key, struct snapshot *snapshot,
		       struct pending *pending)
{
	if (word_is(key, "victims"))
		pending->victims = *scan;
	else if (word_is(key, "blame"))
		pending->culprits = *scan;
	if (word_is(key, "min_ns"))
		pending->blame.min_ns = scan_number(scan);
	else if (word_is(key, "throttling_measured"))
		pending->blame.throttling_measured = scan_bool(scan);
	else if (word_is(key, "victims_cut"))
		snapshot->lost[LOSS_CUT_ROWS] += scan_number(scan);
	else
		scan_skip(scan);
}

static void settle_row(struct row *row, struct snapshot *snapshot, bool has_measured)
{
	unsigned int classes = row->class ? CLASS_BIT(row->class) : CLASSES_WORK;

	row->whole_life = row->exited && row->task.id.start_ns >= snapshot->start_ns;
	group_restore_task(row, snapshot->by);
	/* Version 0.1.0 did not count what it folded. */
	if (row->overflow && !snapshot->lost[LOSS_TASK_TABLE] && !snapshot->lost[LOSS_WORK_TABLE])
		snapshot->lost[LOSS_FOLDED_ROWS] = MAX(snapshot->lost[LOSS_FOLDED_ROWS], 1);
	if (!has_measured) {
		snapshot->measured.runtime |= row->runtime || row->runtime_ns ? classes : 0;
		snapshot->measured.latency |= row->latency ? classes : 0;
	}
}

static void give_rest_to_tasks(struct snapshot *snapshot)
{
	for (struct cpu_time *cpu = snapshot->cpus; cpu < snapshot->cpus + snapshot->nr_cpus; cpu++)
		cpu->parts[PART_TASK] = snapshot_cpu_length(snapshot, cpu) -
					cpu->parts[PART_SOFTIRQ] - cpu->parts[PART_IRQ];
}

static struct instant decode_step(struct scan *scan)
{
	struct instant step = { 0 };

	scan_members(scan, key) {
		if (word_is(key, "start_ns"))
			step.monotonic_ns = scan_number(scan);
		else if (word_is(key, "time"))
			step.wall_ns += decode_date(scan);
		else if (word_is(key, "time_rest_ns"))
			step.wall_ns += scan_number(scan);
		else
			scan_skip(scan);
	}
	return step;
}

static void decode_steps(struct scan *scan, struct scan steps, struct snapshot *snapshot)
{
	scan_elements(&steps)
		snapshot_set_clock(snapshot, decode_step(&steps));
	decode_pass_on_problem(scan, &steps);
}

static void settle(struct scan *scan, struct snapshot *snapshot, const struct pending *pending)
{
	if (!snapshot->host || snapshot->end_ns <= snapshot->start_ns)
		scan_fail(scan, "a window lacks its host, or ends before it starts");
	snapshot->wall_ns = snapshot->wall_ns ?: snapshot->start_ns;
	if (pending->steps.at)
		decode_steps(scan, pending->steps, snapshot);
	if (pending->length_ns)
		snapshot->gaps_ns = (int64_t)(snapshot_length(snapshot) - pending->length_ns);
	if (measured_is_missing(&snapshot->measured, MISSING_SWITCHES))
		give_rest_to_tasks(snapshot);
	for (size_t i = 0; i < snapshot->nr_rows; i++)
		settle_row(&snapshot->rows[i], snapshot, pending->has_measured);
}

struct snapshot *decode_window(struct scan *scan, const struct query *query)
{
	struct snapshot *snapshot = snapshot_new();
	struct pending pending = { 0 };

	scan_members(scan, key) {
		if (word_is(key, "profile") && (query->sections & SECTION(PROFILE)) &&
		    !snapshot->profile)
			snapshot->profile = decode_profile(scan);
		else if (!decode_head(scan, key, snapshot, &pending) &&
			 !decode_content(scan, key, snapshot))
			note_blame(scan, key, snapshot, &pending);
	}
	settle(scan, snapshot, &pending);
	if (pending.culprits.at && (query->sections & SECTION(BLAME)) && !scan->problem) {
		snapshot->blame = blame_like(&pending.blame);
		decode_blame(scan, pending.victims, pending.culprits, snapshot);
	}
	return snapshot;
}
