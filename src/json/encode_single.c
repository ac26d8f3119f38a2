/* The lines for single events. */
#include "util/mem.h"
#include "json/encode.h"
#include "json/encode_blame.h"
#include "json/encode_profile.h"
#include "json/put.h"

static struct json_object *encode_culprits(const struct single *single)
{
	struct json_object *culprits = mem_check(json_object_new_array());

	for (size_t i = 0; i < single->nr_culprits; i++) {
		struct json_object *culprit = mem_check(json_object_new_object());

		json_put_culprit_keys(culprit, &single->culprits[i]);
		json_put_number(culprit, "delay_ns", single->culprits[i].in_worst_ns);
		json_object_array_add(culprits, culprit);
	}
	return culprits;
}

static struct json_object *encode_chain(const struct single *single)
{
	struct json_object *frames = mem_check(json_object_new_array());

	for (size_t i = 0; i < single->depth; i++)
		json_object_array_add(frames, json_encode_frame(&single->frames[i]));
	return frames;
}

static void put_event(struct json_object *line, const struct single *single)
{
	const struct row *row = &single->row;

	json_put_work_keys(line, row);
	if (row->class == CLASS_TASK)
		json_put_task_keys(line, row, "task_start_ns");
	json_put_id(line, "cpu", row->cpu);
	if (single_has_self(single))
		json_put_number(line, "self_ns", single->self_ns);
	if (single->has_latency)
		json_put_number(line, "latency_ns", single->latency_ns);
	if (single->nr_culprits)
		json_put(line, "blame", encode_culprits(single));
	if (single->depth)
		json_put(line, "frames", encode_chain(single));
}

void json_write_single(FILE *out, const struct single *single)
{
	struct json_object *line = json_new_line(single->lost ? "lost" : "event");

	json_put_text(line, "host", single->row.host);
	json_put_time(line, single->wall_ns, true);
	json_put_number(line, "start_ns", single->start_ns);
	json_put_number(line, "end_ns", single->end_ns);
	if (single->lost)
		json_put_number(line, "count", single->lost);
	else
		put_event(line, single);
	json_write_line(out, line);
}
