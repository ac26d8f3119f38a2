/* A profile, or the two of a diff, as a flame graph in one HTML page. */
#include "model/diff.h"
#include "util/text.h"
#include "view/diff/notes.h"
#include "view/page/document.h"
#include "view/page/stack_table.h"
#include "view/text/notes.h"
#include "json/put.h"
#include "json/window.h"

#define MAX_STACK_BYTES 4700000

EMBED_PAGE(profile_html, "profile.html");

/* A sample's subset is twice the index of its event, plus 1 for the first side of a diff. */
struct flame {
	struct json_object *head;
	const struct perf_events *events;
	bool has_contexts;
	struct flame_samples samples;
	struct flame_data data;
};

/* The losses and the filter as sentences. To be freed. */
static char *notes_of(const struct page *page)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	if (page->diff) {
		diff_notes_print(out, page->diff);
	} else {
		notes_print_losses(out, page->snapshot);
		notes_print_filter(out, "", page->snapshot);
	}
	return text_end(&builder);
}

static bool has_contexts(const struct profile *profile)
{
	pointers_for_each(stack, profile->stacks, profile->nr_stacks) {
		if (stack->context)
			return true;
	}
	return false;
}

/* Returns the number of events if none matches. */
static size_t find_event(const struct perf_events *events, const char *name)
{
	size_t index = 0;

	while (index < events->count && strcmp(events->at[index].name, name) != 0)
		index++;
	return index;
}

static void add_profile(struct flame *flame, const struct profile *profile, bool is_before)
{
	struct stack_table *table = flame->data.table;
	struct stack_adder adder = stack_adder_new(table, profile);

	for (size_t event = 0; event < flame->events->count; event++) {
		size_t own = is_before ? find_event(&profile->events, flame->events->at[event].name)
				       : event;

		pointers_for_each(stack, profile->stacks, profile->nr_stacks) {
			uint32_t node = ROOT_NODE;

			if (own == profile->events.count || !stack->counts[own].samples)
				continue;
			if (flame->has_contexts && stack->context)
				node = stack_table_child(table, node,
							 stack_table_label(table, stack->context));
			flame_samples_add(
				&flame->samples,
				(struct flame_sample){ stack_adder_add(&adder, node, stack),
						       stack->state, stack->class,
						       2 * event + is_before, stack->counts[own] });
		}
	}
	stack_adder_release(&adder);
}

/* A diff has only the events of both sides. */
static struct json_object *encode_events(const struct perf_events *events,
					 const struct profile *before)
{
	struct json_object *list = json_new_array();

	for (size_t i = 0; i < events->count; i++) {
		struct json_object *entry;

		if (before &&
		    find_event(&before->events, events->at[i].name) == before->events.count)
			continue;
		entry = json_add_object(list);
		json_put_text(entry, "name", events->at[i].name);
		json_put_number(entry, "subset", 2 * i);
		json_put_flag(entry, "clock", perf_event_is_clock(&events->at[i]));
	}
	return list;
}

static void write_flame(FILE *out, const void *context)
{
	const struct flame *flame = context;

	fputc('{', out);
	json_write_members(out, flame->head);
	fputs(",\"stacks\":", out);
	flame_data_write(out, &flame->data);
	fputc('}', out);
}

static void print(const struct view *view, const struct page *page)
{
	const struct snapshot *snapshot =
		page->diff ? page->diff->sides[SIDE_AFTER] : page->snapshot;
	const struct profile *before = page->diff ? page->diff->sides[SIDE_BEFORE]->profile : NULL;
	struct stack_table table = { .merges_files = before };
	struct flame flame = { json_new_object(), &snapshot->profile->events,
			       .has_contexts = has_contexts(snapshot->profile) &&
					       (!before || has_contexts(before)) };
	struct flame_samples *list = &flame.samples;
	autofree char *notes = notes_of(page);

	flame.data = (struct flame_data){ &table, &list, 1 };
	json_put_head(flame.head, snapshot);
	json_put(flame.head, "notes", json_object_new_string(notes));
	json_put(flame.head, "events", encode_events(flame.events, before));
	json_put_flag(flame.head, "contexts", flame.has_contexts);
	add_profile(&flame, snapshot->profile, false);
	if (before) {
		json_put(flame.head, "scale", json_object_new_double(page->diff->scale));
		add_profile(&flame, before, true);
	}
	flame_data_fit(&flame.data, MAX_STACK_BYTES);
	document_write(view->out, profile_html, write_flame, &flame);
	fputs(notes, stderr);
	json_object_put(flame.head);
	free(flame.samples.at);
	stack_table_release(&table);
}

const struct format format_html = {
	.name = "html",
	.extension = ".html",
	.one_document = true,
	.every_stack = true,
	.print = print,
};
