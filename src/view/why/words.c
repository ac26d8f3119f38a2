#include "view/why/words.h"

#include "data/profile/short_name.h"
#include "util/cgroup_name.h"
#include "util/mem.h"
#include "util/text.h"

#define MAX_NAME_COLUMNS 48

static char *fit(const char *text, char *(*shorten)(const char *, int))
{
	autofree char *escaped = text_escape(text);
	char *result = shorten(escaped, MAX_NAME_COLUMNS);

	text_unescape(result);
	return result;
}

/* What a long name has after the name. */
static char *own_words(const struct row *row)
{
	const char *rest = row->long_name && row->name
				   ? strchrnul(row->long_name + strlen(row->name), ' ')
				   : "";

	return fit(rest + (*rest == ' '), short_name_cut);
}

static char *quota_text(const struct row *row)
{
	autofree char *container = cgroup_container_text(&row->task.cgroup);
	autofree char *cgroup = cgroup_short_name(row_label(row) ?: ROW_UNKNOWN);

	return fit(container ?: cgroup, short_name_cut);
}

static char *task_text(const struct row *row, const char *name, int id, unsigned int count)
{
	autofree char *container = cgroup_container_text(&row->task.cgroup),
		      *words = own_words(row);
	autofree char *place = container ? fit(container, short_name_cut) : NULL;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	fputs(name ?: ROW_UNKNOWN, out);
	if (count > 1)
		fprintf(out, " x%s", count_text(count).text);
	else if (id != NO_ID)
		fprintf(out, ":%d", id);
	if (count <= 1 && *words)
		fprintf(out, " (%s)", words);
	if (row->task.process && text_compare(name, row->task.process))
		fprintf(out, " of %s", row->task.process);
	if (place)
		fprintf(out, " in container %s", place);
	return text_end(&builder);
}

char *words_process(const struct share *share)
{
	const struct row *row = &share->row;

	return task_text(row, row->task.process ?: row->name, row->task.id.pid, share->processes);
}

char *words_waker(const struct share *share)
{
	const struct row *row = &share->row;

	if (row->class == CLASS_TASK)
		return task_text(row, row->name, row->task.id.tid, 1);
	if (row->class == CLASS_THROTTLED)
		return quota_text(row);
	if (row->class == CLASS_IDLE)
		return mem_strdup("the wakeup of an idle CPU");
	if (CLASS_BIT(row->class) & CLASSES_WORK)
		return mem_format("%s (%s)", row->name ?: ROW_UNKNOWN, class_name(row->class));
	return mem_strdup(row->name ?: ROW_UNKNOWN);
}

char *words_share(const struct share *share)
{
	return share->row.class == CLASS_TASK ? words_process(share) : words_waker(share);
}

char *words_function(const struct frame *frame)
{
	return frame_is_unresolved(frame) ? fit(basename(frame->object), short_name_cut)
					  : fit(frame->name, short_name_fit);
}

char *words_place(const struct frame *frame)
{
	autofree char *function = words_function(frame);
	autofree char *where = fit(frame->srcline ?: basename(frame->object), short_name_cut);

	if (frame_is_unresolved(frame))
		return mem_format("%s (no symbols)", function);
	return *where == '[' ? mem_strdup(function) : mem_format("%s (%s)", function, where);
}

static const char *phrase_of(const struct cause *cause)
{
	static const char *const locks[] = { [LOCK_PLAIN] = "blocked on a lock",
					     [LOCK_FILE] = "blocked on a file lock",
					     [LOCK_KERNEL] = "blocked on a lock in the kernel",
					     [LOCK_GIL] = "blocked on the GIL" };
	static const char *const phrases[CAUSE_KINDS] = {
		[CAUSE_CPU] = "computing",
		[CAUSE_RUNQUEUE] = "waiting for a CPU",
		[CAUSE_THROTTLED] = "throttled by a CPU quota",
		[CAUSE_STEAL] = "stolen by the hypervisor",
		[CAUSE_INTERRUPTS] = "lost to interrupts",
		[CAUSE_DISK] = "blocked on the disk",
		[CAUSE_NETWORK] = "blocked on the network",
		[CAUSE_PIPE] = "blocked on a pipe or Unix socket",
		[CAUSE_TIMER] = "asleep on a timer",
		[CAUSE_CHILD] = "waiting for a child",
		[CAUSE_FAULT] = "blocked on page faults",
		[CAUSE_MEMORY] = "stalled in memory reclaim",
		[CAUSE_STOPPED] = "stopped or frozen",
		[CAUSE_OTHER] = "blocked",
	};

	if (cause->kind == CAUSE_OTHER && cause->inferred && !cause->idle)
		return "waiting for a result";
	return cause->idle ? "idle" : phrases[cause->kind] ?: locks[cause->lock];
}

char *words_cause(const struct cause *cause)
{
	bool names_call = cause->call && (cause->idle || cause->kind == CAUSE_DISK ||
					  (cause->kind == CAUSE_OTHER && !cause->inferred) ||
					  cause->lock == LOCK_KERNEL);

	return mem_format("%s%s%s%s%s", phrase_of(cause),
			  cause->inferred && !cause->idle ? " (inferred)" : "",
			  names_call ? " (" : "", names_call ? cause->call : "",
			  names_call ? ")" : "");
}

const char *words_kind(enum cause_kind kind)
{
	static const char *const nouns[CAUSE_KINDS] = { [CAUSE_RUNQUEUE] =
								"other tasks on its CPUs",
							[CAUSE_THROTTLED] = "CPU quota",
							[CAUSE_FAULT] = "page faults" };

	return nouns[kind] ?: cause_kind_name(kind);
}
