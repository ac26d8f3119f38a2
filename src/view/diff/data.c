/* A diff for programs, as CSV and as JSON. Both have every row. */
#include "model/diff.h"
#include "util/mem.h"
#include "view/csv.h"
#include "view/diff/notes.h"
#include "view/view.h"
#include "json/encode.h"
#include "json/put.h"

#include <inttypes.h>

static bool has_delta(const struct changes *changes, const struct change *change)
{
	return changes->adds_up || !change_status(change);
}

static void print_line(FILE *out, const struct diff *diff, enum change_kind kind,
		       const struct change *change)
{
	const struct changes *changes = &diff->kinds[kind];
	const char *const texts[] = { change_kind_name(kind),
				      change->class,
				      change->name,
				      change->of,
				      changes->is_time ? "ns" : diff->event,
				      change_status(change) };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		csv_print_text(out, texts[i] ?: "");
		fputc(',', out);
	}
	for (enum side side = 0; side < SIDES; side++) {
		if (change->present[side])
			fprintf(out, "%" PRIu64, change->values[side]);
		fputc(',', out);
	}
	if (has_delta(changes, change))
		fprintf(out, "%" PRId64, change_delta(change));
	fputc('\n', out);
}

static void print_csv(const struct view *view, const struct page *page)
{
	const struct diff *diff = page->diff;

	fputs("kind,class,name,of,unit,status,before,after,delta\n", view->out);
	for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++) {
		for (size_t i = 0; i < diff->kinds[kind].count; i++)
			print_line(view->out, diff, kind, &diff->kinds[kind].at[i]);
	}
	diff_notes_print(stderr, diff);
}

const struct format format_diff_csv = { .name = "csv", .ending = ".csv", .print = print_csv };

static struct json_object *encode_change(const struct changes *changes, enum change_kind kind,
					 const struct change *change)
{
	static const char *const keys[2][SIDES + 1] = { { "before", "after", "delta" },
							{ "before_ns", "after_ns", "delta_ns" } };
	struct json_object *object = mem_check(json_object_new_object());

	json_put_text(object, "class", change->class);
	json_put_text(object, "name", change->name);
	json_put_text(object, kind == CHANGE_BLAME ? "victim" : "object", change->of);
	json_put_text(object, "status", change_status(change));
	for (enum side side = 0; side < SIDES; side++) {
		if (change->present[side])
			json_put_number(object, keys[changes->is_time][side], change->values[side]);
	}
	if (has_delta(changes, change))
		json_put(object, keys[changes->is_time][SIDES],
			 json_object_new_int64(change_delta(change)));
	return object;
}

static struct json_object *encode_side(const struct diff *diff, enum side side)
{
	struct json_object *head = mem_check(json_object_new_object());
	const struct left_out *left_out = &diff->left_out[side];
	struct json_object *names = mem_check(json_object_new_array());

	json_put_text(head, "file", diff->names[side]);
	json_put_head(head, diff->sides[side]);
	for (size_t i = 0; i < left_out->count; i++)
		json_object_array_add(names, json_object_new_string(left_out->names[i]));
	json_put(head, "events_left_out", names);
	return head;
}

static void print_json(const struct view *view, const struct page *page)
{
	const struct diff *diff = page->diff;
	struct json_object *line = json_new_line("diff");

	for (enum side side = 0; side < SIDES; side++)
		json_put(line, side == SIDE_BEFORE ? "before" : "after", encode_side(diff, side));
	json_put(line, "scale", json_object_new_double(diff->scale));
	json_put_text(line, "event", diff->event);
	for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++) {
		const struct changes *changes = &diff->kinds[kind];
		struct json_object *rows =
			changes->held ? mem_check(json_object_new_array()) : NULL;

		for (size_t i = 0; i < changes->count; i++)
			json_object_array_add(rows, encode_change(changes, kind, &changes->at[i]));
		if (rows)
			json_put(line, change_kind_name(kind), rows);
	}
	json_write_line(view->out, line);
}

const struct format format_diff_json = { .name = "json", .ending = ".json", .print = print_json };
