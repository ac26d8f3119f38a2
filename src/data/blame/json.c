#include "data/blame/blame.h"
#include "model/group.h"
#include "model/section.h"
#include "json/row.h"
#include "json/window.h"

#include <inttypes.h>

const char *const blame_json_keys[] = { "min_ns",      "throttling_measured",
					"victims_cut", "victims",
					"blame",       NULL };

static struct json_object *encode_task(const struct row *task)
{
	struct json_object *object = json_new_object();

	json_put_task(object, &task->task, task->name, "start_ns");
	json_put_text(object, "host", task->host);
	return object;
}

static void put_delay(struct json_object *object, const struct row *row)
{
	const struct stats *stats = row->latency;

	json_put_number(object, "delay_ns", stats->total_ns);
	json_put_number(object, "waits", stats->count);
	if (stats->max_ns)
		json_put_number(object, "max_ns", stats->max_ns);
	if (row->waiting_ns)
		json_put_number(object, "waiting_ns", row->waiting_ns);
}

static struct json_object *encode_victim(const struct victim *victim, size_t max_rows)
{
	struct json_object *object = encode_task(&victim->row);
	uint64_t cut_ns = 0;

	json_put_flag(object, "exited", victim->row.exited);
	put_delay(object, &victim->row);
	if (victim->row.waiting_ns)
		json_put_id(object, "waiting_cpu", victim->waiting_cpu);
	if (victim->worst_cpu != NO_ID) {
		json_put_number(object, "max_start_ns", victim->row.latency->max_start_ns);
		json_put_number(object, "max_cpu", victim->worst_cpu);
	}
	for (size_t i = max_rows; i < victim->nr_culprits; i++)
		cut_ns += victim->culprits[i].latency->total_ns;
	if (cut_ns)
		json_put_number(object, "cut_ns", cut_ns);
	return object;
}

static struct json_object *encode_culprit(const struct row *task, const struct row *culprit)
{
	struct json_object *object = json_new_object();

	json_put(object, "victim", encode_task(task));
	json_put_culprit_keys(object, culprit);
	json_put_flag(object, "exited", culprit->exited);
	put_delay(object, culprit);
	json_put_number(object, "in_worst_ns", culprit->in_worst_ns);
	return object;
}

void blame_write_json(FILE *out, const struct snapshot *snapshot, size_t max_rows)
{
	const struct blame *blame = snapshot->blame;
	size_t victims = blame ? MIN(blame->nr_victims, max_rows) : 0, written = 0;

	if (!blame)
		return;
	fprintf(out, ",\"min_ns\":%" PRIu64 ",\"throttling_measured\":%s", blame->min_ns,
		blame->throttling_measured ? "true" : "false");
	if (victims < blame->nr_victims)
		fprintf(out, ",\"victims_cut\":%zu", blame->nr_victims - victims);
	fputs(",\"victims\":[", out);
	for (size_t i = 0; i < victims; i++)
		json_write_element(out, i, encode_victim(&blame->victims[i], max_rows));
	fputs("],\"blame\":[", out);
	for (size_t i = 0; i < victims; i++) {
		const struct victim *victim = &blame->victims[i];

		for (size_t c = 0; c < MIN(victim->nr_culprits, max_rows); c++)
			json_write_element(out, written++,
					   encode_culprit(&victim->row, &victim->culprits[c]));
	}
	fputc(']', out);
}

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
		else if (!decode_delay(scan, key, &task) && !json_get_row_key(scan, key, &task))
			scan_skip(scan);
	}
	json_finish_row(&task);
	group_restore_task(&task, snapshot->by);
	blame_add_victim(snapshot->blame, &task, worst_cpu)->waiting_cpu = waiting_cpu;
	if (cut_ns)
		add_cut_culprits(snapshot, cut_ns);
}

static struct victim *find_victim(struct scan *scan, struct snapshot *snapshot)
{
	struct row task = json_get_row(scan, CLASS_TASK);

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
		else if (!decode_delay(scan, key, &culprit) &&
			 !json_get_row_key(scan, key, &culprit))
			scan_skip(scan);
	}
	json_finish_row(&culprit);
	group_restore_task(&culprit, snapshot->by);
	if (victim) {
		blame_add_culprit_of(snapshot->blame, victim, &culprit);
	} else {
		scan_fail(scan, "a row of blame names none of the victims");
		row_release(&culprit);
	}
}

/* Culprits name their victims, and both depend on the window's `by`, so they are read last. */
void blame_read_json(struct json_reader *reader, const struct word *key)
{
	if (word_is(*key, "victims_cut"))
		reader->snapshot->lost[LOSS_CUT_ROWS] += scan_number(reader->scan);
	else
		json_defer(reader, *key);
}

static void get_min(struct json_reader *reader)
{
	reader->snapshot->blame->min_ns = scan_number(reader->scan);
}

static void get_throttling(struct json_reader *reader)
{
	reader->snapshot->blame->throttling_measured = scan_bool(reader->scan);
}

static void get_victims(struct json_reader *reader)
{
	scan_elements(reader->scan)
		decode_victim(reader->scan, reader->snapshot);
	blame_coalesce(reader->snapshot->blame);
}

static void get_culprits(struct json_reader *reader)
{
	scan_elements(reader->scan)
		decode_culprit(reader->scan, reader->snapshot);
}

void blame_finish_json(struct json_reader *reader)
{
	if (!(reader->wanted & SECTION(BLAME)))
		return;
	reader->snapshot->blame = blame_like(&(struct blame){ 0 });
	json_get_deferred(reader, "min_ns", get_min);
	json_get_deferred(reader, "throttling_measured", get_throttling);
	json_get_deferred(reader, "victims", get_victims);
	if (!json_get_deferred(reader, "blame", get_culprits))
		blame_section.release(reader->snapshot);
}
