#include "view/page/bucket.h"

#include "data/profile/states.h"
#include "json/put.h"

static void add_time(struct bucket *into, const struct bucket *from)
{
	uint64_t overlap_ns = into->end_ns - MIN(from->start_ns, into->end_ns);

	if (!into->end_ns) {
		into->start_ns = from->start_ns;
		into->wall_ns = from->wall_ns;
	}
	into->length_ns += from->length_ns - MIN(overlap_ns, from->length_ns);
	into->end_ns = MAX(into->end_ns, from->end_ns);
	for (enum cpu_part part = 0; part < CPU_PARTS; part++)
		into->parts[part] += from->parts[part];
	into->steal_ns += from->steal_ns;
	into->peak_percent = MAX(into->peak_percent, from->peak_percent);
}

static struct bucket time_of(const struct snapshot *window, uint64_t shift_ns)
{
	uint64_t all_ns = snapshot_cpu_time(window);
	struct bucket time = { window->start_ns + shift_ns, window->end_ns + shift_ns,
			       window->wall_ns, .length_ns = snapshot_length(window) };

	for (enum cpu_part part = 0; part < CPU_PARTS; part++)
		time.parts[part] = snapshot_part(window, part);
	for_each_cpu_time(cpu, window)
		time.steal_ns += cpu->steal_ns;
	time.peak_percent = percent_of(all_ns - time.parts[PART_IDLE], all_ns);
	return time;
}

/* An idle CPU is no task, so its samples are left out. */
static void add_stacks(struct bucket_store *store, struct bucket *bucket,
		       const struct profile *profile)
{
	struct stack_adder adder = stack_adder_new(&store->stacks, profile);
	size_t events[STATES];

	for (enum task_state state = 0; state < STATES; state++)
		events[state] = profile_time_event(profile, state) % profile->events.count;
	pointers_for_each(stored, profile->stacks, profile->nr_stacks) {
		struct stack stack = *stored;
		struct flame_sample sample = { .state = stack.state, .class = stack.class };

		sample.count.period = stack.counts[events[stack.state]].period;
		if (!sample.count.period || (stack.context && stack.class == CLASS_NONE))
			continue;
		stack_drop_waker(profile, &stack);
		sample.node = stack_adder_add(&adder, ROOT_NODE, &stack);
		stack.task.process = stack.task.process ?: stack.comm;
		sample.subset = bucket_store_is_target(store, &stack.task);
		flame_samples_add(&bucket->samples, sample);
	}
	stack_adder_release(&adder);
}

void bucket_add(struct bucket_store *store, struct bucket *bucket, const struct snapshot *window,
		uint64_t shift_ns, struct open_sleep **open)
{
	struct bucket time = time_of(window, shift_ns);

	add_time(bucket, &time);
	bucket_add_rows(store, bucket, window, open);
	if (window->profile && window->profile->events.count)
		add_stacks(store, bucket, window->profile);
}

void bucket_merge(struct bucket *into, struct bucket *from)
{
	add_time(into, from);
	cells_move(&into->cells, &from->cells);
	array_for_each(sample, from->samples.at, from->samples.count)
		flame_samples_add(&into->samples, *sample);
	free(from->samples.at);
}

void bucket_release(struct bucket_store *store, struct bucket *bucket)
{
	cells_release(&store->rows, &bucket->cells);
	free(bucket->samples.at);
}

void bucket_write(FILE *out, const struct bucket *bucket, uint64_t origin_ns)
{
	struct json_object *object = json_new_object(), *parts = json_new_object();

	json_put(object, "start", json_object_new_int64((int64_t)(bucket->start_ns - origin_ns)));
	json_put(object, "end", json_object_new_int64((int64_t)(bucket->end_ns - origin_ns)));
	json_put_number(object, "length", bucket->length_ns);
	json_put_number(object, "wall_us", bucket->wall_ns / NS_PER_US);
	for (enum cpu_part part = 0; part < CPU_PARTS; part++)
		json_put_number(parts, cpu_part_names[part], bucket->parts[part]);
	json_put(object, "cpu", parts);
	json_put_number(object, "steal", bucket->steal_ns);
	json_put_number(object, "peak", (uint64_t)bucket->peak_percent);
	fputc('{', out);
	json_write_members(out, object);
	fputs(",\"cells\":", out);
	cells_write(out, &bucket->cells);
	fputc('}', out);
	json_object_put(object);
}
