#include "file/recorder.h"

#include "file/lines.h"
#include "file/rollup.h"
#include "util/log.h"
#include "util/mem.h"
#include "json/encode.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* Level 4 takes half the time of the usual 6, for a fifth more bytes. */
#define GZIP_MODE "wb4"

/* The file is rewritten without its old part when that has grown to this share of what is kept. */
#define SPARE_PART 4

/* Places to cut are noted this many times in what is kept. */
#define MARKS_PER_KEEP 32

/* A member begins here, with the interval that begins then. */
struct mark {
	off_t offset;
	uint64_t start_ns;
	uint64_t wall_ns;
};

struct recorder {
	struct recorder_options options;
	struct origin origin;
	char *real_path; /* with --keep */
	int fd;
	gzFile gzip;
	FILE *out; /* into `gzip` */
	size_t line_bytes;
	bool rolls_up; /* the file is ours, to read back and to write into */
	struct rollup rollup;
	struct mark *marks;
	size_t nr_marks;
	size_t marks_capacity;
};

bool recorder_may_write(const struct recorder_options *options)
{
	struct stat info;
	bool exists = options->path && !stat(options->path, &info);

	if (exists && S_ISREG(info.st_mode) && !options->force)
		log_error("%s exists; choose another name with -o, or replace it with -f",
			  options->path);
	else if (options->keep_ns && (!options->path || (exists && !S_ISREG(info.st_mode))))
		log_error("--keep rewrites the recording, so -o must name a regular file");
	else if (!options->path && isatty(STDOUT_FILENO))
		log_error("a recording is not for a terminal; use -o FILE.kwork, or a pipe");
	else
		return true;
	return false;
}

/* A file that is replaced is made anew, so that no one who could read the old one can read this. */
static int create(const struct recorder_options *options)
{
	autofree char *existing = options->path ? realpath(options->path, NULL) : NULL;
	struct stat info;

	if (!options->path)
		return dup(STDOUT_FILENO);
	if (!stat(options->path, &info) && !S_ISREG(info.st_mode))
		return open(options->path, O_WRONLY | O_CLOEXEC);
	if (options->force && existing)
		unlink(existing);
	return open(existing ?: options->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
		    S_IRUSR | S_IWUSR);
}

static ssize_t write_to_gzip(void *cookie, const char *bytes, size_t size)
{
	struct recorder *recorder = cookie;

	recorder->line_bytes += size;
	return (ssize_t)gzfwrite(bytes, 1, size, recorder->gzip);
}

/* Only a file can be synced. */
static int end_member(struct recorder *recorder)
{
	if (fflush(recorder->out) || gzflush(recorder->gzip, Z_FINISH) != Z_OK ||
	    (fdatasync(recorder->fd) && errno != EINVAL))
		return -errno ?: -EIO;
	return 0;
}

static int begin_file(struct recorder *recorder, int fd)
{
	recorder->fd = fd;
	recorder->gzip = mem_check(gzdopen(fd, GZIP_MODE));
	json_write_header(recorder->out, &recorder->origin, recorder->options.arguments);
	return end_member(recorder);
}

static int begin_rollup(struct recorder *recorder)
{
	recorder->rollup =
		(struct rollup){ .at = recorder->rolls_up ? lseek(recorder->fd, 0, SEEK_CUR) : -1 };
	return recorder->rolls_up ? shortcut_write_blank(recorder->fd) : 0;
}

static int end_rollup(struct recorder *recorder)
{
	struct rollup *rollup = &recorder->rollup;
	struct snapshot *sum = sum_take(&rollup->sum);
	int err = 0;

	if (rollup->at >= 0) {
		rollup->shortcut.to = lseek(recorder->fd, 0, SEEK_CUR);
		json_write_rollup(recorder->out, sum);
		err = end_member(recorder);
		rollup->shortcut.end = lseek(recorder->fd, 0, SEEK_CUR);
		err = err ?: shortcut_fill(recorder->fd, rollup->at, rollup->shortcut);
	}
	snapshot_free(sum);
	return err;
}

struct recorder *recorder_open(const struct recorder_options *options, const struct origin *origin)
{
	int fd = create(options), err = fd < 0 ? -errno : 0;
	struct recorder *recorder;

	if (!err) {
		recorder = mem_alloc(1, sizeof(*recorder));
		recorder->options = *options;
		recorder->origin = *origin;
		recorder->real_path =
			options->keep_ns ? mem_check(realpath(options->path, NULL)) : NULL;
		recorder->out = mem_check(fopencookie(
			recorder, "w", (cookie_io_functions_t){ .write = write_to_gzip }));
		recorder->rolls_up = options->path && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR;
		err = begin_file(recorder, fd) ?: begin_rollup(recorder);
		if (!err)
			return recorder;
		recorder_close(recorder, false);
	}
	log_error("cannot write %s: %s", options->path ?: "the recording", strerror(-err));
	return NULL;
}

int recorder_add_singles(struct recorder *recorder, const struct singles *singles)
{
	rollup_add_singles(&recorder->rollup, singles);
	for (size_t i = 0; i < singles->count; i++)
		json_write_single(recorder->out, &singles->at[i]);
	return fflush(recorder->out) ? -errno ?: -EIO : 0;
}

static int copy_rest(int from, off_t offset, int to)
{
	ssize_t copied;

	while ((copied = sendfile(to, from, &offset, INT_MAX)) > 0)
		continue;
	return copied < 0 || fdatasync(to) ? -errno : 0;
}

/* The new file takes the old one's name only when it is whole. */
static int drop_before(struct recorder *recorder, size_t first)
{
	autofree char *path = mem_format("%s.XXXXXX", recorder->real_path);
	int fd = mkostemp(path, O_CLOEXEC), old_fd = recorder->fd, err;
	struct mark *marks = recorder->marks;
	gzFile old = recorder->gzip;
	off_t dropped;

	if (fd < 0)
		return -errno;
	recorder->origin.wall_ns = marks[first].wall_ns;
	err = begin_file(recorder, fd);
	dropped = marks[first].offset - lseek(fd, 0, SEEK_CUR);
	err = err ?: copy_rest(old_fd, marks[first].offset, fd);
	if (!err && rename(path, recorder->real_path))
		err = -errno;
	if (err)
		unlink(path);
	gzclose(old);
	recorder->rollup.at =
		recorder->rollup.at < marks[first].offset ? -1 : recorder->rollup.at - dropped;
	recorder->nr_marks -= first;
	memmove(marks, marks + first, recorder->nr_marks * sizeof(*marks));
	for (size_t i = 0; i < recorder->nr_marks; i++)
		marks[i].offset -= dropped;
	return err;
}

static int keep_the_last(struct recorder *recorder, const struct snapshot *window)
{
	uint64_t keep_ns = recorder->options.keep_ns, now = window->end_ns;
	size_t first = 0;

	if (!recorder->nr_marks)
		*array_push(recorder->marks, recorder->nr_marks, recorder->marks_capacity) =
			(struct mark){ .start_ns = window->start_ns };
	if (now - recorder->marks[recorder->nr_marks - 1].start_ns >= keep_ns / MARKS_PER_KEEP)
		*array_push(recorder->marks, recorder->nr_marks, recorder->marks_capacity) =
			(struct mark){ lseek(recorder->fd, 0, SEEK_CUR), now,
				       snapshot_wall_ns(window, now) };
	if (now - recorder->marks->start_ns < keep_ns + keep_ns / SPARE_PART)
		return 0;
	while (first + 1 < recorder->nr_marks &&
	       now - recorder->marks[first + 1].start_ns >= keep_ns)
		first++;
	return first ? drop_before(recorder, first) : 0;
}

int recorder_add_window(struct recorder *recorder, const struct snapshot *window)
{
	bool due;
	int err;

	recorder->line_bytes = 0;
	json_write_window(recorder->out, window, SIZE_MAX, NULL);
	err = end_member(recorder);
	if (!err && recorder->line_bytes >> 20 >= LONGEST_LINE_MIB) {
		log_error(
			"an interval took over %d MiB, which cannot be read back; use a shorter -I",
			LONGEST_LINE_MIB);
		return -EFBIG;
	}
	due = !err && rollup_add_window(&recorder->rollup, window, recorder->line_bytes);
	if (due)
		err = end_rollup(recorder);
	if (!err && recorder->options.keep_ns)
		err = keep_the_last(recorder, window);
	return err || !due ? err : begin_rollup(recorder);
}

int recorder_close(struct recorder *recorder, bool finished)
{
	int err = 0;

	if (finished) {
		json_write_end(recorder->out);
		err = end_member(recorder);
	}
	fclose(recorder->out);
	gzclose(recorder->gzip);
	snapshot_free(recorder->rollup.sum.snapshot);
	free(recorder->marks);
	free(recorder->real_path);
	free(recorder);
	return err;
}
