#include "file/recorder.h"

#include "file/lines.h"
#include "file/previous.h"
#include "file/rollup.h"
#include "file/sleepers.h"
#include "file/thinning.h"
#include "file/writer.h"
#include "model/snapshot.h"
#include "util/gzip.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/watchdog.h"
#include "json/line.h"
#include "json/window.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

/* Level 4 takes half the time of the default 6, for a fifth more bytes. */
#define GZIP_LEVEL 4
#define CAPPED_GZIP_LEVEL 6

#define MAX_EVENTS_BYTES (1 << 20)

/* A rollup of fewer windows saves its reader little, and takes as much room as two of them. */
#define MIN_WINDOWS_TO_ROLL_UP 8

struct recorder {
	struct writer writer;
	bool skips_rollups;
	int gzip_level;
	struct rollup rollup;
	struct thinning thinning;
	struct sleepers sleepers;
	bool has_noted_merging;
	uint64_t synced_ns;

	struct text_builder events; /* lines that go into the next member */
	uint64_t nr_events;

	/* What the next window must count as lost. */
	uint64_t unwritten_ns;
	uint64_t unwritten_events;
};

bool recorder_may_write(const struct recorder_options *options)
{
	struct stat info;
	bool exists = options->path && !stat(options->path, &info);
	bool is_stream = !options->path || (exists && !S_ISREG(info.st_mode));

	if (exists && !is_stream && !options->force && !options->previous)
		log_error("%s exists; choose another name with -o, or replace it with -f",
			  options->path);
	else if ((options->keep_ns || options->previous) && is_stream)
		log_error("with --keep or --previous, -o must name a regular file");
	else if (!options->path && isatty(STDOUT_FILENO))
		log_error("a recording is not for a terminal; use -o FILE.kwork, or a pipe");
	else
		return true;
	return false;
}

char *recorder_path(const struct recorder *recorder)
{
	const struct outfile *file = &recorder->writer.store.file;
	autofree char *link = mem_format("/proc/self/fd/%d", file->fd);
	bool was_moved = file->regular && !path_names_file(file->path, file->fd);

	return (was_moved ? realpath(link, NULL) : NULL)
		       ?: mem_strdup(writer_name(&recorder->writer));
}

/* Writing may block on the disk. Logging must not, since the same disk may stall its reader. */
static void begin_writing(const struct recorder *recorder)
{
	if (recorder->writer.store.on_disk) {
		watchdog_pause();
		log_set_blocking(false);
	}
}

static int end_writing(const struct recorder *recorder)
{
	if (recorder->writer.store.on_disk) {
		log_set_blocking(true);
		watchdog_resume();
	}
	return recorder->writer.err;
}

/*
 * A seek index is filled in later, which needs a regular file that we opened. A reader may start
 * at any index, so the window after it omits no sleepers.
 */
static void begin_rollup(struct recorder *recorder)
{
	struct store *store = &recorder->writer.store;
	struct member blank = { 0 };

	rollup_release(&recorder->rollup);
	sleepers_release(&recorder->sleepers);
	if (recorder->skips_rollups)
		return;
	blank.bytes = seek_index_blank(&blank.size);
	if (store->file.regular && !recorder->writer.nr_waiting &&
	    !writer_try_append(&recorder->writer, &blank, false))
		recorder->rollup.at = lseek(store->fd, 0, SEEK_CUR) - (off_t)blank.size;
	free(blank.bytes);
}

/* A sum of windows is most of a recorder's heap, and malloc would not return that memory. */
static void free_sum(struct snapshot *sum)
{
	if (!sum)
		return;
	snapshot_free(sum);
	malloc_trim(0);
}

/* A rollup only saves time, so one that cannot be written is left out. */
static void end_rollup(struct recorder *recorder)
{
	struct rollup *rollup = &recorder->rollup;
	struct snapshot *sum = sum_take(&rollup->sum);
	struct store *store = &recorder->writer.store;
	struct text_builder text;
	size_t line_bytes = 0;
	FILE *out;

	if (rollup->at >= 0 && sum) {
		out = gzip_begin(text_begin(&text), recorder->gzip_level, &line_bytes);
		json_write_rollup(out, sum);
		fclose(out);
		text_end(&text);
		rollup->seek_index.to = lseek(store->fd, 0, SEEK_CUR);
		rollup->seek_index.end = rollup->seek_index.to + (off_t)text.size;
		if (line_bytes < MAX_LINE_BYTES &&
		    !writer_try_append(&recorder->writer,
				       &(struct member){ .bytes = text.text, .size = text.size },
				       recorder->writer.live))
			seek_index_fill(store->fd, rollup->at, rollup->seek_index);
		thinning_charge_rollup(&recorder->thinning, text.size);
		free(text.text);
	}
	free_sum(sum);
}

/* Returns whether the member was kept. */
static bool submit(struct recorder *recorder, struct member member, bool sync)
{
	bool is_kept;

	thinning_charge(&recorder->thinning, member.size);
	is_kept = writer_submit(&recorder->writer, member, sync);
	/* A member that waits may be dropped, or end a segment, so no window may depend on it. */
	if (recorder->writer.nr_waiting || !is_kept) {
		recorder->rollup.at = -1;
		sleepers_release(&recorder->sleepers);
	}
	if (!is_kept) {
		recorder->unwritten_ns += member.length_ns;
		recorder->unwritten_events += recorder->nr_events;
	}
	recorder->nr_events = 0;
	rewind(recorder->events.file);
	return is_kept;
}

/* Encodes the pending trace events, and then the window, which may be NULL. */
static struct member encode(struct recorder *recorder, const struct snapshot *window,
			    size_t *line_bytes)
{
	struct text_builder member;
	FILE *out = gzip_begin(text_begin(&member), recorder->gzip_level, line_bytes);

	*line_bytes = 0;
	fflush(recorder->events.file);
	fwrite(recorder->events.text, 1, recorder->events.size, out);
	if (window)
		json_write_window(out, window, SIZE_MAX, NULL);
	fclose(out);
	*line_bytes -= recorder->events.size;
	text_end(&member);
	return (struct member){ member.text, member.size, window ? snapshot_length(window) : 0,
				window ? snapshot_wall_ns(window, window->end_ns) : 0 };
}

struct recorder *recorder_open(const struct recorder_options *options, const struct origin *origin)
{
	struct recorder *recorder = mem_alloc(1, sizeof(*recorder));
	bool replace = options->force || options->previous;
	int err;

	watchdog_pause();
	err = options->previous ? previous_rotate(options->path, options->previous,
						  options->keep_ns, options->keep_bytes)
				: 0;
	watchdog_resume();
	if (err || store_open(&recorder->writer.store, options->path, replace, options->keep_ns,
			      json_new_header(origin, options->arguments, options->nr_arguments))) {
		free(recorder);
		return NULL;
	}
	recorder->writer.retention =
		(struct retention){ &recorder->writer.store, .max_bytes = options->keep_bytes };
	recorder->gzip_level = options->keep_bytes ? CAPPED_GZIP_LEVEL : GZIP_LEVEL;
	if (options->keep_bytes)
		thinning_init(&recorder->thinning, options->keep_ns,
			      retention_bytes_per_keep(&recorder->writer.retention));
	recorder->writer.live = options->live;
	recorder->skips_rollups = options->skips_rollups;
	text_begin(&recorder->events);
	begin_writing(recorder);
	writer_start(&recorder->writer);
	begin_rollup(recorder);
	if (!end_writing(recorder))
		return recorder;
	recorder_close(recorder, false);
	return NULL;
}

int recorder_add_events(struct recorder *recorder, const struct events *events)
{
	begin_writing(recorder);
	rollup_add_events(&recorder->rollup, events);
	for (size_t i = 0; !recorder->writer.err && i < events->count; i++) {
		if (!thinning_keeps_event(&recorder->thinning, &events->at[i]))
			continue;
		event_write_json(recorder->events.file, &events->at[i]);
		recorder->nr_events += !events->at[i].lost;
		if (ftell(recorder->events.file) >= MAX_EVENTS_BYTES)
			submit(recorder, encode(recorder, NULL, &(size_t){ 0 }), false);
	}
	return end_writing(recorder);
}

/* Folds a copy of the window if its line is too long for a reader. Returns that copy, or NULL. */
static struct snapshot *encode_to_fit(struct recorder *recorder, const struct snapshot *window,
				      struct member *member, size_t *line_bytes)
{
	struct snapshot *folded = NULL, *brief = NULL;

	if (recorder->writer.retention.max_bytes)
		brief = sleepers_omit(&recorder->sleepers, window);
	*member = encode(recorder, brief ?: window, line_bytes);
	snapshot_free(brief);
	for (size_t max_bytes = snapshot_size(window).bytes;
	     *line_bytes >= MAX_LINE_BYTES && max_bytes;) {
		max_bytes /= *line_bytes / MAX_LINE_BYTES + 1;
		folded = folded ?: snapshot_copy(window, ALL_SECTIONS);
		snapshot_evict(folded, max_bytes);
		sleepers_release(&recorder->sleepers);
		free(member->bytes);
		*member = encode(recorder, folded, line_bytes);
	}
	return folded;
}

/* Windows that queued up during a slow sync share the next sync, or they would never catch up. */
static bool write_window(struct recorder *recorder, struct snapshot window)
{
	bool sync = recorder->writer.live && window.end_ns >= recorder->synced_ns, rollup_is_due;
	uint64_t unwritten_ns = recorder->unwritten_ns, events = recorder->unwritten_events;
	struct snapshot *folded;
	struct member member;
	size_t line_bytes;

	window.lost[LOSS_UNWRITTEN] += howmany(unwritten_ns, NS_PER_MS);
	window.lost[LOSS_UNWRITTEN_EVENTS] += events;
	folded = encode_to_fit(recorder, &window, &member, &line_bytes);
	if (submit(recorder, member, sync))
		recorder->unwritten_ns = recorder->unwritten_events = 0;
	if (sync)
		recorder->synced_ns = clock_ns(CLOCK_MONOTONIC);
	rollup_is_due = rollup_add_window(&recorder->rollup, folded ?: &window, line_bytes);
	snapshot_free(folded);
	return rollup_is_due;
}

static void write_and_rotate(struct recorder *recorder, const struct snapshot *window)
{
	bool rollup_is_due = write_window(recorder, *window), rotation_is_due;

	if (recorder->writer.err)
		return;
	rotation_is_due = retention_expire(&recorder->writer.retention);
	if (rollup_is_due ||
	    (rotation_is_due && recorder->rollup.windows >= MIN_WINDOWS_TO_ROLL_UP))
		end_rollup(recorder);
	if (rotation_is_due)
		retention_rotate(&recorder->writer.retention);
	if (rollup_is_due || rotation_is_due)
		begin_rollup(recorder);
}

static void write_held(struct recorder *recorder)
{
	struct snapshot *held = thinning_take(&recorder->thinning);

	if (held && !recorder->writer.err)
		write_and_rotate(recorder, held);
	free_sum(held);
}

static void hold(struct recorder *recorder, const struct snapshot *window)
{
	if (!recorder->has_noted_merging)
		log_note(
			"To fit --keep in --keep-size, %s merges intervals in which nothing unusual happens.",
			writer_name(&recorder->writer));
	recorder->has_noted_merging = true;
	thinning_hold(&recorder->thinning, window);
}

int recorder_add_window(struct recorder *recorder, const struct snapshot *window)
{
	enum thinning_verdict verdict = thinning_judge(&recorder->thinning, window);
	struct snapshot counted = *window;

	counted.lost[LOSS_THINNED_EVENTS] += recorder->thinning.dropped_events;
	recorder->thinning.dropped_events = 0;
	begin_writing(recorder);
	if (verdict != THINNING_ALONE)
		hold(recorder, &counted);
	if (verdict != THINNING_HOLD)
		write_held(recorder);
	if (verdict == THINNING_ALONE && !recorder->writer.err)
		write_and_rotate(recorder, &counted);
	return end_writing(recorder);
}

bool recorder_holds_windows(const struct recorder *recorder)
{
	return recorder->thinning.nr_held;
}

int recorder_flush(struct recorder *recorder)
{
	begin_writing(recorder);
	write_held(recorder);
	return end_writing(recorder);
}

static int finish(struct recorder *recorder)
{
	if (recorder->nr_events)
		submit(recorder, encode(recorder, NULL, &(size_t){ 0 }), false);
	return writer_finish(&recorder->writer, recorder->unwritten_ns);
}

int recorder_close(struct recorder *recorder, bool finished)
{
	autofree char *name = mem_strdup(writer_name(&recorder->writer));
	int err, closed;

	begin_writing(recorder);
	write_held(recorder);
	err = recorder->writer.err ?: finished ? finish(recorder) : 0;
	err = err == -EPIPE ? 0 : err;
	if (err)
		writer_log_failure(&recorder->writer, err, recorder->unwritten_ns);
	closed = writer_close(&recorder->writer);
	end_writing(recorder);
	if (!err && closed)
		log_error("cannot write %s: %s", name, strerror(-closed));
	free(text_end(&recorder->events));
	rollup_release(&recorder->rollup);
	thinning_release(&recorder->thinning);
	sleepers_release(&recorder->sleepers);
	free(recorder);
	return err ?: closed;
}
