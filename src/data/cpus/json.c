#include "data/cpus/cpus.h"
#include "model/section.h"
#include "json/window.h"

#define MAX_CPUS 65536

const char *const cpus_json_keys[] = { "cpus", NULL };

/* The conditions. Below them is a bit for each part that was measured. */
enum {
	HAS_STEAL = 1 << CPU_PARTS,
	HAS_STOLEN = HAS_STEAL << 1,
	HAS_HOST = HAS_STEAL << 2,
};

static const struct json_field fields[] = {
	FIELD("cpu", cpu_time, cpu, 0),
	FIELD("task_ns", cpu_time, parts[PART_TASK], 1 << PART_TASK),
	FIELD("softirq_ns", cpu_time, parts[PART_SOFTIRQ], 1 << PART_SOFTIRQ),
	FIELD("irq_ns", cpu_time, parts[PART_IRQ], 1 << PART_IRQ),
	FIELD("idle_ns", cpu_time, parts[PART_IDLE], 1 << PART_IDLE),
	FIELD("steal_ns", cpu_time, steal_ns, HAS_STEAL),
	FIELD("stolen_ns", cpu_time, stolen_ns, HAS_STOLEN),
	FIELD("filtered_work_ns", cpu_time, filtered_work_ns, IF_SET),
	FIELD("host", cpu_time, host, 0),
	FIELD("length_ns", cpu_time, length_ns, HAS_HOST),
	{},
};

struct json_object *cpus_encode(const struct snapshot *snapshot)
{
	const struct measured *measured = &snapshot->measured;
	unsigned int has = (measured->steal ? HAS_STEAL : 0) | (measured->stolen ? HAS_STOLEN : 0);
	struct json_object *list = json_new_array();

	for (enum cpu_part part = 0; part < CPU_PARTS; part++)
		has |= measured_has_part(measured, part) << part;
	for_each_cpu_time(cpu, snapshot)
		json_put_fields(json_add_object(list), cpu, fields,
				has | (cpu->host ? HAS_HOST : 0));
	return list;
}

void cpus_write_json(FILE *out, const struct snapshot *snapshot, size_t max_rows)
{
	fputs(",\"cpus\":", out);
	json_write_element(out, 0, cpus_encode(snapshot));
}

void cpus_read_json(struct json_reader *reader, const struct word *key)
{
	struct snapshot *snapshot = reader->snapshot;

	scan_elements(reader->scan) {
		struct cpu_time time = { 0 }, *place;
		unsigned int had = json_get_fields(reader->scan, &time, fields);

		snapshot->measured.steal |= (had & HAS_STEAL) != 0;
		snapshot->measured.stolen |= (had & HAS_STOLEN) != 0;
		snapshot->several_hosts |= time.host != NULL;
		if (snapshot_cpus(snapshot)->count == MAX_CPUS)
			scan_fail(reader->scan, "it has too many CPUs");
		place = snapshot_cpu(snapshot, time.host, time.cpu);
		time.host = place->host;
		*place = time;
	}
}

/* Without switches, task time is not written, since it includes idle time. */
void cpus_finish_json(struct json_reader *reader)
{
	const struct snapshot *snapshot = reader->snapshot;

	if (!measured_is_missing(&snapshot->measured, MISSING_SWITCHES))
		return;
	for_each_cpu_time(cpu, snapshot)
		cpu->parts[PART_TASK] = snapshot_cpu_length(snapshot, cpu) -
					cpu->parts[PART_SOFTIRQ] - cpu->parts[PART_IRQ];
}
