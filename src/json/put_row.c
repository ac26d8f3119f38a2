/* Writes rows, tasks and frames. */
#include "json/row.h"

#include <inttypes.h>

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

struct json_object *json_encode_stats(const struct stats *stats, const struct row *run_of)
{
	struct json_object *object = json_new_object();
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

void json_put_task(struct json_object *object, const struct task *task, const char *comm,
		   const char *start_key)
{
	json_put_id(object, "tid", task->id.tid);
	json_put_id(object, "pid", task->id.pid);
	json_put_text(object, "comm", comm);
	json_put_text(object, "process", task->process);
	json_put_text(object, "cgroup", task->cgroup.path);
	if (task->id.start_ns || task->id.tid != NO_ID) {
		json_put_number(object, start_key, task->id.start_ns);
		json_put_number(object, "exec_id", task->id.exec_id);
	}
	if (task->id.process_start_ns || task->id.pid != NO_ID)
		json_put_number(object, "process_start_ns", task->id.process_start_ns);
	json_put_flag(object, "kernel_thread", task->kernel_thread);
}

void json_put_culprit_keys(struct json_object *object, const struct row *culprit)
{
	json_put_text(object, "class", class_name(culprit->class));
	json_put_text(object, "name", row_label(culprit));
	json_put_id(object, "id", culprit->id);
	if (culprit->class == CLASS_TASK)
		json_put_task(object, &culprit->task, culprit->name, "start_ns");
	else
		json_put_text(object, "cgroup", culprit->task.cgroup.path);
}

struct json_object *json_encode_frame(const struct frame *frame)
{
	struct json_object *object = json_new_object();
	autofree char *offset = frame->object ? mem_format("0x%" PRIx64, frame->offset) : NULL;

	json_put_text(object, "name", frame->name);
	json_put_text(object, "object", frame->object);
	json_put_text(object, "build_id", frame->build_id);
	json_put_text(object, "offset", offset);
	json_put_text(object, "srcline", frame->srcline);
	json_put_flag(object, "kernel", frame->kind == FRAME_KERNEL);
	return object;
}

void json_write_rows(FILE *out, const char *key, const struct rows *rows, size_t max_rows,
		     void (*put)(struct json_object *, const struct row *, const struct measured *),
		     const struct measured *measured)
{
	fprintf(out, ",\"%s\":[", key);
	for (size_t i = 0; i < MIN(rows->count, max_rows); i++) {
		struct json_object *object = json_new_object();
		const struct row *row = &rows->at[i];

		put(object, row, measured);
		json_put_id(object, "cpu", row->cpu);
		json_put_text(object, "host", row->host);
		if (row->latency)
			json_put(object, "latency", json_encode_stats(row->latency, NULL));
		json_write_element(out, i, object);
	}
	fputc(']', out);
}
