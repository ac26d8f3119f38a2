/* The options that pick tasks, and what they ask of the source. */
#include "cmd/options/options.h"
#include "system/containers.h"
#include "util/log.h"
#include "util/mem.h"

#define SPACES " \t\n"

static void add_process_name(const char *text, struct filter *filter)
{
	const char *name = *text == '/' ? basename(text) : text;
	size_t count = 0;

	while (filter->processes[count])
		count++;
	if (count == MAX_PROCESS_NAMES)
		log_usage_error("--pid takes at most %d names", MAX_PROCESS_NAMES);
	if (!*name || *name == '-' || strpbrk(name, "?[") || strcspn(name, "*") + 1 < strlen(name))
		log_usage_error(
			"--pid: '%s' is not a list of numbers or a name; write it like 1,4-7 or nginx or 'php*'",
			text);
	filter->processes[count] = mem_strdup(name);
}

/* A name may hold spaces, and so may the list of numbers that pidof prints. */
static void add_processes(const char *list, struct options *options)
{
	autofree char *copy = mem_strdup(list);

	if (!list[strspn(list, "," SPACES)])
		log_usage_error("--pid: '%s' is not a list of numbers or a name; it is empty",
				list);
	for (char *rest, *word = strtok_r(copy, ",", &rest); word;
	     word = strtok_r(NULL, ",", &rest)) {
		word += strspn(word, SPACES);
		if (word[strspn(word, "0123456789-" SPACES)])
			add_process_name(word, &options->filter);
		else if (*word && ids_parse(&options->filter.pids, word))
			log_usage_error("--pid: '%s' is not a list of numbers; write it like 1,4-7",
					list);
	}
}

static void set_user(const char *text, struct options *options)
{
	bool is_number = !text[strspn(text, "0123456789")];

	if (options->filter.user || strchr(text, ','))
		log_usage_error("--user takes one user; --by user shows each");
	options->filter.user = text;
	options->filter.uid =
		is_number ? (int64_t)option_number("--user", text, 0, UINT32_MAX - 1) : -1;
}

static void set_once(const char **name, const char *option, const char *text)
{
	if (*name || !*text || strchr(text, ','))
		log_usage_error("%s takes one name; a glob such as 'web-*' selects several",
				option);
	*name = text;
}

static void set_container(const char *text, struct options *options)
{
	set_once(&options->filter.container, "--container", text);
}

static void set_pod(const char *text, struct options *options)
{
	set_once(&options->filter.pod, "--pod", text);
}

static void finish(struct options *options)
{
	struct filter *filter = &options->filter;

	if (!filter->tree || filter->pids.count || *filter->processes)
		return;
	if (!options->workload || filter->tids.count)
		log_usage_error(
			"--tree adds the descendants of a process; give -p, or a command after --");
	filter->command = options->workload[0];
}

const struct option_spec target_options[] = {
	{ "pid", 'p', "LIST",
	  "The tasks of these processes, by number or by name. A name also selects those that start later",
	  OPT_CALL(add_processes) },
	{ "tree", 0, NULL, "Add all descendants of -p; or measure only CMD and its descendants",
	  OPT_TRUE(filter.tree) },
	{ "user", 'u', "USER", "The tasks that run as this user, by name or by number",
	  OPT_CALL(set_user) },
	{ "uid", OPT_ALIAS },
	{ "cgroup", 0, "PATH",
	  "The tasks in this cgroup and below it; a unit name or a container id selects every cgroup that matches",
	  OPT_TEXT(cgroup) },
	{ "container", 0, "NAME", "The tasks in containers of this name, glob or id",
	  OPT_CALL(set_container) },
	{ "pod", 0, "NAMESPACE/NAME", "The tasks in Kubernetes pods of this name or glob",
	  OPT_CALL(set_pod) },
	{ .finish = finish },
};

const struct option_spec cmdline_options[] = {
	{ "cmdlines", 0, NULL,
	  "Put command lines, which may hold secrets, in any output: those of the chosen tasks or of CMD, or else of all",
	  OPT_TRUE(cmdlines) },
	{ 0 },
};

const struct option_spec inherit_options[] = {
	{ "no-inherit", 0, NULL, "With -p, leave out the children that are forked meanwhile",
	  OPT_TRUE(no_inherit) },
	{ 0 },
};

void options_follow_children(struct options *options)
{
	struct filter *filter = &options->filter;

	if (options->no_inherit && (filter->tree || !filter_picks_processes(filter)))
		log_usage_error("--no-inherit is for -p without --tree");
	filter->inherit = !options->no_inherit && !options->files.paths;
}

void options_limit_to_command(struct options *options, enum descendants how)
{
	if (options->filter.command)
		options->live.descendants = DESCENDANTS_ALONE;
	else if (options->workload && !options->all_cpus && !options_pick_tasks(options))
		options->live.descendants = how;
}

static unsigned int keys_of_columns(const struct view *view, const struct columns *columns)
{
	unsigned int keys = 0;

	for (size_t i = 0; columns->count < columns_all(view->report).count && i < columns->count;
	     i++)
		keys |= columns->at[i]->dimension;
	return keys;
}

/* The dimensions that the options name. */
static unsigned int named_keys(const struct options *options)
{
	const struct view *view = &options->view;
	unsigned int keys = view->by | filter_task_dimensions(&options->filter) |
			    keys_of_columns(view, &view->fields) |
			    (keys_of_columns(view, &view->sort) & ~BY(CMDLINE));

	for (size_t i = 0; i < view->profile.spec.nr_keys; i++)
		keys |= DIMENSION_BIT(view->profile.spec.keys[i]);
	return keys | (options->cgroup ? BY(CGROUP) : 0);
}

static bool shows_processes(const struct options *options)
{
	const struct query *query = &options->query;
	unsigned int by = options->view.by;

	if (options->view.report == REPORT_PROFILE)
		return query->sampling.keys & BY(THREAD);
	return ((query->runtime | query->latency | query->events | options->filter.classes) &
		CLASS_BIT(CLASS_TASK)) &&
	       (!by || (by & (BY(THREAD) | BY(PROCESS))));
}

/* Without a request, only a table for people shows command lines, and only those of the targets. */
static bool wants_cmdlines(const struct options *options, unsigned int named)
{
	const struct view *view = &options->view;
	bool to_file = options->records || options->output;
	bool has_targets =
		options->files.paths || options->live.descendants || options_pick_tasks(options);

	if ((named & BY(CMDLINE)) && to_file && !options->cmdlines)
		log_usage_error(
			"command lines can hold secrets, so a file has them only with --cmdlines");
	return options->cmdlines || (named & BY(CMDLINE)) ||
	       (!to_file && view->format && view->format->for_people && has_targets &&
		view->report != REPORT_TIMEHIST && shows_processes(options));
}

void options_add_task_keys(struct options *options)
{
	struct query *query = &options->query;
	const struct filter *filter = &options->filter;
	unsigned int named = named_keys(options);

	if (!options->live.descendants &&
	    (options->cmdlines || filter->command || shows_processes(options)))
		options_limit_to_command(options, DESCENDANTS_STACKS);
	query->keys |= named & (BY_CGROUP_KEYS | BY(USER));
	if ((named & BY_CGROUP_KEYS) ||
	    (!options->files.paths && shows_processes(options) &&
	     options->view.report != REPORT_PROFILE && containers_are_possible()))
		query->keys |= BY(CGROUP);
	if (wants_cmdlines(options, named))
		query->keys |= BY(CMDLINE);
	if (filter->tree && options->files.paths)
		query->keys |= BY(ANCESTORS);
	if (filter_picks_containers(filter))
		query->sampling.keys |= BY(CGROUP);
}
