/* The lines for trace events. */
#include "util/mem.h"
#include "json/encode.h"
#include "json/encode_blame.h"
#include "json/encode_profile.h"
#include "json/put.h"

static struct json_object *encode_culprits(const struct trace_event *event)
{
	struct json_object *culprits = mem_check(json_object_new_array());

	for (size_t i = 0; i < event->nr_culprits; i++) {
		struct json_object *culprit = mem_check(json_object_new_object());

		json_put_culprit_keys(culprit, &event->culprits[i]);
		json_put_number(culprit, "delay_ns", event->culprits[i].in_worst_ns);
		json_object_array_add(culprits, culprit);
	}
	return culprits;
}

static struct json_object *encode_chain(const struct trace_event *event)
{
	struct json_object *frames = mem_check(json_object_new_array());

	for (size_t i = 0; i < event->depth; i++)
		json_object_array_add(frames, json_encode_frame(&event->frames[i]));
	return frames;
}

static void put_event(struct json_object *line, const struct trace_event *event)
{
	const struct row *row = &event->row;

	json_put_work_keys(line, row);
	if (row->class == CLASS_TASK)
		json_put_task_keys(line, row, "task_start_ns");
	json_put_id(line, "cpu", row->cpu);
	if (event_has_self(event))
		json_put_number(line, "self_ns", event->self_ns);
	if (event->has_latency)
		json_put_number(line, "latency_ns", event->latency_ns);
	if (event->nr_culprits)
		json_put(line, "blame", encode_culprits(event));
	if (event->depth)
		json_put(line, "frames", encode_chain(event));
}

void json_write_event(FILE *out, const struct trace_event *event)
{
	struct json_object *line = json_new_line(event->lost ? "lost" : "event");

	json_put_text(line, "host", event->row.host);
	json_put_time(line, event->wall_ns, true);
	json_put_number(line, "start_ns", event->start_ns);
	json_put_number(line, "end_ns", event->end_ns);
	if (event->lost)
		json_put_number(line, "count", event->lost);
	else
		put_event(line, event);
	json_write_line(out, line);
}
