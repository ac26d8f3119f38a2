#include "live/cgroups.h"

#include "tables.h"
#include "util/cgroup_name.h"
#include "util/log.h"
#include "util/mem.h"

#include <bpf/bpf.h>
#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MAX_LOOKUPS 100
#define LOOKUP_PAUSE_US 100

/*
 * Of cgroup v2, or of a `controller` of v1. With `holding`, the mount must be a parent of that
 * path. To be freed.
 */
static char *mount_point(const char *controller, const char *holding)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char *found = NULL, text[PATH_MAX];

	if (!mounts)
		return NULL;
	while (!found && getmntent_r(mounts, &mount, text, sizeof(text))) {
		if (strcmp(mount.mnt_type, controller ? "cgroup" : "cgroup2") == 0 &&
		    (!controller || hasmntopt(&mount, controller)) &&
		    (!holding || strncmp(holding, mount.mnt_dir, strlen(mount.mnt_dir)) == 0))
			found = mem_strdup(mount.mnt_dir);
	}
	endmntent(mounts);
	return found;
}

char *cgroup_directory(const char *controller, const char *path)
{
	autofree char *root = mount_point(controller, NULL);

	return root ? mem_format("%s%s", root, path) : NULL;
}

uint64_t cgroup_id(const char *path)
{
	autofree char *whole = cgroup_directory(NULL, path);
	struct stat info;

	return whole && !stat(whole, &info) ? info.st_ino : 0;
}

static bool is_directory_on(const char *path, long magic)
{
	struct statfs fs;
	struct stat info;

	return !statfs(path, &fs) && fs.f_type == magic && !stat(path, &info) &&
	       S_ISDIR(info.st_mode);
}

static char *from_root(const char *path)
{
	autofree char *real = realpath(path, NULL);
	autofree char *root = real ? mount_point(NULL, real) : NULL;

	if (!root || !is_directory_on(real, CGROUP2_SUPER_MAGIC))
		return NULL;
	return mem_strdup(real[strlen(root)] ? real + strlen(root) : "/");
}

/* To be freed; or NULL. */
static char *find_by_short_name(char *root, const char *name)
{
	FTS *tree = mem_check(
		fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL));
	char *found = NULL;

	for (const FTSENT *entry; !found && (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_D &&
		    cgroup_answers_to(entry->fts_path + strlen(root), name))
			found = mem_strdup(entry->fts_path + strlen(root));
	}
	fts_close(tree);
	return found;
}

char *cgroup_resolve(const char *path)
{
	autofree char *root = mount_point(NULL, NULL);
	autofree char *under_root = root ? mem_format("%s/%s", root, path) : NULL;
	char *resolved;

	if (!root) {
		log_error("--cgroup needs cgroup v2, which is not mounted; mount it, or use -p");
		return NULL;
	}
	resolved = from_root(path) ?: from_root(under_root) ?: find_by_short_name(root, path);
	if (resolved)
		return resolved;
	if (is_directory_on(path, CGROUP_SUPER_MAGIC))
		log_error("%s is a v1 cgroup; give one under %s, or use -p", path, root);
	else
		log_error("no such cgroup: %s; give a directory under %s", path, root);
	return NULL;
}

/* An entry is published before it is filled. That takes a microsecond, or a hypervisor's time
 * slice. */
static bool look_up(int map_fd, uint64_t id, struct kw_cgroup *cgroup)
{
	for (int tries = 0; tries < MAX_LOOKUPS; tries++) {
		if (bpf_map_lookup_elem(map_fd, &id, cgroup))
			return false;
		if (cgroup->parent != KW_CGROUP_UNFINISHED)
			return true;
		usleep(LOOKUP_PAUSE_US);
	}
	return false;
}

char *cgroup_path(int map_fd, uint64_t root_id, uint64_t id)
{
	char *path = NULL;

	for (int depth = 0; depth < KW_CGROUP_DEPTH; depth++) {
		struct kw_cgroup cgroup = { 0 };
		char *below = path;

		if (id != root_id && !look_up(map_fd, id, &cgroup))
			break;
		if (!cgroup.parent)
			return path ?: mem_strdup("/");
		path = mem_format("/%.*s%s", KW_CGROUP_NAME_LEN, cgroup.name, below ?: "");
		free(below);
		id = cgroup.parent;
	}
	free(path);
	return NULL;
}
