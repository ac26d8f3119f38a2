#include "json/encode.h"

#include "model/group.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "json/encode_blame.h"
#include "json/encode_profile.h"
#include "json/put.h"

#include <inttypes.h>
#include <json-c/printbuf.h>

const char *const json_part_keys[CPU_PARTS] = { "task_ns", "softirq_ns", "irq_ns", "idle_ns" };

struct json_object *json_new_line(const char *type)
{
	struct json_object *line = mem_check(json_object_new_object());

	json_put_number(line, "schema", JSON_SCHEMA);
	json_put_text(line, "type", type);
	return line;
}

static int print_hist(struct json_object *hist, struct printbuf *text, int level, int flags)
{
	const struct stats *stats = json_object_get_userdata(hist);

	for (const struct bin *bin = stats->bins; bin < stats->bins + stats->nr_bins; bin++)
		sprintbuf(text, "%c[%llu,%" PRIu64 ",%" PRIu64 "]", bin == stats->bins ? '[' : ',',
			  bucket_low(bin->bucket), stats_bin_high(stats, bin),
			  (uint64_t)bin->count);
	return printbuf_strappend(text, "]");
}

/* Histograms are most of a window, and would take four objects a bucket. It must not be empty. */
static struct json_object *encode_hist(const struct stats *stats)
{
	struct json_object *hist = mem_check(json_object_new_array_ext(1));

	json_object_set_serializer(hist, print_hist, (void *)stats, NULL);
	return hist;
}

/* `run_of` is the row if these are runtimes, and NULL if they are latencies. */
static struct json_object *encode_stats(const struct stats *stats, const struct row *run_of)
{
	struct json_object *object = mem_check(json_object_new_object());
	bool has_self = run_of && !stats->self_absent;

	json_put_number(object, "count", stats->count);
	json_put_number(object, "total_ns", stats->total_ns);
	if (has_self)
		json_put_number(object, "self_ns", stats->self_ns);
	if (has_self && (run_of->class == CLASS_WORKQUEUE || stats->asleep_ns))
		json_put_number(object, "asleep_ns", stats->asleep_ns);
	if (run_of && run_of->class == CLASS_IRQ)
		json_put_number(object, "handled", stats->count - stats->unhandled);
	if (stats->count && (stats->max_ns || !stats->total_ns)) {
		json_put_number(object, "max_ns", stats->max_ns);
		json_put_number(object, "max_start_ns", stats->max_start_ns);
	}
	if (stats_hist_is_whole(stats)) {
		json_put_number(object, "p50_ns", stats_percentile(stats, 500));
		json_put_number(object, "p90_ns", stats_percentile(stats, 900));
		json_put_number(object, "p99_ns", stats_percentile(stats, 990));
		json_put_number(object, "p999_ns", stats_percentile(stats, 999));
		json_put(object, "hist", encode_hist(stats));
	}
	return object;
}

void json_put_work_keys(struct json_object *object, const struct row *row)
{
	json_put_text(object, "class", class_name(row->class));
	json_put_text(object, "name", row->name);
	json_put_id(object, "id", row->id);
	json_put_id(object, "twin", row->twin ?: NO_ID);
	json_put_text(object, "queue", row->queue);
	json_put_text(object, "queuer", row->queuer);
	json_put_text(object, "queuer_class", class_name(row->queuer_class));
}

static void put_work(struct json_object *object, const struct row *row, bool runtime)
{
	static const struct stats none_finished;

	json_put_work_keys(object, row);
	if (runtime && row_has_self(row))
		json_put_number(object, "cpu_ns", row->cpu_ns);
	if (runtime)
		json_put(object, "runtime", encode_stats(row->runtime ?: &none_finished, row));
}

void json_put_task_keys(struct json_object *object, const struct row *row, const char *start_key)
{
	json_put_id(object, "tid", row->task.id.tid);
	json_put_id(object, "pid", row->task.id.pid);
	json_put_text(object, "comm", row->name);
	json_put_text(object, "process", row->task.process);
	json_put_text(object, "cgroup", row->task.cgroup.path);
	if (row->task.id.start_ns || row->task.id.tid != NO_ID) {
		json_put_number(object, start_key, row->task.id.start_ns);
		json_put_number(object, "exec_id", row->task.id.exec_id);
	}
	if (row->task.id.process_start_ns || row->task.id.pid != NO_ID)
		json_put_number(object, "process_start_ns", row->task.id.process_start_ns);
	json_put_flag(object, "kernel_thread", row->task.kernel_thread);
}

static void put_task(struct json_object *object, const struct row *row,
		     const struct measured *measured)
{
	bool runtime = measured->runtime & CLASS_BIT(CLASS_TASK);

	json_put_task_keys(object, row, "start_ns");
	json_put_flag(object, "exited", row->exited);
	if (runtime) {
		json_put_number(object, "runtime_ns", row->runtime_ns);
		json_put_number(object, "cpu_ns", row->cpu_ns);
	}
	if (measured->stolen)
		json_put_number(object, "stolen_ns", row->stolen_ns);
	if (runtime && row_has_slices(row))
		json_put_number(object, "slices", row->slices);
	if (row->waiting_ns)
		json_put_number(object, "waiting_ns", row->waiting_ns);
}

static struct json_object *encode_row(const struct row *row, const struct measured *measured)
{
	struct json_object *object = mem_check(json_object_new_object());

	if (row->class == CLASS_TASK)
		put_task(object, row, measured);
	else
		put_work(object, row,
			 measured->runtime & (row->class ? CLASS_BIT(row->class) : ~0U));
	json_put_id(object, "cpu", row->cpu);
	json_put_text(object, "host", row->host);
	if (row->latency)
		json_put(object, "latency", encode_stats(row->latency, NULL));
	return object;
}

static struct json_object *encode_cpu(const struct cpu_time *time, const struct measured *measured)
{
	struct json_object *cpu = mem_check(json_object_new_object());

	json_put_number(cpu, "cpu", time->cpu);
	for (enum cpu_part part = 0; part < CPU_PARTS; part++) {
		if (measured_has_part(measured, part))
			json_put_number(cpu, json_part_keys[part], time->parts[part]);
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

static void put_classes(struct json_object *object, const char *key, unsigned int classes)
{
	struct json_object *words;

	if (!classes)
		return;
	words = mem_check(json_object_new_array());
	for (enum row_class class = CLASS_IRQ; class <= CLASS_TASK; class ++) {
		if (classes & CLASS_BIT(class))
			json_object_array_add(words, json_object_new_string(class_word(class)));
	}
	json_put(object, key, words);
}

static struct json_object *encode_measured(const struct measured *measured)
{
	struct json_object *object = mem_check(json_object_new_object());

	put_classes(object, "runtime", measured->runtime);
	put_classes(object, "latency", measured->latency);
	put_classes(object, "events", measured->events);
	if (measured->events)
		json_put_number(object, "events_min_ns", measured->events_min_ns);
	json_put_flag(object, "cgroups", measured->cgroups);
	json_put_flag(object, "queuers", measured->queuers);
	if (measured->missing)
		json_put(object, "lacks", json_encode_bits(measured->missing, missing_input_keys));
	return object;
}

static void put_narrowing(struct json_object *object, const struct snapshot *snapshot)
{
	struct json_object *filter = mem_check(json_object_new_object());
	struct dimension_list keys = dimension_list(USE_FILTER);

	for (size_t i = 0; i < keys.count; i++)
		json_put_text(filter, keys.words[i], snapshot->filtered[keys.at[i]]);
	json_put_unless_empty(object, "filter", filter);
	if (snapshot->by)
		json_put(object, "by", json_encode_dimensions(snapshot->by, USE_BY));
}

static struct json_object *encode_lost_files(const struct snapshot *snapshot)
{
	struct json_object *paths = mem_check(json_object_new_array());

	for (size_t i = 0; i < MAX_LOST_FILES && snapshot->lost_files[i]; i++) {
		autofree char *path = text_escape(snapshot->lost_files[i]);

		json_object_array_add(paths, mem_check(json_object_new_string(path)));
	}
	return paths;
}

static void put_losses(struct json_object *object, const struct snapshot *snapshot)
{
	struct json_object *counts = mem_check(json_object_new_object());
	struct json_object *times = mem_check(json_object_new_object());

	for (enum loss loss = 0; loss < LOSSES; loss++) {
		json_put_number(counts, loss_kind(loss)->key, snapshot->lost[loss]);
		if (snapshot->lost_ns[loss])
			json_put_number(times, loss_kind(loss)->key, snapshot->lost_ns[loss]);
	}
	json_put(object, "lost", counts);
	json_put_unless_empty(object, "lost_ns", times);
	if (snapshot->lost[LOSS_FILES] && snapshot->lost_files[0])
		json_put(object, "lost_files", encode_lost_files(snapshot));
}

static struct json_object *encode_steps(const struct snapshot *snapshot)
{
	struct json_object *steps = mem_check(json_object_new_array());

	for (const struct instant *step = snapshot->steps;
	     step < snapshot->steps + snapshot->nr_steps; step++) {
		struct json_object *object = mem_check(json_object_new_object());

		json_put_number(object, "start_ns", step->monotonic_ns);
		json_put_time(object, step->wall_ns, false);
		json_put_number(object, "time_rest_ns", step->wall_ns % NS_PER_MS);
		json_object_array_add(steps, object);
	}
	return steps;
}

void json_put_head(struct json_object *object, const struct snapshot *snapshot)
{
	struct json_object *cpus = mem_check(json_object_new_array());

	json_put_text(object, "host", snapshot->host);
	json_put_text(object, "boot", snapshot->boot);
	json_put_time(object, snapshot->wall_ns, false);
	if (wall_is_known(snapshot->wall_ns))
		json_put_number(object, "time_rest_ns", snapshot->wall_ns % NS_PER_MS);
	json_put_number(object, "start_ns", snapshot->start_ns);
	json_put_number(object, "end_ns", snapshot->end_ns);
	if (snapshot->gaps_ns)
		json_put_number(object, "length_ns", snapshot_length(snapshot));
	if (snapshot->nr_steps)
		json_put(object, "clock_steps", encode_steps(snapshot));
	json_put(object, "measured", encode_measured(&snapshot->measured));
	put_narrowing(object, snapshot);
	put_losses(object, snapshot);
	for (size_t i = 0; i < snapshot->nr_cpus; i++)
		json_object_array_add(cpus, encode_cpu(&snapshot->cpus[i], &snapshot->measured));
	json_put(object, "cpus", cpus);
}

static void write_rows(FILE *out, const struct snapshot *snapshot, size_t nr_rows, bool tasks)
{
	size_t written = 0;

	fprintf(out, ",\"%s\":[", tasks ? "tasks" : "work");
	for (const struct row *row = snapshot->rows; row < snapshot->rows + nr_rows; row++) {
		if ((row->class == CLASS_TASK) == tasks)
			json_write_element(out, written++, encode_row(row, &snapshot->measured));
	}
	fputc(']', out);
}

/* Frees `head`. */
static void write_window(FILE *out, const struct snapshot *snapshot, size_t max,
			 struct json_object *head, struct json_object *extra)
{
	unsigned int classes = snapshot->measured.runtime | snapshot->measured.latency;
	size_t nr_rows = MIN(snapshot->nr_rows, max);

	json_put_head(head, snapshot);
	fputc('{', out);
	json_write_members(out, head);
	json_object_put(head);
	if (extra && json_object_object_length(extra)) {
		fputc(',', out);
		json_write_members(out, extra);
	}
	if (classes & CLASSES_WORK)
		write_rows(out, snapshot, nr_rows, false);
	if (classes & CLASS_BIT(CLASS_TASK))
		write_rows(out, snapshot, nr_rows, true);
	if (snapshot->blame)
		json_write_blame(out, snapshot->blame, max);
	if (snapshot->profile)
		json_write_profile(out, snapshot->profile);
	fputc('}', out);
}

void json_write_window(FILE *out, const struct snapshot *snapshot, size_t max,
		       struct json_object *extra)
{
	write_window(out, snapshot, max, json_new_line("window"), extra);
	fputc('\n', out);
}

void json_write_rollup(FILE *out, const struct snapshot *sum)
{
	fprintf(out, "{\"schema\":%d,\"type\":\"rollup\",\"sum\":", JSON_SCHEMA);
	write_window(out, sum, SIZE_MAX, mem_check(json_object_new_object()), NULL);
	fputs("}\n", out);
}

struct json_object *json_new_header(const struct origin *origin, char *const *arguments,
				    size_t count)
{
	struct json_object *options = mem_check(json_object_new_array());
	struct json_object *line = json_new_line("header");

	for (size_t i = 0; i < count; i++) {
		autofree char *escaped = text_escape(arguments[i]);

		json_object_array_add(options, json_object_new_string(escaped));
	}
	json_put_text(line, "kwork", KWORK_VERSION);
	json_put_text(line, "host", origin->host);
	json_put_text(line, "kernel", *origin->kernel ? origin->kernel : NULL);
	json_put_id(line, "cpus", origin->cpus ? (int)origin->cpus : NO_ID);
	json_put_time(line, origin->wall_ns, true);
	if (!wall_is_known(origin->wall_ns))
		json_put_number(line, "start_ns", origin->wall_ns);
	json_put(line, "options", options);
	json_put(line, "measured", encode_measured(&origin->measured));
	json_put_flag(line, "several_hosts", origin->several_hosts);
	json_put_flag(line, "whole_run", origin->whole_run);
	return line;
}
