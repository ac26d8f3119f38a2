/* A window's victims, and the culprits that name them. */
#include "model/group.h"
#include "util/mem.h"
#include "json/decode_parts.h"

static bool decode_delay(struct scan *scan, struct word key, struct row *row)
{
	struct stats *stats = row->latency;

	if (word_is(key, "delay_ns"))
		stats->total_ns = scan_number(scan);
	else if (word_is(key, "waits"))
		stats->count = scan_number(scan);
	else if (word_is(key, "max_ns"))
		stats->max_ns = scan_number(scan);
	else if (word_is(key, "max_start_ns"))
		stats->max_start_ns = scan_number(scan);
	else if (word_is(key, "waiting_ns"))
		row->waiting_ns = scan_number(scan);
	else
		return false;
	return true;
}

static struct row blamed_row(enum row_class class)
{
	struct row row = row_blank(class);

	row.latency = mem_alloc(1, sizeof(*row.latency));
	return row;
}

/* So that the culprits still add up to the delay. */
static void add_cut_culprits(struct snapshot *snapshot, uint64_t cut_ns)
{
	struct row rest = blamed_row(CLASS_UNKNOWN);

	rest.name = ROW_OVERFLOW;
	rest.latency->total_ns = cut_ns;
	blame_add_culprit(snapshot->blame, &rest);
	snapshot->lost[LOSS_CUT_ROWS]++;
}

static void decode_victim(struct scan *scan, struct snapshot *snapshot)
{
	struct row task = blamed_row(CLASS_TASK);
	int worst_cpu = NO_ID, waiting_cpu = NO_ID;
	uint64_t cut_ns = 0;

	scan_members(scan, key) {
		if (word_is(key, "max_cpu"))
			worst_cpu = scan_id(scan);
		else if (word_is(key, "waiting_cpu"))
			waiting_cpu = scan_id(scan);
		else if (word_is(key, "cut_ns"))
			cut_ns = scan_number(scan);
		else if (!decode_delay(scan, key, &task) && !decode_row_key(scan, key, &task))
			scan_skip(scan);
	}
	decode_row_finish(&task);
	group_restore_task(&task, snapshot->by);
	blame_add_victim(snapshot->blame, &task, worst_cpu)->waiting_cpu = waiting_cpu;
	if (cut_ns)
		add_cut_culprits(snapshot, cut_ns);
}

static struct victim *find_victim(struct scan *scan, struct snapshot *snapshot)
{
	struct row task = decode_row(scan, CLASS_TASK);

	row_release(&task);
	group_restore_task(&task, snapshot->by);
	return blame_find_victim(snapshot->blame, &task);
}

static void decode_culprit(struct scan *scan, struct snapshot *snapshot)
{
	struct row culprit = blamed_row(CLASS_UNKNOWN);
	struct victim *victim = NULL;

	scan_members(scan, key) {
		if (word_is(key, "victim"))
			victim = find_victim(scan, snapshot);
		else if (word_is(key, "in_worst_ns"))
			culprit.in_worst_ns = scan_number(scan);
		else if (!decode_delay(scan, key, &culprit) && !decode_row_key(scan, key, &culprit))
			scan_skip(scan);
	}
	decode_row_finish(&culprit);
	group_restore_task(&culprit, snapshot->by);
	if (victim) {
		blame_add_culprit_of(snapshot->blame, victim, &culprit);
	} else {
		scan_fail(scan, "a row of blame names none of the victims");
		row_release(&culprit);
	}
}

void decode_pass_on_problem(struct scan *scan, const struct scan *part)
{
	if (part->problem && !scan->problem)
		*scan = *part;
}

void decode_blame(struct scan *scan, struct scan victims, struct scan culprits,
		  struct snapshot *snapshot)
{
	if (victims.at) {
		scan_elements(&victims)
			decode_victim(&victims, snapshot);
	}
	blame_coalesce(snapshot->blame);
	scan_elements(&culprits)
		decode_culprit(&culprits, snapshot);
	decode_pass_on_problem(scan, &victims);
	decode_pass_on_problem(scan, &culprits);
}
