#include "json/row.h"

#include "model/group.h"

#include <inttypes.h>

static void get_sleep_kind(struct scan *scan, void *kind)
{
	struct word name = scan_word(scan);

	*(uint8_t *)kind = sleep_kind_named(name.text, name.length);
}

static void get_sleep_resource(struct scan *scan, void *resource)
{
	struct word name = scan_word(scan);

	*(uint8_t *)resource = sleep_resource_named(name.text, name.length);
}

const struct json_field json_row_keys[] = {
	CLASS_FIELD("class", row, class, ROW_WORK),
	FIELD("name", row, name, ROW_WORK),
	FIELD("id", row, id, ROW_WORK),
	FIELD("twin", row, twin, ROW_WORK | IF_SET),
	FIELD("queue", row, queue, ROW_WORK),
	FIELD("queuer", row, queuer, ROW_WORK),
	CLASS_FIELD("queuer_class", row, queuer_class, ROW_WORK),
	FIELD("tid", row, task.id.tid, ROW_TASK),
	FIELD("pid", row, task.id.pid, ROW_TASK),
	FIELD("comm", row, name, ROW_TASK),
	FIELD("process", row, task.process, ROW_TASK),
	FIELD("ppid", row, task.ppid, ROW_TASK | IF_SET),
	FIELD("cmdline", row, task.cmdline, ROW_TASK),
	FIELD("ancestors", row, task.ancestors, ROW_TASK),
	FIELD("user", row, task.user, ROW_TASK),
	FIELD("uid", row, task.uid, ROW_TASK | ROW_HAS_UID),
	FIELD("cgroup", row, task.cgroup.path, ROW_CGROUP),
	FIELD("container", row, task.cgroup.container, ROW_CGROUP),
	FIELD("pod", row, task.cgroup.pod, ROW_CGROUP),
	FIELD("namespace", row, task.cgroup.namespace, ROW_CGROUP),
	FIELD("unit", row, task.cgroup.unit, ROW_CGROUP),
	FIELD("start_ns", row, task.id.start_ns, ROW_TASK | ROW_HAS_START | ROW_ALONE),
	FIELD("task_start_ns", row, task.id.start_ns, ROW_TASK | ROW_HAS_START | ROW_IN_EVENT),
	FIELD("exec_id", row, task.id.exec_id, ROW_TASK | ROW_HAS_START),
	FIELD("process_start_ns", row, task.id.process_start_ns, ROW_TASK | ROW_HAS_PROCESS),
	FIELD("kernel_thread", row, task.kernel_thread, ROW_TASK),
	FIELD("exited", row, exited, ROW_EXITED),
	FIELD("cpu", row, cpu, ROW_PLACE),
	FIELD("host", row, host, ROW_PLACE),
	CUSTOM_FIELD("kind", row, sleep.kind, get_sleep_kind),
	CUSTOM_FIELD("resource", row, sleep.resource, get_sleep_resource),
	FIELD("call", row, sleep.call, ROW_SLEEP),
	FIELD("idle", row, sleep.idle, ROW_SLEEP),
	CLASS_FIELD("waker_class", row, sleep.waker_class, ROW_SLEEP),
	FIELD("waker", row, sleep.waker, ROW_SLEEP),
	FIELD("waker_tid", row, sleep.waker_tid, ROW_SLEEP),
	FIELD("waker_pid", row, sleep.waker_pid, ROW_SLEEP),
	FIELD("waker_process", row, sleep.waker_process, ROW_SLEEP),
	FIELD("open", row, sleep.open, ROW_SLEEP),
	FIELD("continued", row, sleep.continued, ROW_SLEEP),
	{},
};

void json_put_row_keys(struct json_object *object, const struct row *row, unsigned int groups)
{
	const struct task_id *id = &row->task.id;

	groups |= groups & ROW_IN_EVENT ? 0 : ROW_ALONE;
	groups |= groups & ROW_TASK ? ROW_CGROUP : 0;
	groups |= row->task.user && strcmp(row->task.user, ROW_UNKNOWN) != 0 ? ROW_HAS_UID : 0;
	groups |= id->start_ns || id->tid != NO_ID ? ROW_HAS_START : 0;
	groups |= id->process_start_ns || id->pid != NO_ID ? ROW_HAS_PROCESS : 0;
	json_put_fields(object, row, json_row_keys, groups);
}

void json_put_culprit_keys(struct json_object *object, const struct row *culprit)
{
	json_put_text(object, "class", class_name(culprit->class));
	json_put_text(object, "name", row_label(culprit));
	json_put_id(object, "id", culprit->id);
	json_put_row_keys(object, culprit, culprit->class == CLASS_TASK ? ROW_TASK : ROW_CGROUP);
}

void json_put_sleep_keys(struct json_object *object, const struct row *row)
{
	json_put_text(object, "kind", sleep_kind_name(row->sleep.kind));
	json_put_text(object, "resource", sleep_resource_name(row->sleep.resource));
	json_put_fields(object, row, json_row_keys, ROW_SLEEP);
	if (!row->sleep.idle)
		json_put(object, "idle", json_object_new_boolean(false));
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
		json_put_row_keys(object, row, ROW_PLACE);
		if (row->latency)
			json_put(object, "latency", json_encode_stats(row->latency, NULL));
		json_write_element(out, i, object);
	}
	fputc(']', out);
}

void json_finish_row(struct row *row, unsigned int by)
{
	row->overflow =
		row->name && !task_has_id(&row->task) && strcmp(row->name, ROW_OVERFLOW) == 0;
	group_restore_task(row, by);
}

/* Version 0.1.0 did not count the rows that it put under [overflow] to save memory. */
void json_finish_rows(const struct rows *rows, struct snapshot *snapshot)
{
	uint64_t *lost = snapshot->lost;

	for_each_row(row, rows) {
		json_finish_row(row, snapshot->by);
		if (row->overflow && !lost[LOSS_TASK_TABLE] && !lost[LOSS_WORK_TABLE])
			lost[LOSS_FOLDED_ROWS] = MAX(lost[LOSS_FOLDED_ROWS], 1);
	}
}

static void get_offset(struct scan *scan, void *offset)
{
	*(uint64_t *)offset = strtoull(scan_text(scan), NULL, 16);
}

static void get_kind(struct scan *scan, void *kind)
{
	*(enum frame_kind *)kind = scan_bool(scan) ? FRAME_KERNEL : FRAME_NATIVE;
}

#define BEFORE_OFFSET 1
#define AFTER_OFFSET 2

static const struct json_field frame_fields[] = {
	FIELD("name", frame, name, BEFORE_OFFSET),
	FIELD("object", frame, object, BEFORE_OFFSET),
	FIELD("build_id", frame, build_id, BEFORE_OFFSET),
	CUSTOM_FIELD("offset", frame, offset, get_offset),
	FIELD("srcline", frame, srcline, AFTER_OFFSET),
	FIELD("runtime", frame, runtime, AFTER_OFFSET),
	CUSTOM_FIELD("kernel", frame, kind, get_kind),
	{},
};

struct json_object *json_encode_frame(const struct frame *frame)
{
	struct json_object *object = json_new_object();
	autofree char *offset =
		frame->object && !frame->runtime ? mem_format("0x%" PRIx64, frame->offset) : NULL;

	json_put_fields(object, frame, frame_fields, BEFORE_OFFSET);
	json_put_text(object, "offset", offset);
	json_put_fields(object, frame, frame_fields, AFTER_OFFSET);
	json_put_flag(object, "kernel", frame->kind == FRAME_KERNEL);
	return object;
}

struct frame json_get_frame(struct scan *scan)
{
	struct frame frame = { .name = ROW_UNKNOWN };

	json_get_fields(scan, &frame, frame_fields);
	return frame;
}
