#include "data/cpus/cpus.h"
#include "model/section.h"
#include "json/window.h"

#define MAX_CPUS 65536

const char *const cpus_json_keys[] = { "cpus", NULL };

static const char *const part_keys[CPU_PARTS] = { "task_ns", "softirq_ns", "irq_ns", "idle_ns" };

static struct json_object *encode_cpu(const struct cpu_time *time, const struct measured *measured)
{
	struct json_object *cpu = json_new_object();

	json_put_number(cpu, "cpu", time->cpu);
	for (enum cpu_part part = 0; part < CPU_PARTS; part++) {
		if (measured_has_part(measured, part))
			json_put_number(cpu, part_keys[part], time->parts[part]);
	}
	if (measured->steal)
		json_put_number(cpu, "steal_ns", time->steal_ns);
	if (measured->stolen)
		json_put_number(cpu, "stolen_ns", time->stolen_ns);
	if (time->filtered_work_ns)
		json_put_number(cpu, "filtered_work_ns", time->filtered_work_ns);
	json_put_text(cpu, "host", time->host);
	if (time->host)
		json_put_number(cpu, "length_ns", time->length_ns);
	return cpu;
}

struct json_object *cpus_encode(const struct snapshot *snapshot)
{
	struct json_object *list = json_new_array();

	for_each_cpu_time(cpu, snapshot)
		json_object_array_add(list, encode_cpu(cpu, &snapshot->measured));
	return list;
}

void cpus_write_json(FILE *out, const struct snapshot *snapshot, size_t max_rows)
{
	fputs(",\"cpus\":", out);
	json_write_element(out, 0, cpus_encode(snapshot));
}

static void decode_cpu(struct scan *scan, struct snapshot *snapshot)
{
	struct cpu_time time = { 0 }, *place;

	scan_members(scan, key) {
		size_t part = json_word_index(key, part_keys, CPU_PARTS);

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
	if (snapshot_cpus(snapshot)->count == MAX_CPUS)
		scan_fail(scan, "it has too many CPUs");
	place = snapshot_cpu(snapshot, time.host, time.cpu);
	time.host = place->host;
	*place = time;
	snapshot->several_hosts |= time.host != NULL;
}

void cpus_read_json(struct json_reader *reader, const struct word *key)
{
	scan_elements(reader->scan)
		decode_cpu(reader->scan, reader->snapshot);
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
