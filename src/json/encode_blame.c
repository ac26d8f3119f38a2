#include "json/encode_blame.h"

#include "util/mem.h"
#include "json/encode.h"
#include "json/put.h"

#include <inttypes.h>

static struct json_object *encode_task(const struct row *task)
{
	struct json_object *object = mem_check(json_object_new_object());

	json_put_task_keys(object, task, "start_ns");
	json_put_text(object, "host", task->host);
	return object;
}

static void put_delay(struct json_object *object, const struct row *row)
{
	const struct stats *stats = row->latency;

	json_put_number(object, "delay_ns", stats->total_ns);
	json_put_number(object, "waits", stats->count);
	if (stats->max_ns)
		json_put_number(object, "max_ns", stats->max_ns);
	if (row->waiting_ns)
		json_put_number(object, "waiting_ns", row->waiting_ns);
}

static struct json_object *encode_victim(const struct victim *victim, size_t max)
{
	struct json_object *object = encode_task(&victim->row);
	uint64_t cut_ns = 0;

	json_put_flag(object, "exited", victim->row.exited);
	put_delay(object, &victim->row);
	if (victim->row.waiting_ns)
		json_put_id(object, "waiting_cpu", victim->waiting_cpu);
	if (victim->worst_cpu != NO_ID) {
		json_put_number(object, "max_start_ns", victim->row.latency->max_start_ns);
		json_put_number(object, "max_cpu", victim->worst_cpu);
	}
	for (size_t i = max; i < victim->nr_culprits; i++)
		cut_ns += victim->culprits[i].latency->total_ns;
	if (cut_ns)
		json_put_number(object, "cut_ns", cut_ns);
	return object;
}

void json_put_culprit_keys(struct json_object *object, const struct row *culprit)
{
	json_put_text(object, "class", class_name(culprit->class));
	json_put_text(object, "name", row_label(culprit));
	json_put_id(object, "id", culprit->id);
	if (culprit->class == CLASS_TASK)
		json_put_task_keys(object, culprit, "start_ns");
	else
		json_put_text(object, "cgroup", culprit->task.cgroup.path);
}

static struct json_object *encode_culprit(const struct row *task, const struct row *culprit)
{
	struct json_object *object = mem_check(json_object_new_object());

	json_put(object, "victim", encode_task(task));
	json_put_culprit_keys(object, culprit);
	json_put_flag(object, "exited", culprit->exited);
	put_delay(object, culprit);
	json_put_number(object, "in_worst_ns", culprit->in_worst_ns);
	return object;
}

void json_write_blame(FILE *out, const struct blame *blame, size_t max)
{
	size_t victims = MIN(blame->nr_victims, max), written = 0;

	fprintf(out, ",\"min_ns\":%" PRIu64 ",\"throttling_measured\":%s", blame->min_ns,
		blame->throttling_measured ? "true" : "false");
	if (victims < blame->nr_victims)
		fprintf(out, ",\"victims_cut\":%zu", blame->nr_victims - victims);
	fputs(",\"victims\":[", out);
	for (size_t i = 0; i < victims; i++)
		json_write_element(out, i, encode_victim(&blame->victims[i], max));
	fputs("],\"blame\":[", out);
	for (size_t i = 0; i < victims; i++) {
		const struct victim *victim = &blame->victims[i];

		for (size_t c = 0; c < MIN(victim->nr_culprits, max); c++)
			json_write_element(out, written++,
					   encode_culprit(&victim->row, &victim->culprits[c]));
	}
	fputc(']', out);
}
