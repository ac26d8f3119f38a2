#include "file/writer.h"

#include "util/budget.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

#include <errno.h>
#include <string.h>

#define MAX_BACKLOG_BYTES ((size_t)8 << 20)

const char *writer_name(const struct writer *writer)
{
	return writer->store.path ?: "the recording";
}

int writer_try_append(struct writer *writer, const struct member *member, bool sync)
{
	retention_reserve(&writer->retention, member->size);
	return store_append(&writer->store, member, sync);
}

static void note_room(struct writer *writer, int err)
{
	if (err && !writer->full_err)
		log_error(
			"cannot write %s: %s. Measuring continues, and writing resumes once there is room.",
			writer_name(writer), strerror(-err));
	else if (!err && writer->full_err)
		log_note("There is room again for %s.", writer_name(writer));
	writer->full_err = err;
}

static bool made_room(struct writer *writer, int err)
{
	return store_is_full(err) && retention_make_room(&writer->retention);
}

static bool should_wait_for_room(const struct writer *writer, int err)
{
	return writer->live && writer->store.on_disk && store_is_full(err);
}

static int append_and_commit(struct writer *writer, const struct member *member, bool sync)
{
	struct store *store = &writer->store;
	bool replaces = store->file.old_fd >= 0;
	int err;

	do
		err = writer_try_append(writer, member, sync || (replaces && writer->live));
	while (made_room(writer, err));
	if (err)
		return err;
	writer->written_ns += member->length_ns;
	if (writer->live || !replaces)
		writer->err = segments_commit_over(&store->file);
	return 0;
}

/* Only the last member is synced. */
static void write_backlog(struct writer *writer, bool sync)
{
	size_t done = 0;
	int err = 0;

	while (!writer->err && done < writer->nr_waiting) {
		const struct member *member = &writer->backlog[done];
		bool is_last = done + 1 == writer->nr_waiting;

		err = append_and_commit(writer, member, sync && is_last);
		if (err)
			break;
		if (!is_last && member->length_ns && retention_expire(&writer->retention))
			retention_rotate(&writer->retention);
		writer->backlog_bytes -= member->size;
		free(member->bytes);
		done++;
	}
	writer->nr_waiting -= done;
	if (done)
		memmove(writer->backlog, writer->backlog + done,
			writer->nr_waiting * sizeof(*writer->backlog));
	if (err && !should_wait_for_room(writer, err))
		writer->err = err;
	else
		note_room(writer, err);
}

void writer_start(struct writer *writer)
{
	int err = store_write_header(&writer->store);

	if (err && !should_wait_for_room(writer, err))
		writer->err = err;
}

bool writer_submit(struct writer *writer, struct member member, bool sync)
{
	*array_push(writer->backlog, writer->nr_waiting) = member;
	writer->backlog_bytes += member.size;
	write_backlog(writer, sync);
	if (!writer->nr_waiting ||
	    writer->backlog_bytes <= MIN(MAX_BACKLOG_BYTES, budget_share() / 4))
		return true;
	free(writer->backlog[--writer->nr_waiting].bytes);
	writer->backlog_bytes -= member.size;
	return false;
}

int writer_finish(struct writer *writer, bool has_dropped)
{
	int err;

	write_backlog(writer, false);
	/* Without the end line, a reader reports that the file ends early. */
	if (writer->err || writer->nr_waiting || has_dropped)
		return writer->err ?: writer->full_err ?: -ENOSPC;
	do
		err = store_finish(&writer->store);
	while (made_room(writer, err));
	return err ?: segments_commit_over(&writer->store.file);
}

void writer_log_failure(const struct writer *writer, int err, uint64_t dropped_ns)
{
	uint64_t lost_ns = dropped_ns;

	array_for_each(member, writer->backlog, writer->nr_waiting)
		lost_ns += member->length_ns;
	if (!writer->written_ns || writer->store.file.old_fd >= 0)
		log_error("cannot write %s: %s", writer_name(writer), strerror(-err));
	else
		log_error(
			"cannot write %s: %s. The last %s of it is lost, and what came before still opens.",
			writer_name(writer), strerror(-err), time_text(lost_ns).text);
}

int writer_close(struct writer *writer)
{
	int err = retention_end(&writer->retention);

	array_for_each(member, writer->backlog, writer->nr_waiting)
		free(member->bytes);
	free(writer->backlog);
	return store_close(&writer->store) ?: err;
}
