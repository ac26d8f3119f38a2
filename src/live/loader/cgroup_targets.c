#include "live/loader/cgroup_targets.h"

#include "kwork.skel.h"
#include "system/cgroups.h"
#include "util/cgroup_name.h"
#include "util/mem.h"

#include <bpf/bpf.h>
#include <stdio.h>
#include <string.h>

static void set_add(const struct bpf_map *set, __u64 key)
{
	bpf_map_update_elem(bpf_map__fd(set), &key, &(bool){ true }, BPF_ANY);
}

void cgroup_targets_add(const struct probes *probes, uint64_t id)
{
	set_add(probes->skel->maps.target_cgroups, id);
}

bool cgroup_targets_confirm(const struct probes *probes, uint64_t id)
{
	return !bpf_map_update_elem(bpf_map__fd(probes->skel->maps.target_cgroups), &id,
				    &(bool){ true }, BPF_EXIST);
}

void cgroup_targets_remove(const struct probes *probes, uint64_t id)
{
	bpf_map_delete_elem(bpf_map__fd(probes->skel->maps.target_cgroups), &id);
}

static void list_path(const struct probes *probes, const char *path)
{
	autofree char *rest = mem_format("/%s", path + (*path == '/'));
	__u64 hash = 0;

	for (char *slash; (slash = strrchr(rest, '/')); *slash = '\0') {
		union kw_cgroup_name name = { 0 };

		snprintf(name.text, sizeof(name), "%s", slash + 1);
		hash = cgroup_path_hash(hash, &name);
	}
	set_add(probes->skel->maps.target_paths, hash);
}

/* The filter may be a prefix of a container's id, so the path that it matched is listed too. */
static void list_match(const char *path, uint64_t id, void *context)
{
	const struct probes *probes = context;

	cgroup_targets_add(probes, id);
	list_path(probes, probes->config.targets.cgroup_is_short ? cgroup_skip_slices(path) : path);
}

void cgroup_targets_list(const struct probes *probes, const struct filter *filter)
{
	if (!probes->config.targets.cgroup || probes->config.targets.new_containers)
		return;
	list_path(probes, filter->cgroup);
	cgroups_find(filter, list_match, (void *)probes);
}
