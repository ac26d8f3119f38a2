#include "data/blame/blame.h"
#include "model/section.h"
#include "json/row.h"
#include "json/window.h"

#include <inttypes.h>

const char *const blame_json_keys[] = { "min_ns",      "throttling_measured",
					"victims_cut", "victims",
					"blame",       NULL };

/* A victim or a culprit, as JSON has it. */
struct entry {
	struct row row;
	struct stats waits;
	int worst_cpu; /* these three are a victim's */
	int waiting_cpu;
	uint64_t cut_ns;   /* the delay of the culprits that -E left out */
	struct row victim; /* a culprit's */
};

enum {
	IS_WAITING = ROW_OWN,
	HAS_WORST = ROW_OWN << 1,
	IS_CULPRIT = ROW_OWN << 2,
	IS_THREAD = ROW_OWN << 3,
};

static void get_victim_keys(struct scan *scan, void *row)
{
	json_get_fields(scan, row, json_row_keys);
}

static const struct json_field fields[] = {
	FIELD("delay_ns", entry, waits.total_ns, 0),
	FIELD("waits", entry, waits.count, 0),
	FIELD("max_ns", entry, waits.max_ns, IF_SET),
	FIELD("waiting_ns", entry, row.waiting_ns, IF_SET),
	FIELD("waiting_cpu", entry, waiting_cpu, IS_WAITING),
	FIELD("max_start_ns", entry, waits.max_start_ns, HAS_WORST),
	FIELD("max_cpu", entry, worst_cpu, HAS_WORST),
	FIELD("affinity", entry, row.affinity, IS_THREAD),
	FIELD("cut_ns", entry, cut_ns, IF_SET),
	FIELD("in_worst_ns", entry, row.in_worst_ns, IS_CULPRIT),
	CUSTOM_FIELD("victim", entry, victim, get_victim_keys),
	INCLUDED_FIELDS(entry, row, json_row_keys),
};

static struct json_object *encode_task(const struct row *task)
{
	struct json_object *object = json_new_object();

	json_put_row_keys(object, task, ROW_TASK);
	json_put_text(object, "host", task->host);
	return object;
}

static struct json_object *encode_victim(const struct victim *victim, size_t max_rows)
{
	struct entry entry = { victim->row, *victim->row.latency, victim->worst_cpu,
			       .waiting_cpu = victim->waiting_cpu };
	struct json_object *object = encode_task(&victim->row);

	for (size_t i = max_rows; i < victim->nr_culprits; i++)
		entry.cut_ns += victim->culprits[i].latency->total_ns;
	json_put_row_keys(object, &victim->row, ROW_EXITED);
	json_put_fields(object, &entry, fields,
			(victim->row.waiting_ns ? IS_WAITING : 0) |
				(victim->row.task.id.tid != NO_ID ? IS_THREAD : 0) |
				(victim->worst_cpu != NO_ID ? HAS_WORST : 0));
	return object;
}

static struct json_object *encode_culprit(const struct row *task, const struct row *culprit)
{
	struct json_object *object = json_new_object();

	json_put(object, "victim", encode_task(task));
	json_put_culprit_keys(object, culprit);
	json_put_row_keys(object, culprit, ROW_EXITED);
	json_put_fields(object, &(struct entry){ *culprit, .waits = *culprit->latency }, fields,
			IS_CULPRIT);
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
	array_for_each(victim, blame->victims, victims) {
		array_for_each(culprit, victim->culprits, MIN(victim->nr_culprits, max_rows))
			json_write_element(out, written++, encode_culprit(&victim->row, culprit));
	}
	fputc(']', out);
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

static struct entry get_entry(struct json_reader *reader, enum row_class class)
{
	struct entry entry = { row_blank(class), .worst_cpu = NO_ID, .waiting_cpu = NO_ID,
			       .victim = row_blank(CLASS_TASK) };

	json_get_fields(reader->scan, &entry, fields);
	json_finish_row(&entry.row, reader->snapshot->by);
	json_finish_row(&entry.victim, reader->snapshot->by);
	entry.row.latency = mem_dup(&entry.waits, sizeof(entry.waits));
	return entry;
}

static void get_victims(struct json_reader *reader)
{
	struct blame *blame = reader->snapshot->blame;

	scan_elements(reader->scan) {
		struct entry entry = get_entry(reader, CLASS_TASK);
		struct row rest = row_blank(CLASS_UNKNOWN);

		blame_add_victim(blame, &entry.row, entry.worst_cpu)->waiting_cpu =
			entry.waiting_cpu;
		if (!entry.cut_ns)
			continue;
		/* The culprits must still add up to the delay. */
		rest.name = ROW_OVERFLOW;
		stats_merge(&rest.latency, &(struct stats){ .total_ns = entry.cut_ns });
		blame_add_culprit(blame, &rest);
		reader->snapshot->lost[LOSS_CUT_ROWS]++;
	}
	blame_coalesce(blame);
}

static void get_culprits(struct json_reader *reader)
{
	scan_elements(reader->scan) {
		struct entry entry = get_entry(reader, CLASS_UNKNOWN);
		struct victim *victim = blame_find_victim(reader->snapshot->blame, &entry.victim);

		if (victim) {
			blame_add_culprit_of(reader->snapshot->blame, victim, &entry.row);
		} else {
			scan_fail(reader->scan, "a row of blame names none of the victims");
			row_release(&entry.row);
		}
	}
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
