#include "json/encode_profile.h"

#include "util/mem.h"
#include "json/put.h"

#include <inttypes.h>

static struct json_object *encode_events(const struct perf_events *events)
{
	struct json_object *head = mem_check(json_object_new_object());
	struct json_object *names = mem_check(json_object_new_array());
	struct json_object *sampling = mem_check(json_object_new_array());

	for (const struct perf_event *event = events->at; event < events->at + events->count;
	     event++) {
		struct json_object *how = mem_check(json_object_new_object());

		json_put_number(how, event->period ? "period" : "frequency",
				event->period ?: event->frequency);
		json_put_number(how, "leader", event->leader);
		json_put_flag(how, "clock", perf_event_is_clock(event));
		json_object_array_add(sampling, how);
		json_object_array_add(names, json_object_new_string(event->name));
	}
	json_put(head, "events", names);
	json_put(head, "sampling", sampling);
	return head;
}

struct json_object *json_encode_frame(const struct frame *frame)
{
	struct json_object *object = mem_check(json_object_new_object());
	autofree char *offset = frame->object ? mem_format("0x%" PRIx64, frame->offset) : NULL;

	json_put_text(object, "name", frame->name);
	json_put_text(object, "object", frame->object);
	json_put_text(object, "build_id", frame->build_id);
	json_put_text(object, "offset", offset);
	json_put_text(object, "srcline", frame->srcline);
	json_put_flag(object, "kernel", frame->kind == FRAME_KERNEL);
	return object;
}

static struct json_object *encode_stack(const struct stack *stack, size_t nr_events)
{
	struct json_object *object = mem_check(json_object_new_object());
	struct json_object *frames = mem_check(json_object_new_array_ext((int)stack->depth));
	struct json_object *samples = mem_check(json_object_new_array_ext((int)nr_events));
	struct json_object *periods = mem_check(json_object_new_array_ext((int)nr_events));

	json_put_id(object, "tid", stack->task.id.tid);
	json_put_id(object, "pid", stack->task.id.pid);
	json_put_text(object, "comm", stack->comm);
	if (stack->task.id.start_ns || stack->task.id.tid != NO_ID) {
		json_put_number(object, "start_ns", stack->task.id.start_ns);
		json_put_number(object, "exec_id", stack->task.id.exec_id);
		json_put_number(object, "process_start_ns", stack->task.id.process_start_ns);
	}
	json_put_text(object, "host", stack->host);
	json_put_id(object, "cpu", stack->cpu);
	json_put_text(object, "cgroup", stack->task.cgroup.path);
	json_put_text(object, "context", stack->context);
	for (size_t i = 0; i < stack->depth; i++)
		json_object_array_add(frames, json_object_new_uint64(stack->frames[i]));
	for (size_t i = 0; i < nr_events; i++) {
		json_object_array_add(samples, json_object_new_uint64(stack->counts[i].samples));
		json_object_array_add(periods, json_object_new_uint64(stack->counts[i].period));
	}
	json_put(object, "frames", frames);
	json_put(object, "samples", samples);
	json_put(object, "periods", periods);
	return object;
}

void json_write_profile(FILE *out, const struct profile *profile)
{
	struct json_object *head = encode_events(&profile->events);

	json_put(head, "keys", json_encode_dimensions(profile->keys, USE_SAMPLE_KEY));
	fputs(",\"profile\":{", out);
	json_write_members(out, head);
	json_object_put(head);
	fputs(",\"frames\":[", out);
	for (size_t i = 0; i < profile->nr_frames; i++)
		json_write_element(out, i, json_encode_frame(profile->frames[i]));
	fputs("],\"stacks\":[", out);
	for (size_t i = 0; i < profile->nr_stacks; i++)
		json_write_element(out, i, encode_stack(profile->stacks[i], profile->events.count));
	fputs("]}", out);
}
