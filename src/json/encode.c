#include "json/encode.h"

#include "util/mem.h"
#include "util/units.h"
#include "json/encode_blame.h"
#include "json/encode_profile.h"
#include "json/put.h"

static struct json_object *encode_hist(const struct stats *stats)
{
	struct json_object *hist = mem_check(json_object_new_array());

	for (const struct bin *bin = stats->bins; bin < stats->bins + stats->nr_bins; bin++) {
		struct json_object *triple = mem_check(json_object_new_array_ext(3));

		json_object_array_add(triple, json_object_new_uint64(bucket_low(bin->bucket)));
		json_object_array_add(triple, json_object_new_uint64(stats_bin_high(stats, bin)));
		json_object_array_add(triple, json_object_new_uint64(bin->count));
		json_object_array_add(hist, triple);
	}
	return hist;
}

/* `run_of` is the row if these are runtimes, and NULL if they are latencies. */
static struct json_object *encode_stats(const struct stats *stats, const struct row *run_of)
{
	struct json_object *object = mem_check(json_object_new_object());

	json_put_number(object, "count", stats->count);
	json_put_number(object, "total_ns", stats->total_ns);
	if (run_of)
		json_put_number(object, "self_ns", stats->self_ns);
	if (run_of && (run_of->class == CLASS_WORKQUEUE || stats->asleep_ns))
		json_put_number(object, "asleep_ns", stats->asleep_ns);
	if (run_of && run_of->class == CLASS_IRQ)
		json_put_number(object, "handled", stats->count - stats->unhandled);
	if (stats->count) {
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

static void put_work(struct json_object *object, const struct row *row, bool runtime)
{
	static const struct stats none_finished;

	json_put_text(object, "class", class_name(row->class));
	json_put_text(object, "name", row->name);
	json_put_id(object, "id", row->id);
	json_put_id(object, "twin", row->twin ?: ROW_ABSENT);
	json_put_text(object, "queue", row->queue);
	json_put_text(object, "queuer", row->queuer);
	json_put_text(object, "queuer_class", class_name(row->queuer_class));
	if (runtime) {
		json_put_number(object, "cpu_ns", row->cpu_ns);
		json_put(object, "runtime", encode_stats(row->runtime ?: &none_finished, row));
	}
}

void json_put_task_keys(struct json_object *object, const struct row *row)
{
	json_put_id(object, "tid", row->tid);
	json_put_id(object, "pid", row->pid);
	json_put_text(object, "comm", row->name);
	json_put_text(object, "process", row->process);
	json_put_text(object, "cgroup", row->cgroup);
	if (row->start_ns || row->tid != ROW_ABSENT) {
		json_put_number(object, "start_ns", row->start_ns);
		json_put_number(object, "exec_id", row->exec_id);
	}
	if (row->process_start_ns || row->pid != ROW_ABSENT)
		json_put_number(object, "process_start_ns", row->process_start_ns);
	if (row->kernel_thread)
		json_put(object, "kernel_thread", json_object_new_boolean(true));
}

static void put_task(struct json_object *object, const struct row *row, bool runtime)
{
	json_put_task_keys(object, row);
	if (runtime) {
		json_put_number(object, "runtime_ns", row->runtime_ns);
		json_put_number(object, "cpu_ns", row->cpu_ns);
	}
	if (runtime && row->cpu == ROW_ABSENT)
		json_put_number(object, "slices", row->slices);
	if (row->waiting_ns)
		json_put_number(object, "waiting_ns", row->waiting_ns);
}

static struct json_object *encode_row(const struct row *row, const struct measured *measured)
{
	struct json_object *object = mem_check(json_object_new_object());

	if (row->class == CLASS_TASK)
		put_task(object, row, measured->runtime & CLASS_BIT(CLASS_TASK));
	else
		put_work(object, row,
			 measured->runtime & (row->class ? CLASS_BIT(row->class) : ~0U));
	json_put_id(object, "cpu", row->cpu);
	json_put_text(object, "host", row->host);
	if (row->latency)
		json_put(object, "latency", encode_stats(row->latency, NULL));
	return object;
}

static struct json_object *encode_cpus(const struct snapshot *snapshot)
{
	static const char *const keys[CPU_PARTS] = { "task_ns", "softirq_ns", "irq_ns", "idle_ns" };
	struct json_object *cpus = mem_check(json_object_new_array());

	for (size_t i = 0; i < snapshot->nr_cpus; i++) {
		struct json_object *cpu = mem_check(json_object_new_object());

		json_put_number(cpu, "cpu", snapshot->cpus[i].cpu);
		for (enum cpu_part part = 0; snapshot->measured.runtime && part < CPU_PARTS; part++)
			json_put_number(cpu, keys[part], snapshot->cpus[i].parts[part]);
		if (snapshot->measured.steal)
			json_put_number(cpu, "steal_ns", snapshot->cpus[i].steal_ns);
		json_object_array_add(cpus, cpu);
	}
	return cpus;
}

static struct json_object *encode_head(const struct snapshot *snapshot)
{
	struct json_object *head = mem_check(json_object_new_object());
	struct json_object *lost = mem_check(json_object_new_object());

	json_put_number(head, "schema", JSON_SCHEMA);
	json_put_text(head, "type", "window");
	json_put_text(head, "host", snapshot->host);
	json_put_text(head, "time", date_text(snapshot->wall_ns).text);
	json_put_number(head, "start_ns", snapshot->start_ns);
	json_put_number(head, "end_ns", snapshot->end_ns);
	for (enum loss loss = 0; loss < LOSSES; loss++)
		json_put_number(lost, loss_kind(loss)->key, snapshot->lost[loss]);
	json_put(head, "lost", lost);
	json_put(head, "cpus", encode_cpus(snapshot));
	return head;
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

void json_write_window(FILE *out, const struct snapshot *snapshot, size_t most,
		       struct json_object *extra)
{
	unsigned int classes = snapshot->measured.runtime | snapshot->measured.latency;
	struct json_object *head = encode_head(snapshot);
	size_t nr_rows = MIN(snapshot->nr_rows, most);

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
		json_write_blame(out, snapshot->blame, most);
	if (snapshot->profile)
		json_write_profile(out, snapshot->profile);
	fputs("}\n", out);
}
