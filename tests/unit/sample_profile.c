#include "sample_profile.h"

#include "util/mem.h"

#include <linux/perf_event.h>
#include <string.h>

#define TICK_NS 1000000

/* Names from the leaf, parted by spaces. One in capitals is the kernel's. */
static void add(struct profile *profile, const char *context, const char *names, uint64_t ticks,
		uint64_t faults)
{
	autofree char *copy = mem_strdup(names);
	struct stack stack = stack_blank();
	uint32_t frames[8];

	for (char *rest = copy, *name; (name = strsep(&rest, " "));) {
		bool kernel = *name < 'a';
		struct frame frame = { .name = strcmp(name, "evil") == 0 ? HOSTILE_NAME : name,
				       .object = kernel ? "[kernel.kallsyms]" : "/bin/app",
				       .kind = kernel ? FRAME_KERNEL : FRAME_NATIVE };

		frames[stack.depth++] = profile_add_frame(profile, &frame);
	}
	stack.comm = "app";
	stack.context = context;
	stack.frames = frames;
	counts_add(profile_add_stack(profile, &stack),
		   (struct count[]){ { ticks, ticks * TICK_NS }, { faults, faults * 10 } }, 2);
}

struct snapshot *sample_profile(void)
{
	const struct perf_events events = {
		{ { "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, .period = TICK_NS },
		  { "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, .period = 10 } },
		2,
	};
	struct snapshot *snapshot = snapshot_new();
	struct profile *profile =
		profile_like(&(struct profile){ .events = events, .chains = true });

	snapshot->host = names_add(&snapshot->names, "db1");
	snapshot->end_ns = 1000 * TICK_NS;
	snapshot->profile = profile;
	snapshot_cpu(snapshot, NULL, 0);
	add(profile, "task", "spin sixty main", 480, 1);
	add(profile, "task", "spin thirty main", 240, 0);
	add(profile, "task", "spin ten main", 80, 0);
	add(profile, "task", "evil walk walk main", 50, 3);
	add(profile, "softirq:NET_RX", "RECEIVE walk main", 150, 0);
	return snapshot;
}
