#include "system/cgroups.h"

#include "util/cgroup_name.h"
#include "util/cleanup.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/outfile.h"
#include "util/procfile.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/*
 * Returns the mount point of a v1 `controller`, or of v2 for NULL, to be freed. If `below` is not
 * NULL, the mount must contain that path.
 */
static char *mount_point(const char *controller, const char *below)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char *found = NULL, text[PATH_MAX];

	if (!mounts)
		return NULL;
	while (!found && getmntent_r(mounts, &mount, text, sizeof(text))) {
		if (strcmp(mount.mnt_type, controller ? "cgroup" : "cgroup2") == 0 &&
		    (!controller || hasmntopt(&mount, controller)) &&
		    (!below || text_starts_with(below, mount.mnt_dir)))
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
	autofree char *directory = cgroup_directory(NULL, path);
	struct stat info;

	return directory && !stat(directory, &info) && S_ISDIR(info.st_mode) ? info.st_ino : 0;
}

static bool is_directory_on(const char *path, long magic)
{
	struct statfs fs;
	struct stat info;

	return !statfs(path, &fs) && fs.f_type == magic && !stat(path, &info) &&
	       S_ISDIR(info.st_mode);
}

/* For a path through /proc/PID/root, realpath() may lead to another cgroup. */
static char *from_root(const char *path)
{
	autoclose int fd = open(path, O_PATH | O_CLOEXEC);
	autofree char *real = realpath(path, NULL);
	autofree char *root = real ? mount_point(NULL, real) : NULL;

	if (!root || !path_names_file(real, fd) || !is_directory_on(real, CGROUP2_SUPER_MAGIC))
		return NULL;
	return mem_strdup(real[strlen(root)] ? real + strlen(root) : "/");
}

void cgroups_walk(cgroup_visitor *visit, void *context)
{
	autofree char *root = mount_point(NULL, NULL);
	struct stat info;
	FTS *tree;

	if (!root)
		return;
	tree = mem_check(
		fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL));
	for (const FTSENT *entry; (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_D && entry->fts_level && !stat(entry->fts_path, &info))
			visit(entry->fts_path + strlen(root), info.st_ino, context);
	}
	fts_close(tree);
}

struct matches {
	const char *name;
	cgroup_visitor *visit;
	void *context;
	size_t count;
};

static void add_match(struct matches *matches, const char *path, uint64_t id)
{
	if (matches->visit)
		matches->visit(path, id, matches->context);
	matches->count++;
}

static void match_name(const char *path, uint64_t id, void *context)
{
	struct matches *matches = context;

	if (cgroup_matches_name(path, matches->name))
		add_match(matches, path, id);
}

size_t cgroups_find(const struct filter *filter, cgroup_visitor *visit, void *context)
{
	struct matches matches = { filter->cgroup, visit, context, 0 };
	uint64_t id = cgroup_id(filter->cgroup);

	if (id)
		add_match(&matches, filter->cgroup, id);
	if (filter->cgroup_may_be_short)
		cgroups_walk(match_name, &matches);
	return matches.count;
}

int cgroup_resolve(const char *text, struct filter *filter)
{
	autofree char *root = mount_point(NULL, NULL);
	autofree char *under_root = root ? mem_format("%s/%s", root, text) : NULL;
	size_t matches;

	if (!root) {
		log_error("--cgroup needs cgroup v2, which is not mounted; mount it, or use -p");
		return -ENOENT;
	}
	filter->cgroup = from_root(text);
	filter->cgroup_may_be_short = !filter->cgroup && *text != '/';
	filter->cgroup = filter->cgroup ?: from_root(under_root) ?: cgroup_from_root(text);
	matches = cgroups_find(filter, NULL, NULL);
	if (matches > MAX_TARGET_CGROUPS) {
		log_error("%s matches over %s cgroups; give the path of one above them", text,
			  count_text(MAX_TARGET_CGROUPS).text);
		return -E2BIG;
	}
	if (matches)
		return 0;
	if (is_directory_on(text, CGROUP_SUPER_MAGIC))
		log_error("%s is a v1 cgroup; give one under %s, or use -p", text, root);
	else
		log_error("no such cgroup: %s; give a directory under %s", text, root);
	return -ENOENT;
}

/* Each line is "HIERARCHY:CONTROLLER:PATH", and v2 has no controller's name. */
char *cgroup_of_self(const char *controller)
{
	autofree char *label = mem_format(":%s:", controller ?: "");
	scoped_procfile file = procfile_open("/proc/self/cgroup");

	while (procfile_next(&file)) {
		const char *rest = strchrnul(file.line, ':');

		if (text_starts_with(rest, label))
			return mem_strdup(rest + strlen(label));
	}
	return NULL;
}

/* The kernel lists cgroup v2 once it has been mounted, in any namespace. */
bool cgroups_have_v2(void)
{
	autofree char *path = cgroup_of_self(NULL);

	return path;
}
