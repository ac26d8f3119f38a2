#include "symbols/jit/jit.h"

#include "symbols/jit/formats.h"
#include "symbols/proc_files.h"
#include "util/cleanup.h"
#include "util/mem.h"
#include "util/opener.h"
#include "util/units.h"

#include <fcntl.h>

/* File times come from a coarse clock. */
#define FILE_TIME_SLACK_NS (20 * NS_PER_MS)

#define MISSING_RETRY_NS NS_PER_S

/* The files are opened by their paths each time, since they may appear late, or be replaced. */
struct jit {
	struct jit_index *index;
	int pid; /* 0 for a perf.data */
	uint64_t start_ns;
	bool uses_times;
	_Atomic uint64_t due_ns;
	char *_Atomic dump_path; /* set once; or NULL */

	/* For the thread that refreshes. */
	struct fs_view view;
	bool knows_owner;
	char *map_path; /* NULL before the first refresh of a running process */
	struct jit_cursor map, dump;
	uint64_t refreshed_ns;
	bool is_full;
};

struct jit *jit_new_live(int pid, uint64_t start_ns)
{
	return mem_new(struct jit, jit_index_new(), pid, start_ns, .uses_times = true,
		       .view.root_fd = -1);
}

/* Anyone can put a symlink in /tmp. */
struct jit *jit_new_recorded(const char *root, const char *map_path, bool uses_times)
{
	return mem_new(struct jit, jit_index_new(), .uses_times = uses_times,
		       .view = { .root_fd = root ? open(root, O_PATH | O_CLOEXEC) : -1,
				 .uid = geteuid(),
				 .no_symlinks = true },
		       .map_path = mem_strdup(map_path));
}

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	jit_index_free(jit->index);
	fd_close_at(&jit->view.root_fd);
	free(jit->dump_path);
	free(jit->map_path);
	free(jit);
}

bool jit_set_dump(struct jit *jit, const char *path)
{
	if (jit->dump_path)
		return false;
	jit->dump_path = mem_strdup(path);
	jit->due_ns = 0;
	return true;
}

/* The root stays open, because a runtime may write its map only as it exits. */
static void look_at_process(struct jit *jit)
{
	int inner_pid = proc_status_number(jit->pid, "NSpid:");

	jit->view = (struct fs_view){ .root_fd = proc_open_foreign_root(jit->pid),
				      .uid = proc_status_number(jit->pid, "Uid:"),
				      .gid = proc_status_number(jit->pid, "Gid:"),
				      .no_symlinks = true };
	jit->knows_owner = inner_pid;
	jit->map_path = mem_format("/tmp/perf-%d.map", inner_pid ?: jit->pid);
}

/*
 * Anyone can write in /tmp. A file that is older than the process was left by an earlier user of
 * its pid, and a hard link may lead to any file on that file system.
 */
static bool is_of_process(const struct jit *jit, const struct stat *file)
{
	return monotonic_from(file->st_mtim) + (int64_t)FILE_TIME_SLACK_NS >=
		       (int64_t)jit->start_ns &&
	       file->st_nlink == 1 &&
	       (!jit->knows_owner || !file->st_uid || file->st_uid == jit->view.uid);
}

static FILE *open_file(const struct jit *jit, const char *path, struct stat *info)
{
	autoclose int fd = path ? opener_open(&jit->view, path, info) : -1;

	return fd >= 0 && (!jit->pid || is_of_process(jit, info))
		       ? mem_check(fdopen(fd_take(&fd), "r"))
		       : NULL;
}

static void read_new(struct jit *jit, bool takes_partial_line)
{
	struct jit_reading reading = { .index = jit->index,
				       .cursor = &jit->dump,
				       .since_ns = jit->refreshed_ns,
				       .uses_times = jit->uses_times,
				       .takes_partial_line = takes_partial_line };

	if (!jit->map_path)
		look_at_process(jit);
	jit->refreshed_ns = clock_ns(CLOCK_MONOTONIC);
	reading.file = open_file(jit, jit->dump_path, &reading.info);
	if (!reading.file && !jit->dump.at) {
		reading.cursor = &jit->map;
		reading.file = open_file(jit, jit->map_path, &reading.info);
	}
	jit->due_ns = reading.file ? 0 : jit->refreshed_ns + MISSING_RETRY_NS;
	if (!reading.file)
		return;
	jit->is_full = !(reading.cursor == &jit->map ? perf_map_read : jitdump_read)(&reading);
	(jit->is_full ? jit_index_clear : jit_index_publish)(jit->index);
	fclose(reading.file);
}

bool jit_is_due(const struct jit *jit, uint64_t now_ns)
{
	return now_ns >= jit->due_ns;
}

void jit_refresh(struct jit *jit)
{
	if (!jit->is_full)
		read_new(jit, false);
}

uint64_t jit_site(struct jit *jit, uint64_t address, uint64_t time_ns)
{
	return jit->uses_times ? jit_index_site(jit->index, address, time_ns) : address;
}

/* Part of a file is no use, because what follows may replace any name. */
bool jit_resolve(struct jit *jit, const struct query_batch *batch)
{
	if (!jit->is_full)
		read_new(jit, true);
	for (size_t i = 0; !jit->is_full && i < batch->count; i++) {
		struct symbol_query *query = &batch->queries[i];

		query->name = jit_index_name(jit->index, query->offset, &query->found_at);
	}
	return !jit->is_full;
}
