#include "file/recording.h"

#include "data/events/events.h"
#include "file/seek_index.h"
#include "file/segments.h"
#include "util/mem.h"
#include "json/put.h"
#include "json/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define OUR_START "{\"schema\""
#define MAX_LISTINGS 10
#define SPACE " \t\r\n"
#define NOT_OURS "is not a kwork recording, nor the output of --json"

/* Recordings and perf.data files in forms that cannot be read. */
static const struct {
	const char *magic;
	const char *problem;
} foreign[] = {
	{ "PERFILE2",
	  "is a perf.data inside gzip; unpack it first, or use `zcat FILE | kwork ... -i -'" },
	{ "2ELIFREP",
	  "is a perf.data of the other byte order, which kwork does not decode; open it on a machine of that order" },
	{ "PERFFILE", "is a perf.data from before Linux 3.4, which kwork does not decode" },
	{ "\x1f\x8b", "is gzip inside gzip; unpack it once with gunzip" },
	{ "\xff\xfe", "is UTF-16 text; convert it with `iconv -f utf-16 -t utf-8'" },
	{ "\xfe\xff", "is UTF-16 text; convert it with `iconv -f utf-16 -t utf-8'" },
};

static bool starts_with(const char *text, size_t length, const char *start)
{
	return length >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

/* Checks the first bytes, so that a large file of another kind is not read to its first newline. */
static const char *problem_at_start(struct lines *lines)
{
	size_t length;
	const char *start = lines_peek(lines, &length);

	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++) {
		if (starts_with(start, length, foreign[i].magic))
			return foreign[i].problem;
	}
	if (!length && lines->ending == LINES_END)
		return "is empty";
	if (length && (!*start || !strchr("{" SPACE BYTE_ORDER_MARK, *start)) &&
	    lines_verify(lines) != LINES_DAMAGED)
		return NOT_OURS;
	return NULL;
}

static void note_ending(struct recording *recording, enum lines_status status)
{
	const struct lines *lines = &recording->lines;

	if (status == LINES_DAMAGED)
		recording->file.problem =
			mem_format("is damaged near byte %" PRIu64 " (%s)",
				   lines->bytes_read - lines->stream.avail_in, lines->problem);
	else if (status == LINES_TOO_LONG)
		recording->file.problem =
			mem_format("has a line over the limit of %d MiB: line %" PRIu64,
				   MAX_LINE_MIB, lines->number + 1);
	else if (status == LINES_UNREADABLE)
		recording->file.problem = mem_format("cannot be read: %s", lines->problem);
	else if (status == LINES_END && !recording->recognised)
		recording->file.problem = mem_strdup("is empty");
	else
		recording->file.ends_early |=
			status != LINES_END || (recording->unfinished &&
						recording->next_segment == recording->nr_segments);
}

static void note_bad_line(struct recording *recording, enum lines_status status, const char *text,
			  size_t length)
{
	const struct json_line *line = &recording->line;
	bool runs_out = status == LINES_UNFINISHED && line->problem &&
			line->problem != scan_too_deep &&
			(recording->recognised ||
			 strncmp(text, OUR_START, MIN(length, strlen(OUR_START))) == 0);
	bool indented = length <= strlen("{\r") && *text == '{';
	enum lines_status checked = lines_verify(&recording->lines);

	if (checked != LINES_OK || runs_out)
		note_ending(recording, checked ?: LINES_TRUNCATED);
	else if (indented)
		recording->file.problem =
			mem_strdup("is JSON over many lines; compact it with `jq -c .'");
	else if (!recording->recognised && !line->schema)
		recording->file.problem =
			mem_format(NOT_OURS " (%s)", line->problem ?: "it has no schema");
	else if (line->schema > JSON_SCHEMA)
		recording->file.problem =
			mem_format("has format version %" PRIu64
				   ", and this kwork reads up to %d; open it with a newer kwork",
				   line->schema, JSON_SCHEMA);
	else
		recording->file.problem =
			mem_format("is damaged at line %" PRIu64 ", column %zu (%s)",
				   recording->lines.number, line->problem_at + 1, line->problem);
}

/* For saved output, which has no header. */
static void infer_origin(struct origin *origin, const struct json_line *line)
{
	const struct snapshot *window = line->window;
	const struct trace_event *event = window ? NULL : line->batch->events->at;

	if (window)
		*origin = (struct origin){ .wall_ns = window->wall_ns,
					   .measured = window->measured,
					   .several_hosts = window->several_hosts };
	else
		*origin = (struct origin){ .wall_ns = event->wall_ns };
	snprintf(origin->host, sizeof(origin->host), "%s", window ? window->host : event->row.host ?: "");
}

static void take_line(struct recording *recording)
{
	const struct json_line *line = &recording->line;

	recording->recognised = true;
	if (line->type == LINE_HEADER) {
		recording->file.ends_early |= recording->unfinished;
		recording->file.source.origin =
			recording->has_header ? recording->file.source.origin : line->origin;
		recording->has_header = recording->unfinished = true;
	} else if (line->type == LINE_END) {
		recording->unfinished = false;
	}
	if (!line->window)
		return;
	sleepers_restore(&recording->sleepers, line->window);
	clock_steps_enter(&recording->steps, line->window);
}

/* Skips to a rollup if its windows are all outside the span, or all inside and only summed. */
static bool seek_ahead(struct recording *recording)
{
	off_t at = recording->may_seek ? lines_between_members(&recording->lines) : -1;
	struct span span = recording->given_span;
	struct seek_index seek_index;
	bool outside, inside;

	if (at < 0 || !recording->has_header ||
	    !seek_index_read(recording->lines.fd, at, (off_t)recording->size, &seek_index))
		return false;
	/* After a clock step, the index's two times do not bound the wall times in between. */
	if (clock_step_between(seek_index.first, seek_index.last) ||
	    (recording->steps.host && clock_step_between(recording->steps.start, seek_index.first)))
		return false;
	span_anchor(&span, recording->file.source.origin.wall_ns, recording->steps.total_ns);
	outside =
		!span_has_begun(&span, seek_index.last) || span_has_ended(&span, seek_index.first);
	inside = span_has_begun(&span, seek_index.first) && !span_has_ended(&span, seek_index.last);
	if (!outside && (!inside || !recording->may_use_rollups ||
			 !seek_index_verify(recording->lines.fd, at, &seek_index)))
		return false;
	lines_jump(&recording->lines, seek_index.to);
	return true;
}

/* Returns false at the end of the file or segment, or on an error. */
static bool read_line(struct recording *recording)
{
	struct json_line *line = &recording->line;
	enum lines_status status;
	size_t length, blank;
	char *text;

	line->wants_rollup = seek_ahead(recording);
	status = lines_next(&recording->lines, &text, &length);
	if (status > LINES_UNFINISHED) {
		note_ending(recording, status);
		return false;
	}
	blank = strspn(text, SPACE BYTE_ORDER_MARK);
	if (blank == length)
		return true;
	json_read_line(line, text + blank, length - blank);
	if (!line->problem && line->schema <= JSON_SCHEMA &&
	    (line->schema || recording->recognised)) {
		take_line(recording);
		return true;
	}
	note_bad_line(recording, status, text + blank, length - blank);
	snapshot_free(line->window);
	line->window = NULL;
	return false;
}

static void count_progress(struct recording *recording)
{
	recording->progress->done += recording->lines.bytes_read - recording->bytes_counted;
	recording->bytes_counted = recording->lines.bytes_read;
	progress_show(recording->progress);
}

/* Returns false if no segment is left. */
static bool enter_next_segment(struct recording *recording)
{
	uint64_t number = recording->lines.number;
	const struct open_segment *next;

	if (recording->file.problem || recording->next_segment == recording->nr_segments)
		return false;
	next = &recording->segments[recording->next_segment++];
	count_progress(recording);
	lines_close(&recording->lines);
	lines_open(&recording->lines, next->fd, UINT64_MAX);
	recording->lines.number = number;
	recording->size = next->size;
	recording->bytes_counted = 0;
	return true;
}

static size_t batched(const struct recording *recording)
{
	return recording->line.batch ? snapshot_size(recording->line.batch).entries : 0;
}

/* Reads until there is a window, or a batch of `max_batch` entries. */
static void read_lines(struct recording *recording, size_t max_batch)
{
	while (!recording->has_ended && !recording->line.window && batched(recording) < max_batch)
		recording->has_ended = !read_line(recording) && !enter_next_segment(recording);
	count_progress(recording);
}

static enum source_status recording_next(struct source *source, struct snapshot **snapshot)
{
	struct recording *recording = (struct recording *)source;
	struct json_line *line = &recording->line;

	read_lines(recording, MAX_BATCH);
	if (batched(recording)) {
		*snapshot = line->batch;
		line->batch = NULL;
		return SOURCE_BATCH;
	}
	*snapshot = line->window;
	line->window = NULL;
	if (*snapshot)
		return SOURCE_WINDOW;
	return recording->file.problem ? SOURCE_FAILED : SOURCE_LAST;
}

void recording_begin(struct recording *recording, unsigned int sections)
{
	const char *problem = problem_at_start(&recording->lines);

	recording->line.wanted = sections;
	recording->progress->total += recording->size;
	if (problem) {
		recording->file.problem = mem_strdup(problem);
		recording->has_ended = true;
	}
	read_lines(recording, 1);
	if (!recording->has_header && !recording->has_ended)
		infer_origin(&recording->file.source.origin, &recording->line);
}

static void close_segments(struct recording *recording)
{
	for (size_t i = recording->next_segment; i < recording->nr_segments; i++)
		close(recording->segments[i].fd);
	recording->nr_segments = 0;
	free(recording->segments);
	recording->segments = NULL;
}

static int open_listed(struct recording *recording, const struct segments *segments)
{
	recording->segments = mem_alloc(segments->count, sizeof(*recording->segments));
	for (size_t i = 1; i < segments->count; i++) {
		int fd = segments_open(segments, i);

		if (fd < 0) {
			close_segments(recording);
			return fd;
		}
		recording->segments[recording->nr_segments++] =
			(struct open_segment){ fd, segments->at[i].size };
	}
	return 0;
}

/* Returns how many bytes to read from the main file. Lists again if a segment has just gone. */
static uint64_t open_segments(struct recording *recording, int fd, const char *path)
{
	uint64_t limit = UINT64_MAX;
	int err = -ENOENT;

	for (int tries = 0; err == -ENOENT && tries < MAX_LISTINGS; tries++) {
		struct segments segments;
		bool found = segments_find(&segments, fd, path);

		err = found ? open_listed(recording, &segments) : 0;
		recording->file.is_size_limited =
			json_object_object_get(segments.header, HEADER_SIZE_LIMITED);
		if (found && segments.count == 1)
			recording->file.missing_segments = mem_format("*.%s.*", segments.id);
		else if (found && !err)
			limit = recording->size = segments.body_at + segments.at->size;
		segments_release(&segments);
	}
	if (err)
		recording->file.problem =
			mem_format("has a segment that cannot be opened: %s", strerror(-err));
	for (size_t i = 0; i < recording->nr_segments; i++)
		recording->progress->total += recording->segments[i].size;
	return limit;
}

static void recording_close(struct source *source)
{
	struct recording *recording = (struct recording *)source;

	snapshot_free(recording->line.window);
	snapshot_free(recording->line.batch);
	lines_close(&recording->lines);
	close_segments(recording);
	clock_steps_release(&recording->steps);
	sleepers_release(&recording->sleepers);
	free(recording->file.missing_segments);
	free(recording->file.problem);
	free(recording);
}

struct recording *recording_open(const char *path, struct progress *progress)
{
	bool standard = strcmp(path, "-") == 0;
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDONLY | O_CLOEXEC);
	char *problem = fd < 0 ? mem_format("cannot be opened: %s", strerror(errno)) : NULL;
	struct recording *recording = mem_alloc(1, sizeof(*recording));
	struct stat info = { 0 };

	recording->file.source =
		(struct source){ .fd = -1, .next = recording_next, .close = recording_close };
	recording->file.problem = problem;
	recording->progress = progress;
	fstat(fd, &info);
	recording->size = info.st_size;
	lines_open(&recording->lines, fd,
		   S_ISREG(info.st_mode)
			   ? open_segments(recording, fd, standard ? "/dev/stdin" : path)
			   : UINT64_MAX);
	return recording;
}

/* A decompressed recording differs from saved --json output only in its first line. */
static bool has_header(const char *text, size_t length)
{
	autofree char *copy = mem_check(strndup(text, length));
	char *first = copy + strspn(copy, SPACE BYTE_ORDER_MARK);
	struct json_line line = { 0 };

	*strchrnul(first, '\n') = '\0';
	json_read_line(&line, first, strlen(first));
	snapshot_free(line.window);
	return line.type == LINE_HEADER || line.schema > JSON_SCHEMA;
}

const char *recording_kind(const char *path)
{
	const char *start, *kind = NULL;
	struct lines lines;
	size_t length;

	lines_open(&lines, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), UINT64_MAX);
	start = lines_peek(&lines, &length);
	if (starts_with(start, length, "PERFILE") || starts_with(start, length, "PERFFILE") ||
	    starts_with(start, length, "2ELIFREP"))
		kind = "a perf.data";
	else if ((lines.gzip && starts_with(start, length, OUR_START)) || has_header(start, length))
		kind = "a recording";
	lines_close(&lines);
	return kind;
}
