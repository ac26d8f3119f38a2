#include "cmd/run/targets.h"

#include "system/cgroups.h"
#include "system/containers.h"
#include "system/machine.h"
#include "system/users.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/procfile.h"
#include "util/text.h"

#include <glob.h>

/* A name that the user gave, among those that exist. */
struct search {
	const struct filter *filter;
	const char *wanted;
	char *nearest;
	bool found;
};

static size_t distance(const char *wanted, const char *name)
{
	return strcasestr(name, wanted) ? 0 : text_distance(wanted, name);
}

static void consider(struct search *search, const char *name)
{
	if (!name || (search->nearest &&
		      distance(search->wanted, name) >= distance(search->wanted, search->nearest)))
		return;
	free(search->nearest);
	search->nearest = mem_strdup(name);
}

static void note_if_absent(struct search *search, const char *kind)
{
	if (!search->found)
		log_note("No %s is called '%s' yet%s%s. One that starts later is measured.", kind,
			 search->wanted, search->nearest ? "; the nearest is " : "",
			 search->nearest ?: "");
	free(search->nearest);
}

static void look_for_process(const char *name)
{
	struct search search = { .wanted = name };
	glob_t files;

	if (!machine_proc_is_ours() || glob("/proc/[0-9]*/comm", GLOB_NOSORT, NULL, &files))
		return;
	for (size_t i = 0; !search.found && i < files.gl_pathc; i++) {
		autofree char *comm = procfile_find(files.gl_pathv[i], "");

		search.found = comm && process_name_matches(name, comm);
		consider(&search, comm);
	}
	globfree(&files);
	note_if_absent(&search, "process");
}

static void consider_cgroup(const char *path, uint64_t id, void *context)
{
	struct search *search = context;
	struct cgroup cgroup = { .path = path };
	struct names names = { 0 };
	autofree char *name = NULL;

	if (search->found || !cgroup_may_be_container(path))
		return;
	container_find_names(&cgroup, &names);
	search->found = filter_allows_container(search->filter, &cgroup);
	if (!search->filter->container)
		cgroup.container = NULL;
	name = cgroup_container_text(&cgroup);
	consider(search, search->filter->pod ? name : cgroup.container);
	names_free(&names);
}

static int look_for_container(const struct filter *filter)
{
	struct search search = { filter, .wanted = filter->container ?: filter->pod };

	if (!cgroup_id("/")) {
		log_error(
			"--container and --pod need cgroup v2, which is not mounted; mount it, or use -p");
		return EXIT_FAILURE;
	}
	cgroups_walk(consider_cgroup, &search);
	note_if_absent(&search, !filter->container ? "pod"
				: filter->pod	   ? "container of that pod"
						   : "container");
	return EXIT_SUCCESS;
}

static int resolve_user(struct filter *filter)
{
	if (filter->user && filter->uid < 0)
		filter->uid = user_find(filter->user);
	if (!filter->user || filter->uid >= 0)
		return EXIT_SUCCESS;
	log_error("no user %s is in /etc/passwd; give the number, which `id -u %s' prints",
		  filter->user, filter->user);
	return EXIT_FAILURE;
}

int targets_resolve(struct options *options)
{
	struct filter *filter = &options->filter;

	if (machine_check_cpus(&filter->cpus))
		return EXIT_USAGE;
	if (machine_check_tasks(&filter->pids, true) || machine_check_tasks(&filter->tids, false) ||
	    resolve_user(filter) || (options->cgroup && cgroup_resolve(options->cgroup, filter)))
		return EXIT_FAILURE;
	/* A command may well start what the filter names. */
	for (char **name = filter->processes; !options->workload && *name; name++)
		look_for_process(*name);
	return filter_picks_containers(filter) ? look_for_container(filter) : EXIT_SUCCESS;
}
