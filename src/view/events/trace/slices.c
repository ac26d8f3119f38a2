#include "view/events/trace/slices.h"

#include "util/text.h"
#include "view/events/text.h"
#include "json/row.h"

/* Keeps memory flat while threads come and go. */
#define MAX_THREADS 16384

/* A wait in a thundering herd has thousands. */
#define MAX_CULPRITS 10

static struct json_object *place_slice(struct tracks *tracks, struct track *track,
				       struct axis_range range, const char *category,
				       const char *name)
{
	struct track_id lane = tracks_lane(tracks, track, &range, NESTS_NEVER);

	return trace_entry_slice(lane, category, name, range.start_ns, range.end_ns);
}

static void write_slice(const struct tracks *tracks, struct json_object *slice,
			struct json_object *args)
{
	json_put_unless_empty(slice, "args", args);
	trace_writer_add(tracks->writer, slice);
}

/* What the place and the name of a slice do not say, under the keys of --json. */
static struct json_object *encode_args(const struct trace_event *event)
{
	autofree char *blame = event->nr_culprits ? event_blame_text(event, MAX_CULPRITS) : NULL;
	autofree char *chain = event->depth ? event_chain_text(event) : NULL;
	const struct row *row = &event->row;
	struct json_object *args = json_new_object();

	if (row->class == CLASS_TASK) {
		json_put_text(args, "comm", row->name);
		json_put_id(args, "cpu", row->cpu);
		json_put_row_keys(args, row, ROW_CGROUP);
	} else {
		json_put_id(args, "id", row->id);
		json_put_text(args, "queue", row->queue);
	}
	if (event->state == STATE_ASLEEP)
		json_put_sleep_keys(args, row);
	if (event_has_self(event))
		json_put_number(args, "self_ns", event->self_ns);
	if (event->has_latency)
		json_put_number(args, "latency_ns", event->latency_ns);
	json_put_flag(args, "open", event->is_open);
	json_put_text(args, "blame", blame);
	json_put_text(args, "chain", chain);
	return args;
}

/* A mark has no length, so it fits anywhere on a track. */
static void write_mark(const struct tracks *tracks, const struct track *track, const char *name,
		       const struct arrow *arrow, const char *end)
{
	struct json_object *mark =
		trace_entry_slice(track->id, "wakeup", name, arrow->woken_ns, arrow->woken_ns);

	trace_entry_bind(mark, end, arrow->flow);
	trace_writer_add(tracks->writer, mark);
}

static void end_arrow_at_mark(const struct tracks *tracks, struct track *thread)
{
	if (thread->arrow.flow)
		write_mark(tracks, thread, "woken", &thread->arrow, "flow_in");
	thread->arrow.flow = 0;
}

/* Returns NULL if the waker is not known. */
static const struct track *waker_track(struct tracks *tracks, const struct trace_event *event)
{
	const struct sleep *sleep = &event->row.sleep;
	struct task task = { .id = { .tid = sleep->waker_tid, .pid = sleep->waker_pid },
			     .process = sleep->waker_process };
	int cpu = event->has_waker_cpu ? event->waker_cpu : NO_ID;

	if (CLASS_BIT(sleep->waker_class) & CLASSES_WORK)
		return tracks_cpu(tracks, track_kind_of_work(sleep->waker_class), cpu);
	if (sleep->waker_class == CLASS_TASK && sleep->waker_tid > 0)
		return tracks_thread(tracks, &task, sleep->waker);
	if (sleep->waker_class == CLASS_TASK || sleep->waker_class == CLASS_IDLE)
		return tracks_cpu(tracks, TRACK_TIME_SLICES, cpu);
	return NULL;
}

static void begin_arrow(struct tracks *tracks, struct track *thread,
			const struct trace_event *event, uint64_t woken_ns)
{
	const struct track *waker = waker_track(tracks, event);
	autofree char *name = NULL;

	if (!waker)
		return;
	name = mem_format("%s wakes %s", event->row.sleep.waker ?: ROW_UNKNOWN, thread->name);
	thread->arrow = (struct arrow){ tracks->writer->entries, woken_ns, woken_ns };
	write_mark(tracks, waker, name, &thread->arrow, "flow_out");
}

/*
 * An arrow passes over the wait, and ends at the run. If the trace lacks either, it ends at a mark.
 * So it does if the run starts in the same nanosecond, since a reader may then see the run first.
 */
static void follow_arrow(const struct tracks *tracks, struct track *thread, enum task_state state,
			 struct axis_range range, struct json_object *slice)
{
	struct arrow *arrow = &thread->arrow;
	bool is_next = arrow->flow && range.start_ns == arrow->due_ns;

	if (state == STATE_WAITING) {
		arrow->due_ns = is_next ? range.end_ns : arrow->due_ns;
	} else if (is_next && state == STATE_RUNNING && range.start_ns > arrow->woken_ns) {
		trace_entry_bind(slice, "flow_in", arrow->flow);
		arrow->flow = 0;
	} else {
		end_arrow_at_mark(tracks, thread);
	}
}

static char *state_text(const struct trace_event *event)
{
	enum sleep_kind kind = event->row.sleep.kind;

	if (event->state != STATE_ASLEEP || kind == SLEEP_OTHER)
		return mem_strdup(state_names[event->state]);
	return mem_format("%s: %s", state_names[event->state], sleep_kind_name(kind));
}

static void add_to_thread(struct tracks *tracks, const struct trace_event *event,
			  struct axis_range range)
{
	static const enum nesting nestings[STATES] = {
		[STATE_RUNNING] = NESTS_AROUND, [STATE_WAITING] = NESTS_INSIDE
	};
	struct track *thread = tracks_thread(tracks, &event->row.task, event->row.name);
	struct track_id lane = tracks_lane(tracks, thread, &range, nestings[event->state]);
	autofree char *name = state_text(event);
	struct json_object *slice = trace_entry_slice(lane, state_names[event->state], name,
						      range.start_ns, range.end_ns);

	follow_arrow(tracks, thread, event->state, range, slice);
	write_slice(tracks, slice, encode_args(event));
	if (event->state == STATE_ASLEEP)
		begin_arrow(tracks, thread, event, range.end_ns);
}

static void add_time_slice(struct tracks *tracks, const struct row *row, struct axis_range range)
{
	struct track *track = tracks_cpu(tracks, TRACK_TIME_SLICES, row->cpu);
	struct json_object *args = json_new_object();

	json_put_id(args, "tid", row->task.id.tid);
	json_put_id(args, "pid", row->task.id.pid);
	write_slice(tracks, place_slice(tracks, track, range, class_name(CLASS_TASK), row->name),
		    args);
}

static void add_work(struct tracks *tracks, const struct trace_event *event,
		     struct axis_range range)
{
	const struct row *row = &event->row;
	struct track *track = tracks_cpu(tracks, track_kind_of_work(row->class), row->cpu);

	write_slice(
		tracks,
		place_slice(tracks, track, range, class_name(row->class), row->name ?: ROW_UNKNOWN),
		encode_args(event));
}

static void add_gap(struct tracks *tracks, const struct trace_event *event, struct axis_range range)
{
	int cpu = event->row.cpu;
	struct track *track =
		tracks_cpu(tracks, cpu == NO_ID ? TRACK_GAPS : TRACK_TIME_SLICES, cpu);
	autofree char *name =
		mem_format("%s event%s lost", count_text(event->lost).text, plural(event->lost));
	struct json_object *args = json_new_object();

	json_put_number(args, "count", event->lost);
	write_slice(tracks, place_slice(tracks, track, range, "gap", name), args);
}

void slices_add_event(struct tracks *tracks, const struct trace_event *event,
		      struct axis_range range)
{
	if (HASH_COUNT(tracks->of_threads) >= MAX_THREADS) {
		slices_finish(tracks);
		tracks_forget_threads(tracks);
	}
	if (event->lost)
		add_gap(tracks, event, range);
	else if (event->row.class == CLASS_TASK)
		add_to_thread(tracks, event, range);
	else
		add_work(tracks, event, range);
	if (event->is_time_slice)
		add_time_slice(tracks, &event->row, range);
}

void slices_add_losses(struct tracks *tracks, const struct snapshot *window,
		       struct axis_range range)
{
	struct json_object *counts = json_new_object();
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	autofree char *name = NULL;

	for (enum loss loss = 0; loss < LOSSES; loss++) {
		if (!window->lost[loss])
			continue;
		fprintf(out, "%s%s", ftell(out) ? ", " : "lost: ", loss_key(loss));
		json_put_number(counts, loss_key(loss), window->lost[loss]);
	}
	name = text_end(&builder);
	if (*name)
		write_slice(tracks,
			    place_slice(tracks, tracks_cpu(tracks, TRACK_LOSSES, NO_ID), range,
					"losses", name),
			    counts);
	else
		json_object_put(counts);
}

void slices_finish(struct tracks *tracks)
{
	hash_for_each(thread, tracks->of_threads)
		end_arrow_at_mark(tracks, thread);
}
