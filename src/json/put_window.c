/* Writes windows and batches. */
#include "model/row.h"
#include "model/section.h"
#include "util/text.h"
#include "json/window.h"

static void put_classes(struct json_object *object, const char *key, unsigned int classes)
{
	struct json_object *words;

	if (!classes)
		return;
	words = json_new_array();
	for (enum row_class class = CLASS_IRQ; class <= CLASS_TASK; class ++) {
		if (classes & CLASS_BIT(class))
			json_object_array_add(words, json_object_new_string(class_word(class)));
	}
	json_put(object, key, words);
}

struct json_object *json_encode_measured(const struct measured *measured)
{
	struct json_object *object = json_new_object();

	put_classes(object, "runtime", measured->runtime);
	put_classes(object, "latency", measured->latency);
	put_classes(object, "events", measured->events);
	if (measured->events)
		json_put_number(object, "events_min_ns", measured->events_min_ns);
	if (measured->states)
		json_put(object, "states", json_encode_bits(measured->states, state_names));
	if (measured->states & ~STATE(WAITING))
		json_put_number(object, "sleeps_min_ns", measured->sleeps_min_ns);
	json_put_flag(object, "sleeps", measured->sleeps);
	json_put_flag(object, "cgroups", measured->cgroups);
	json_put_flag(object, "users", measured->users);
	json_put_flag(object, "ancestors", measured->ancestors);
	json_put_flag(object, "queuers", measured->queuers);
	if (measured->missing)
		json_put(object, "lacks", json_encode_bits(measured->missing, missing_input_keys));
	return object;
}

static void put_filter_and_grouping(struct json_object *object, const struct snapshot *snapshot)
{
	struct json_object *filter = json_new_object();
	struct dimension_list keys = dimension_list(USE_FILTER);

	for (size_t i = 0; i < keys.count; i++)
		json_put_text(filter, keys.words[i], snapshot->filtered[keys.at[i]]);
	json_put_unless_empty(object, "filter", filter);
	if (snapshot->left_out_ns + snapshot->unrecorded_ns)
		json_put_number(object, "left_out_ns",
				snapshot->left_out_ns + snapshot->unrecorded_ns);
	if (snapshot->by)
		json_put(object, "by", json_encode_dimensions(snapshot->by, USE_BY));
}

static struct json_object *encode_lost_files(const struct snapshot *snapshot)
{
	struct json_object *paths = json_new_array();

	for (size_t i = 0; i < MAX_LOST_FILES && snapshot->lost_files[i]; i++) {
		autofree char *path = text_escape(snapshot->lost_files[i]);

		json_object_array_add(paths, mem_check(json_object_new_string(path)));
	}
	return paths;
}

static void put_losses(struct json_object *object, const struct snapshot *snapshot)
{
	struct json_object *counts = json_new_object();
	struct json_object *times = json_new_object();

	for (enum loss loss = 0; loss < LOSSES; loss++) {
		json_put_number(counts, loss_key(loss), snapshot->lost[loss]);
		if (snapshot->lost_ns[loss])
			json_put_number(times, loss_key(loss), snapshot->lost_ns[loss]);
	}
	json_put(object, "lost", counts);
	json_put_unless_empty(object, "lost_ns", times);
	if (snapshot->lost[LOSS_FILES] && snapshot->lost_files[0])
		json_put(object, "lost_files", encode_lost_files(snapshot));
}

static struct json_object *encode_steps(const struct snapshot *snapshot)
{
	struct json_object *steps = json_new_array();

	array_for_each(step, snapshot->steps, snapshot->nr_steps) {
		struct json_object *object = json_add_object(steps);

		json_put_number(object, "start_ns", step->monotonic_ns);
		json_put_time(object, step->wall_ns, false);
		json_put_number(object, "time_rest_ns", step->wall_ns % NS_PER_MS);
	}
	return steps;
}

void json_put_head(struct json_object *object, const struct snapshot *snapshot)
{
	json_put_text(object, "host", snapshot->host);
	json_put_text(object, "boot", snapshot->boot);
	json_put_time(object, snapshot->wall_ns, false);
	if (wall_is_known(snapshot->wall_ns))
		json_put_number(object, "time_rest_ns", snapshot->wall_ns % NS_PER_MS);
	json_put_number(object, "start_ns", snapshot->start_ns);
	json_put_number(object, "end_ns", snapshot->end_ns);
	if (snapshot->gaps_ns)
		json_put_number(object, "length_ns", snapshot_length(snapshot));
	if (snapshot->intervals)
		json_put_number(object, "intervals", snapshot->intervals);
	if (snapshot->omitted_sleepers)
		json_put_number(object, "omitted_sleepers", snapshot->omitted_sleepers);
	if (snapshot->nr_steps)
		json_put(object, "clock_steps", encode_steps(snapshot));
	json_put(object, "measured", json_encode_measured(&snapshot->measured));
	put_filter_and_grouping(object, snapshot);
	put_losses(object, snapshot);
}

static void write_sections(FILE *out, const struct snapshot *snapshot, size_t max_rows,
			   bool streamed)
{
	for_each_section(section) {
		if (section_ops[section]->streamed == streamed)
			section_ops[section]->write_json(out, snapshot, max_rows);
	}
}

/* Frees `head`. */
static void write_window(FILE *out, const struct snapshot *snapshot, size_t max_rows,
			 struct json_object *head, struct json_object *extra)
{
	json_put_head(head, snapshot);
	fputc('{', out);
	json_write_members(out, head);
	json_object_put(head);
	if (extra && json_object_object_length(extra)) {
		fputc(',', out);
		json_write_members(out, extra);
	}
	write_sections(out, snapshot, max_rows, false);
	fputc('}', out);
}

void json_write_window(FILE *out, const struct snapshot *snapshot, size_t max_rows,
		       struct json_object *extra)
{
	write_window(out, snapshot, max_rows, json_new_line("window"), extra);
	fputc('\n', out);
}

void json_write_rollup(FILE *out, const struct snapshot *sum)
{
	fprintf(out, "{\"schema\":%d,\"type\":\"rollup\",\"sum\":", JSON_SCHEMA);
	write_window(out, sum, SIZE_MAX, json_new_object(), NULL);
	fputs("}\n", out);
}

void json_write_batch(FILE *out, const struct snapshot *batch)
{
	write_sections(out, batch, SIZE_MAX, true);
}
