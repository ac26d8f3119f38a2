#include "symbols/proc.h"

#include "symbols/proc_files.h"
#include "util/mem.h"
#include "util/procfile.h"
#include "util/units.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>

/* A line of /proc/PID/maps. */
struct vma {
	struct mapping mapping;
	struct file_id id;
	bool is_executable;
	const char *name; /* points into the line */
};

/* "START-END rwxp OFFSET MAJOR:MINOR INODE NAME" */
static struct vma parse_line(char *line)
{
	struct vma vma = { .mapping.start = strtoull(line, &line, 16) };

	vma.mapping.end = strtoull(line + 1, &line, 16);
	vma.is_executable = line[3] == 'x';
	vma.mapping.offset = strtoull(line + sizeof("rwxp"), &line, 16);
	vma.id.device = strtoull(line, &line, 16) << 32;
	vma.id.device |= strtoull(line + 1, &line, 16);
	vma.id.inode = strtoull(line, &line, 10);
	vma.name = line + strspn(line, " ");
	return vma;
}

static void add_vma(struct spaces *spaces, int pid, struct vma vma)
{
	vma.mapping.seen_ns = clock_ns(CLOCK_MONOTONIC);
	spaces_map(spaces, pid, vma.mapping, vma.name, &vma.id);
}

static uint64_t bias_of(const struct vma *vma)
{
	return vma->mapping.offset - vma->mapping.start;
}

/* Anonymous code between two mappings of a file is a copy of that file's; see spaces.c. */
static void add_moved_code(struct spaces *spaces, int pid, const struct vma last[3])
{
	const struct vma *before = &last[0], *after = &last[2];
	struct vma moved = last[1];

	if (!moved.is_executable || !after->id.inode || moved.id.inode == after->id.inode ||
	    memcmp(&before->id, &after->id, sizeof(after->id)) != 0 ||
	    before->mapping.end != moved.mapping.start ||
	    moved.mapping.end != after->mapping.start ||
	    (!before->is_executable && bias_of(before) != bias_of(after)) ||
	    space_find(spaces_get(spaces, pid), moved.mapping.start)->object)
		return;
	moved.mapping.offset = moved.mapping.start + bias_of(before);
	moved.id = after->id;
	moved.name = after->name;
	add_vma(spaces, pid, moved);
}

/* Returns false if another thread of the process is worth trying. */
static bool read_maps_file(struct spaces *spaces, int pid, int tid)
{
	autofree char *path = mem_format("/proc/%d/task/%d/maps", pid, tid);
	scoped_procfile file = procfile_open(path);
	struct vma last[3] = { 0 };
	bool any = false;

	if (!file.stream && errno == EACCES)
		return spaces_get(spaces, pid)->denied = true;
	for (; procfile_next(&file); any = true) {
		memmove(last, last + 1, 2 * sizeof(*last));
		last[2] = parse_line(file.line);
		add_moved_code(spaces, pid, last);
		if (last[2].is_executable)
			add_vma(spaces, pid, last[2]);
	}
	return any;
}

/* Returns the next pid or tid in a directory of /proc, or 0 at its end. */
static int next_id(DIR *directory)
{
	const struct dirent *entry;
	int id = 0;

	while (!id && (entry = readdir(directory)))
		id = (int)strtol(entry->d_name, NULL, 10);
	return id;
}

/* A leader that has exited has no mappings, while its other threads still do. */
static void read_process(struct spaces *spaces, int pid)
{
	autofree char *path = mem_format("/proc/%d/task", pid);
	DIR *threads = opendir(path);

	if (!threads)
		return;
	for (int tid; (tid = next_id(threads)) && !read_maps_file(spaces, pid, tid);)
		continue;
	closedir(threads);
}

struct space *proc_read_maps(struct spaces *spaces, int id)
{
	int pid = proc_status_number(id, "Tgid:");

	read_process(spaces, pid);
	return spaces_get(spaces, pid);
}

void proc_read_all_maps(struct spaces *spaces)
{
	DIR *all = opendir("/proc");

	if (!all)
		return;
	for (int pid; (pid = next_id(all));)
		read_process(spaces, pid);
	closedir(all);
}

bool process_is_gone(int pid)
{
	return kill(pid, 0) && errno == ESRCH;
}
