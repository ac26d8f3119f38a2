/* A diff for programs, as CSV and as JSON. Both have every row. */
#include "model/diff.h"
#include "view/csv.h"
#include "view/diff/notes.h"
#include "view/view.h"
#include "json/put.h"
#include "json/window.h"

#include <inttypes.h>

static bool has_delta(const struct changes *changes, const struct change *change)
{
	return !changes->kind->permille || !change_status(change);
}

static void print_line(FILE *out, const struct changes *changes, const struct change *change)
{
	csv_print_text(out, changes->kind->key, ',');
	csv_print_text(out, change->class, ',');
	csv_print_text(out, change->name, ',');
	csv_print_text(out, change->of, ',');
	csv_print_text(out, changes->is_time ? "ns" : changes->event, ',');
	csv_print_text(out, change_status(change), ',');
	for (enum side side = 0; side < SIDES; side++)
		csv_print_number(out, change->present[side], change->values[side], ',');
	if (has_delta(changes, change))
		fprintf(out, "%" PRId64, change_delta(change));
	fputc('\n', out);
}

static void print_csv(const struct view *view, const struct page *page)
{
	const struct diff *diff = page->diff;

	fputs("kind,class,name,of,unit,status,before,after,delta\n", view->out);
	array_for_each(table, diff->tables, diff->nr_tables) {
		array_for_each(change, table->at, table->count)
			print_line(view->out, table, change);
	}
	diff_notes_print(stderr, diff);
}

const struct format format_diff_csv = { .name = "csv", .extension = ".csv", .print = print_csv };

static struct json_object *encode_change(const struct changes *changes, const struct change *change)
{
	static const char *const keys[2][SIDES + 1] = { { "before", "after", "delta" },
							{ "before_ns", "after_ns", "delta_ns" } };
	struct json_object *object = json_new_object();

	json_put_text(object, "class", change->class);
	json_put_text(object, "name", change->name);
	json_put_text(object, changes->kind->of_key, change->of);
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
	struct json_object *head = json_new_object();
	const struct left_out *left_out = &diff->left_out[side];
	struct json_object *names = json_new_array();

	json_put_text(head, "file", diff->names[side]);
	json_put_head(head, diff->sides[side]);
	json_put(head, "cpus", cpus_encode(diff->sides[side]));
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
	array_for_each(table, diff->tables, diff->nr_tables) {
		struct json_object *rows = json_new_array();

		array_for_each(change, table->at, table->count)
			json_object_array_add(rows, encode_change(table, change));
		json_put(line, table->kind->key, rows);
	}
	json_write_line(view->out, line);
}

const struct format format_diff_json = { .name = "json",
					 .extension = ".json",
					 .print = print_json };
