#include "model/dimension.h"

#include "model/sleep.h"
#include "util/hash.h"

#include <strings.h>

#define VALUE(name, ...)                                                                           \
	static struct dimension_value name(const struct keys *keys)                                \
	{                                                                                          \
		return (struct dimension_value){ __VA_ARGS__ };                                    \
	}

/* Names are unique only within a pod, or a namespace. */
VALUE(container, keys->task->cgroup.container,
      .start_ns = hash_with_text(hash_with_text(0, keys->task->cgroup.namespace),
				 keys->task->cgroup.pod))
VALUE(pod, keys->task->cgroup.pod, .start_ns = hash_with_text(0, keys->task->cgroup.namespace))
VALUE(unit, .text = keys->task->cgroup.unit)
VALUE(user, .text = keys->task->user)

/* An id means nothing without its host. */
VALUE(thread, keys->host, keys->task->id.tid, keys->task->id.start_ns)
VALUE(process, keys->host, keys->task->id.pid, keys->task->id.process_start_ns)
VALUE(name, .text = keys->name)
VALUE(cpu, .id = keys->cpu)
VALUE(cgroup, .text = keys->task->cgroup.path)
VALUE(host, .text = keys->host)
VALUE(context, .text = keys->context)
VALUE(dso, .text = keys->frame->object)
VALUE(symbol, .text = keys->frame->name, .id = keys->frame->kind)
VALUE(state, .text = state_names[keys->state])
VALUE(srcline, .text = frame_line(keys->frame))

/* clang-format off */
const struct dimension_info dimensions[DIMENSIONS] = {
	/*                  --by               -s                filter            sample key */
	[DIM_NAME]    = { { { 1, "name" },     { 0 },            { 2, "name" } },
			  .filter_label = "name", .value = name },
	[DIM_CPU]     = { { { 2, "cpu" },      { 7, "cpu" },     { 1, "cpu" },     { 2, "cpu" } },
			  "CPU", "CPU", BY(CPU), cpu },
	[DIM_CLASS]   = { .uses = { { 3, "class" } } },
	[DIM_QUEUE]   = { .uses = { { 4, "queue" } } },
	[DIM_QUEUER]  = { .uses = { { 5, "queuer" } } },
	[DIM_THREAD]  = { { { 6, "thread" },   { 3, "tid" },     { 4, "tid" },     { 1, "thread" } },
			  "Tid:Command", "thread", BY(THREAD), thread },
	[DIM_PROCESS] = { { { 7, "process" },  { 2, "pid" },     { 3, "pid" } },
			  "Pid:Command", "tasks of process", BY(THREAD), process },
	[DIM_COMM]    = { { { 8, "comm" },     { 1, "comm" },    { 7, "comm" } },
			  "Command", "command", .value = name },
	[DIM_CGROUP]  = { { { 9, "cgroup" },   { 8, "cgroup" },  { 5, "cgroup" },  { 3, "cgroup" } },
			  "Cgroup", "tasks in cgroup", BY(CGROUP), cgroup },
	[DIM_CONTAINER] = { { { 11, "container" }, { 12, "container" }, { 10, "container" } },
			  "Container", "tasks in container", BY(CGROUP), container },
	[DIM_POD]     = { { { 12, "pod" },     { 13, "pod" },    { 11, "pod" } },
			  "Pod", "tasks in pod", BY(CGROUP), pod },
	[DIM_UNIT]    = { { { 13, "unit" },    { 14, "unit" } },
			  "Unit", NULL, BY(CGROUP), unit },
	[DIM_USER]    = { { { 14, "user" },    { 15, "user" },   { 12, "user" },   { 6, "user" } },
			  "User", "tasks of user", BY(USER), user },
	[DIM_HOST]    = { { { 10, "host" },    { 10, "host" } },
			  "Host", .value = host },
	[DIM_CONTEXT] = { { { 0 },             { 9, "context" }, { 6, "context" }, { 4, "context" } },
			  "Context", "samples in", BY(CONTEXT), context },
	[DIM_DSO]     = { { { 0 },             { 4, "dso" },     { 8, "dso" } },
			  "Shared Object", "code in", .value = dso },
	[DIM_SYMBOL]  = { { { 0 },             { 5, "symbol" },  { 9, "symbol" } },
			  "Symbol", "functions", .value = symbol },
	[DIM_SRCLINE] = { { { 0 },             { 6, "srcline" }, { 0 },            { 5, "srcline" } },
			  "Source:Line", NULL, BY(SRCLINE), srcline },
	[DIM_STATE]   = { { { 0 },             { 11, "state" } },
			  "State", .value = state },
};
/* clang-format on */

struct dimension_list dimension_list(enum dimension_use use)
{
	struct dimension_list list = { 0 };

	for (enum dimension dimension = 0; dimension < DIMENSIONS; dimension++) {
		unsigned int position = dimensions[dimension].uses[use].position;

		if (!position)
			continue;
		list.at[position - 1] = dimension;
		list.words[position - 1] = dimensions[dimension].uses[use].word;
		list.count++;
	}
	return list;
}

unsigned int dimension_sample_keys(unsigned int set)
{
	unsigned int keys = 0;

	for (enum dimension dimension = 0; dimension < DIMENSIONS; dimension++)
		keys |= set & DIMENSION_BIT(dimension) ? dimensions[dimension].sample_keys : 0;
	return keys;
}

enum dimension dimension_named(enum dimension_use use, const char *word)
{
	enum dimension dimension = 0;

	while (dimension < DIMENSIONS &&
	       !(dimensions[dimension].uses[use].word &&
		 strcasecmp(word, dimensions[dimension].uses[use].word) == 0))
		dimension++;
	return dimension;
}
