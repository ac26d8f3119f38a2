#include "file/segments.h"

#include "util/cleanup.h"
#include "util/gzip.h"
#include "util/mem.h"
#include "util/text.h"
#include "json/put.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define HEADER_KEY "segments"
#define HEADER_SPARE_BYTES 96
#define MAX_HEADER_BYTES (256 << 10)
#define OFFSET_DIGITS 15
#define GZIP_ONLY (MAX_WBITS + 16)

static const char *header_text(const struct segments *segments)
{
	return json_object_to_json_string_ext(segments->header, JSON_PLAIN);
}

/* `named_fd` is the file now at `path`: either FILE, or the file that FILE will replace. */
static void set_file(struct segments *segments, int fd, const char *path, int named_fd)
{
	segments->fd = fd;
	segments->directory = path_open_directory(path, named_fd, &segments->name);
	*array_push(segments->at, segments->count) = (struct file_segment){ 0 };
}

void segments_init(struct segments *segments, const struct outfile *file,
		   struct json_object *header)
{
	*segments = (struct segments){ .header = header };
	segments->header_text_bytes = strlen(header_text(segments)) + HEADER_SPARE_BYTES;
	set_file(segments, file->fd, file->path, file->old_fd >= 0 ? file->old_fd : file->fd);
}

struct file_segment *segments_last(const struct segments *segments)
{
	return &segments->at[segments->count - 1];
}

static void update_header(const struct segments *segments)
{
	struct json_object *link;

	json_object_object_del(segments->header, HEADER_KEY);
	if (!*segments->id)
		return;
	link = json_new_object();
	json_put_text(link, "id", segments->id);
	json_put_number(link, "offset", segments->at->offset);
	json_put(segments->header, HEADER_KEY, link);
}

int segments_write_header(struct segments *segments)
{
	struct text_builder member;
	FILE *out = gzip_begin(text_begin(&member), Z_NO_COMPRESSION, NULL);
	autofree char *bytes = NULL;
	ssize_t written;

	update_header(segments);
	fprintf(out, "%-*s\n", (int)segments->header_text_bytes - 1, header_text(segments));
	fclose(out);
	bytes = text_end(&member);
	if (segments->body_at && (off_t)member.size != segments->body_at)
		return -EINVAL;
	written = pwrite(segments->fd, bytes, member.size, 0);
	if (written != (ssize_t)member.size)
		return written < 0 ? -errno : -ENOSPC;
	segments->body_at = written;
	return 0;
}

static void read_header(struct segments *segments, int fd)
{
	autofree unsigned char *bytes = mem_alloc(MAX_HEADER_BYTES, 1);
	autofree unsigned char *text = mem_alloc(MAX_HEADER_BYTES + 1, 1);
	ssize_t size = pread(fd, bytes, MAX_HEADER_BYTES, 0);
	z_stream stream = { .next_in = bytes,
			    .avail_in = MAX(size, 0),
			    .next_out = text,
			    .avail_out = MAX_HEADER_BYTES };

	mem_check(inflateInit2(&stream, GZIP_ONLY) == Z_OK ? text : NULL);
	if (inflate(&stream, Z_FINISH) == Z_STREAM_END) {
		segments->header = json_tokener_parse((char *)text);
		segments->header_text_bytes = stream.total_out;
		segments->body_at = (off_t)stream.total_in;
	}
	inflateEnd(&stream);
}

/* Anyone who can write to the directory can create a file with a segment's name. */
static void add_if_trusted(struct segments *segments, const char *name, uid_t owner)
{
	struct stat info;

	if (!fstatat(segments->directory, name, &info, AT_SYMLINK_NOFOLLOW) &&
	    S_ISREG(info.st_mode) && (info.st_uid == owner || !info.st_uid))
		*array_push(segments->at, segments->count) =
			(struct file_segment){ .name = mem_strdup(name),
					       .offset = strtoull(strrchr(name, '.') + 1, NULL, 10),
					       .size = info.st_size };
}

DEFINE_ORDER(by_offset, struct file_segment, offset)

static void list(struct segments *segments, uid_t owner)
{
	autofree char *pattern =
		mem_format("*.%s.%.*s", segments->id, OFFSET_DIGITS, "???????????????");
	struct dirent **entries = NULL;
	int count = scandirat(segments->directory, ".", &entries, NULL, NULL);

	for (int i = 0; i < count; i++) {
		if (!fnmatch(pattern, entries[i]->d_name, 0))
			add_if_trusted(segments, entries[i]->d_name, owner);
		free(entries[i]);
	}
	free(entries);
	qsort(segments->at + 1, segments->count - 1, sizeof(*segments->at), by_offset);
}

/* FILE's size is read last, since a concurrent join appends a segment before it unlinks it. */
bool segments_find(struct segments *segments, int fd, const char *path)
{
	struct json_object *link;
	struct file_segment *file;
	struct stat info;
	const char *id;

	*segments = (struct segments){ .directory = -1 };
	read_header(segments, fd);
	link = json_object_object_get(segments->header, HEADER_KEY);
	id = json_object_get_string(json_object_object_get(link, "id")) ?: "";
	if (strspn(id, "0123456789abcdef") != SEGMENTS_ID_DIGITS || fstat(fd, &info))
		return false;
	memcpy(segments->id, id, SEGMENTS_ID_DIGITS);
	set_file(segments, fd, path, fd);
	list(segments, info.st_uid);
	fstat(fd, &info);
	file = segments->at;
	file->offset = json_object_get_uint64(json_object_object_get(link, "offset"));
	file->size = MAX(info.st_size - segments->body_at, 0);
	if (segments->count > 1)
		file->size = MIN(file->size, file[1].offset - file->offset);
	return true;
}

void segments_release(struct segments *segments)
{
	for (size_t i = 0; i < segments->count; i++)
		free(segments->at[i].name);
	if (segments->count)
		close(segments->directory);
	free(segments->at);
	free(segments->name);
	json_object_put(segments->header);
	*segments = (struct segments){ 0 };
}

bool segments_are_own(const struct segments *segments)
{
	autofree char *start = mem_format("%s.%s.", segments->name ?: "", segments->id);

	return segments->count < 2 || text_starts_with(segments->at[1].name, start);
}

int segments_open(const struct segments *segments, size_t index)
{
	int fd = openat(segments->directory, segments->at[index].name,
			O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static int sync_header(struct segments *segments)
{
	return segments_write_header(segments) ?: fdatasync(segments->fd) ? -errno : 0;
}

/* Syncs the header first, so that no segment exists before FILE has its id. */
static int choose_id(struct segments *segments)
{
	uint32_t random = 0;
	int err;

	(void)!getrandom(&random, sizeof(random), GRND_INSECURE);
	snprintf(segments->id, sizeof(segments->id), "%0*" PRIx32, SEGMENTS_ID_DIGITS, random);
	err = sync_header(segments);
	if (err)
		*segments->id = '\0';
	return err;
}

static void sync_directory(const struct segments *segments)
{
	int fd = openat(segments->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	fsync(fd);
	close(fd);
}

static int create(const struct segments *segments, const char *name)
{
	int fd = openat(segments->directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
			S_IRUSR | S_IWUSR);

	if (fd < 0)
		return -errno;
	file_copy_rights(segments->fd, fd);
	sync_directory(segments);
	return fd;
}

int segments_add(struct segments *segments, uint64_t wall_ns)
{
	const struct file_segment *last = segments_last(segments);
	struct file_segment next = { .offset = last->offset + last->size, .wall_ns = wall_ns };
	int err = *segments->id ? 0 : choose_id(segments), fd;

	if (err)
		return err;
	next.name = mem_format("%s.%s.%0*" PRIu64, segments->name, segments->id, OFFSET_DIGITS,
			       next.offset);
	fd = create(segments, next.name);
	if (fd < 0)
		free(next.name);
	else
		*array_push(segments->at, segments->count) = next;
	return fd;
}

int segments_restore_last(const struct segments *segments, int removed_fd)
{
	int fd = create(segments, segments_last(segments)->name);
	int err = fd < 0 ? 0 : file_copy(removed_fd, fd);

	if (err) {
		unlinkat(segments->directory, segments_last(segments)->name, 0);
		close(fd);
	}
	return err ?: fd;
}

static int remove_first(struct segments *segments)
{
	if (unlinkat(segments->directory, segments->at[1].name, 0) && errno != ENOENT)
		return -errno;
	free(segments->at[1].name);
	segments->count--;
	memmove(segments->at + 1, segments->at + 2, (segments->count - 1) * sizeof(*segments->at));
	return 0;
}

size_t segments_oldest(const struct segments *segments)
{
	return !segments->at->size && segments->count > 1;
}

/* If the header cannot be rewritten, offsets in --time merely count from an earlier start. */
int segments_drop_oldest(struct segments *segments, bool is_size_limited)
{
	int err = segments_oldest(segments)		       ? remove_first(segments)
		  : ftruncate(segments->fd, segments->body_at) ? -errno
							       : 0;

	if (err)
		return err;
	*segments->at = (struct file_segment){ .offset = segments->at[1].offset };
	json_put_time(segments->header, segments->at[1].wall_ns, true);
	json_object_object_del(segments->header, HEADER_SIZE_LIMITED);
	json_put_flag(segments->header, HEADER_SIZE_LIMITED, is_size_limited);
	segments_write_header(segments);
	return 0;
}

/* FILE's offset is synced first, so that FILE and the segment agree after a crash. */
static int append_first(struct segments *segments, int fd)
{
	struct file_segment *file = segments->at;
	off_t end = segments->body_at + (off_t)file->size;
	int err;

	if (ftruncate(segments->fd, end) || lseek(segments->fd, end, SEEK_SET) < 0)
		return -errno;
	file->offset = file[1].offset - file->size;
	err = sync_header(segments) ?: file_copy(fd, segments->fd) ?: fdatasync(segments->fd) ? -errno : 0;
	if (err) {
		(void)!ftruncate(segments->fd, end);
		return err;
	}
	file->size = lseek(segments->fd, 0, SEEK_CUR) - segments->body_at;
	file->length_ns += file[1].length_ns;
	return 0;
}

/* Needs free space for one segment at a time. A segment that was removed leaves a gap. */
int segments_join(struct segments *segments)
{
	int err = 0;

	if (!*segments->id)
		return 0;
	while (!err && segments->count > 1) {
		autoclose int fd = segments_open(segments, 1);

		err = fd >= 0 ? append_first(segments, fd) : fd == -ENOENT ? 0 : fd;
		err = err ?: remove_first(segments);
	}
	if (err)
		return err;
	*segments->id = '\0';
	return sync_header(segments);
}

void segments_remove(struct segments *segments)
{
	while (segments->count > 1 && !remove_first(segments))
		continue;
}

int segments_commit_over(struct outfile *file)
{
	struct segments old = { 0 };
	bool has_segments = file->old_fd >= 0 && segments_find(&old, file->old_fd, file->path);
	int err = outfile_commit(file);

	if (!err && has_segments && segments_are_own(&old))
		segments_remove(&old);
	segments_release(&old);
	return err;
}

void segments_copy_rights(const struct segments *segments)
{
	for (size_t i = 1; i < segments->count; i++) {
		autoclose int fd = segments_open(segments, i);

		if (fd >= 0)
			file_copy_rights(segments->fd, fd);
	}
}
