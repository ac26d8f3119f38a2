#include "live/loader/hooks.h"

#include "kwork.skel.h"
#include "live/loader/kernel_types.h"
#include "live/loader/plan.h"
#include "util/log.h"
#include "util/mem.h"

#include <bpf/bpf.h>
#include <string.h>

enum need {
	NEED_TASKS = 1 << 0,
	NEED_RUNTIME = 1 << 1,
	NEED_SOFTIRQ_LATENCY = 1 << 2,
	NEED_WORK_RUNTIME = 1 << 3,
	NEED_WORK_LATENCY = 1 << 4,
	NEED_QUEUES = 1 << 5,
	NEED_WAKEUPS = 1 << 6,
	NEED_DESCENDANTS = 1 << 7,
	NEED_BLAME = 1 << 8,
	NEED_SELF_INDUCED = 1 << 9,
	NEED_MOVES = 1 << 10,
	NEED_TARGET_CGROUPS = 1 << 11,
	NEED_ALWAYS = 1 << 12,
};

struct hook {
	const char *tracepoint;
	const char *program;
	unsigned int needs; /* any of these */
	bool optional;	    /* depends on the architecture and the kernel's configuration */
};

/* An event that ends something comes before the one that begins it, so that nothing stays open. */
static const struct hook table[] = {
	{ "cpuhp_exit", "on_hotplug", NEED_ALWAYS, true },
	{ "cgroup_rmdir", "on_cgroup_removed", NEED_TARGET_CGROUPS, false },
	{ "cgroup_mkdir", "on_cgroup_made", NEED_TARGET_CGROUPS, false },
	{ "irq_handler_exit", "on_irq_exit", NEED_RUNTIME, false },
	{ "irq_handler_entry", "on_irq_entry", NEED_RUNTIME, false },
#define X(name)                                                                                    \
	{ #name "_exit", "on_vector_exit", NEED_RUNTIME, true },                                   \
		{ #name "_entry", "on_" #name "_entry", NEED_RUNTIME, true },
	KW_VECTORS(X)
#undef X
		{ "softirq_exit", "on_softirq_exit", NEED_RUNTIME, false },
	{ "softirq_entry", "on_softirq_entry", NEED_RUNTIME | NEED_SOFTIRQ_LATENCY, false },
	{ "softirq_raise", "on_softirq_raise", NEED_SOFTIRQ_LATENCY, false },
	{ "task_rename", "on_rename", NEED_TASKS, false },
	{ "cgroup_attach_task", "on_cgroup_joined", NEED_MOVES, false },
	{ "sched_switch", "on_switch", NEED_TASKS, false },
	{ "sched_migrate_task", "on_migrate", NEED_BLAME, false },
	{ "sched_waking", "on_waking", NEED_WAKEUPS | NEED_SELF_INDUCED, false },
	{ "sched_wakeup_new", "on_wakeup_new", NEED_WAKEUPS, false },
	{ "workqueue_execute_end", "on_work_end", NEED_WORK_RUNTIME, false },
	{ "workqueue_execute_start", "on_work_start", NEED_WORK_RUNTIME | NEED_WORK_LATENCY,
	  false },
	{ "workqueue_queue_work", "on_work_queued", NEED_QUEUES, false },
	{ "sched_process_fork", "on_fork", NEED_DESCENDANTS, false },
	{ "sched_process_exec", "on_exec", NEED_DESCENDANTS, false },
};

_Static_assert(ARRAY_SIZE(table) <= MAX_HOOKS, "each hook needs a place for its link");

static unsigned int needs_of(const struct kw_config *config)
{
	return NEED_ALWAYS | (config->blame.pairs ? NEED_BLAME : 0) |
	       (config->task_latency ? NEED_WAKEUPS : 0) |
	       (plan_has_tasks(config) ? NEED_TASKS : 0) | (config->runtime ? NEED_RUNTIME : 0) |
	       (config->softirq_latency ? NEED_SOFTIRQ_LATENCY : 0) |
	       (config->work_runtime ? NEED_WORK_RUNTIME : 0) |
	       (config->work_latency ? NEED_WORK_LATENCY : 0) | (config->queues ? NEED_QUEUES : 0) |
	       (config->events.self_induced ? NEED_SELF_INDUCED : 0) |
	       (plan_has_tasks(config) && config->cgroups ? NEED_MOVES : 0) |
	       (config->targets.cgroup ? NEED_TARGET_CGROUPS : 0) |
	       (config->targets.loader ? NEED_DESCENDANTS : 0);
}

static struct bpf_program *program_of(const struct kwork *skel, const struct hook *hook)
{
	return bpf_object__find_program_by_name(skel->obj, hook->program);
}

/* Other architectures report their timer and IPIs as ordinary IRQs. */
static void warn_of_missing_vector(const char *tracepoint)
{
#ifdef __x86_64__
	if (strcmp(tracepoint, "local_timer_entry") == 0)
		log_error("this kernel has no %s tracepoint, so timer interrupts count as the time "
			  "of what they interrupt",
			  tracepoint);
#endif
}

int hooks_choose(struct hooks *hooks, struct kwork *skel, const struct kw_config *config,
		 const struct btf *kernel)
{
	unsigned int needs = needs_of(config);
	struct bpf_program *program;

	bpf_object__for_each_program(program, skel->obj)
		bpf_program__set_autoload(program, false);
	for (const struct hook *hook = table; hook < table + ARRAY_SIZE(table); hook++) {
		if (!(hook->needs & needs))
			continue;
		if (kernel_has_tracepoint(kernel, hook->tracepoint)) {
			hooks->chosen[hook - table] = true;
			bpf_program__set_autoload(program_of(skel, hook), true);
		} else if (hook->optional) {
			warn_of_missing_vector(hook->tracepoint);
		} else {
			log_error(
				"this kernel has no %s tracepoint; choose other classes with -k, or "
				"boot a kernel with CONFIG_EVENT_TRACING",
				hook->tracepoint);
			return -ENOTSUP;
		}
	}
	bpf_program__set_autoload(skel->progs.sync_cpu, needs & NEED_TASKS);
	bpf_program__set_autoload(skel->progs.begin_open_waits, config->task_latency);
	bpf_program__set_autoload(skel->progs.list_open_waits, config->task_latency);
	bpf_program__set_autoload(skel->progs.identify_file, config->unwind);
	bpf_program__set_autoload(skel->progs.on_sample, config->sampling.stacks);
	bpf_program__set_autoload(skel->progs.name_address,
				  config->sampling.stacks || config->events.kernel_depth);
	return 0;
}

static struct bpf_link *attach(const struct bpf_program *program, const char *tracepoint)
{
	return bpf_program__type(program) == BPF_PROG_TYPE_RAW_TRACEPOINT
		       ? bpf_program__attach_raw_tracepoint(program, tracepoint)
		       : bpf_program__attach(program);
}

int hooks_attach(struct hooks *hooks, const struct kwork *skel)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (!hooks->chosen[i])
			continue;
		hooks->links[i] = attach(program_of(skel, &table[i]), table[i].tracepoint);
		if (!hooks->links[i]) {
			int err = -errno;

			log_error("cannot attach to the %s tracepoint: %s; -v shows more",
				  table[i].tracepoint, strerror(-err));
			return err;
		}
	}
	return 0;
}

void hooks_detach(struct hooks *hooks)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		bpf_link__destroy(hooks->links[i]);
		hooks->links[i] = NULL;
	}
}

__u64 hooks_misses(const struct kwork *skel)
{
	struct bpf_program *program;
	__u64 misses = 0;

	bpf_object__for_each_program(program, skel->obj) {
		struct bpf_prog_info info = { 0 };
		__u32 size = sizeof(info);

		if (bpf_program__autoload(program) &&
		    !bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			misses += info.recursion_misses;
	}
	return misses;
}
