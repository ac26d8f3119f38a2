#include "live/loader/targets.h"

#include "util/mem.h"

#include <unistd.h>

/* The first `length` bytes of the text must match. */
static void add_pattern(struct kw_targets *targets, const char text[KW_COMM_LEN], size_t length)
{
	struct kw_name_pattern *pattern = &targets->names[targets->nr_names++];

	memcpy(pattern->text, text, KW_COMM_LEN);
	memset(pattern->mask, 0xff, length);
}

/* The patterns match what process_name_matches() does. */
static void add_name(struct kw_targets *targets, const char *name)
{
	size_t whole = strcspn(name, "*"), length = MIN(whole, (size_t)MAX_COMM_LENGTH);
	char text[KW_COMM_LEN] = { 0 };

	_Static_assert(2 * MAX_PROCESS_NAMES <= KW_TARGET_NAMES, "a name may take two patterns");
	memcpy(text, name, length);
	add_pattern(targets, text, name[whole] ? length : length + 1);
	text[length] = ':';
	if (!name[whole])
		add_pattern(targets, text, length + 1);
}

struct kw_targets targets_plan(const struct query *query, const struct live_settings *settings)
{
	const struct filter *filter = query->filter;
	struct kw_targets targets = {
		.cgroup = filter->cgroup || filter_picks_containers(filter),
		.cgroup_is_short = filter->cgroup_may_be_short,
		.new_containers = filter_picks_containers(filter),
		.loader = settings->descendants ? getpid() : 0,
		.loader_limits_stacks = settings->descendants == DESCENDANTS_STACKS,
		.by_id = filter_picks_processes(filter) && !filter->command,
		.inherit = !filter->command && (filter->inherit || filter->tree),
		.tree = filter->tree,
		.none = query_is_kernel_only(query),
		.follows_wakers = query->follows_wakers,
		.by_user = filter->user,
		.uid = filter->uid,
	};

	for (char *const *name = filter->processes; *name; name++)
		add_name(&targets, *name);
	return targets;
}
