#include "live/hooks.h"

#include "kwork.skel.h"
#include "live/plan.h"
#include "util/log.h"
#include "util/mem.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <stdio.h>
#include <string.h>

#define TRACEPOINT_SECTION "tp_btf/"

enum need {
	NEED_TASKS = 1 << 0,
	NEED_RUNTIME = 1 << 1,
	NEED_SOFTIRQ_LATENCY = 1 << 2,
	NEED_WORK_RUNTIME = 1 << 3,
	NEED_WORK_LATENCY = 1 << 4,
	NEED_QUEUES = 1 << 5,
	NEED_WAKEUPS = 1 << 6,
	NEED_DESCENDANTS = 1 << 7,
	NEED_SWITCHES = 1 << 8,
	NEED_BLAME = 1 << 9, /* has its own programs for switches and wakeups */
	NEED_ECHOES = 1 << 10,
	NEED_ALWAYS = 1 << 11,
};

struct hook {
	const char *tracepoint;
	unsigned int needs;  /* any of these */
	bool optional;	     /* depends on the architecture and the kernel's configuration */
	const char *program; /* where the tracepoint has several */
};

/* An event that ends something comes before the one that begins it, so that nothing stays open. */
static const struct hook hooks[] = {
	{ "cpuhp_exit", NEED_ALWAYS, true, NULL },
	{ "irq_handler_exit", NEED_RUNTIME, false, NULL },
	{ "irq_handler_entry", NEED_RUNTIME, false, NULL },
#define X(name)                                                                                    \
	{ #name "_exit", NEED_RUNTIME, true, NULL }, { #name "_entry", NEED_RUNTIME, true, NULL },
	KW_VECTORS(X)
#undef X
		{ "softirq_exit", NEED_RUNTIME, false, NULL },
	{ "softirq_entry", NEED_RUNTIME | NEED_SOFTIRQ_LATENCY, false, NULL },
	{ "softirq_raise", NEED_SOFTIRQ_LATENCY, false, NULL },
	{ "task_rename", NEED_TASKS, false, NULL },
	{ "sched_switch", NEED_SWITCHES, false, "on_switch" },
	{ "sched_wakeup", NEED_WAKEUPS, false, "on_wakeup" },
	{ "sched_wakeup_new", NEED_WAKEUPS, false, "on_wakeup_new" },
	{ "sched_switch", NEED_BLAME, false, "blame_switch" },
	{ "sched_migrate_task", NEED_BLAME, false, NULL },
	{ "sched_wakeup", NEED_BLAME, false, "blame_wakeup" },
	{ "sched_wakeup_new", NEED_BLAME, false, "blame_wakeup_new" },
	{ "sched_waking", NEED_ECHOES, false, NULL },
	{ "workqueue_execute_end", NEED_WORK_RUNTIME, false, NULL },
	{ "workqueue_execute_start", NEED_WORK_RUNTIME | NEED_WORK_LATENCY, false, NULL },
	{ "workqueue_queue_work", NEED_QUEUES, false, NULL },
	{ "sched_process_fork", NEED_DESCENDANTS, false, NULL },
	{ "sched_process_exec", NEED_DESCENDANTS, false, NULL },
};

static unsigned int needs_of(const struct kw_config *config)
{
	unsigned int scheduler = (plan_has_tasks(config) ? NEED_SWITCHES : 0) |
				 (config->task_latency ? NEED_WAKEUPS : 0);

	return NEED_ALWAYS | (config->blame.pairs ? NEED_BLAME : scheduler) |
	       (plan_has_tasks(config) ? NEED_TASKS : 0) | (config->runtime ? NEED_RUNTIME : 0) |
	       (config->softirq_latency ? NEED_SOFTIRQ_LATENCY : 0) |
	       (config->work_runtime ? NEED_WORK_RUNTIME : 0) |
	       (config->work_latency ? NEED_WORK_LATENCY : 0) | (config->queues ? NEED_QUEUES : 0) |
	       (config->singles.echoes ? NEED_ECHOES : 0) |
	       (config->targets.loader ? NEED_DESCENDANTS : 0);
}

/* The skeleton's entry holds both the program and the place for its link. */
static const struct bpf_prog_skeleton *program_for(const struct kwork *skel,
						   const struct hook *hook)
{
	const struct bpf_prog_skeleton *entry = skel->skeleton->progs;
	char section[64];

	snprintf(section, sizeof(section), TRACEPOINT_SECTION "%s", hook->tracepoint);
	while (strcmp(hook->program ? entry->name : bpf_program__section_name(*entry->prog),
		      hook->program ?: section) != 0)
		entry++;
	return entry;
}

static bool kernel_has(const struct btf *kernel, const char *tracepoint)
{
	char name[64];

	snprintf(name, sizeof(name), "btf_trace_%s", tracepoint);
	return btf__find_by_name_kind(kernel, name, BTF_KIND_TYPEDEF) > 0;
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

int hooks_choose(struct kwork *skel, const struct kw_config *config, const struct btf *kernel)
{
	unsigned int needs = needs_of(config);

	for (const struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
		bool wanted = hook->needs & needs;
		bool present = wanted && kernel_has(kernel, hook->tracepoint);

		bpf_program__set_autoload(*program_for(skel, hook)->prog, present);
		if (wanted && !present && hook->optional) {
			warn_of_missing_vector(hook->tracepoint);
		} else if (wanted && !present) {
			log_error(
				"this kernel has no %s tracepoint; choose other classes with -k, or "
				"boot a kernel with CONFIG_EVENT_TRACING",
				hook->tracepoint);
			return -ENOTSUP;
		}
	}
	bpf_program__set_autoload(skel->progs.sync_cpu, needs & NEED_TASKS);
	bpf_program__set_autoload(skel->progs.identify_file, config->unwind);
	bpf_program__set_autoload(skel->progs.on_sample, config->sampling.stacks);
	bpf_program__set_autoload(skel->progs.name_address,
				  config->sampling.stacks || config->singles.kernel_depth);
	return 0;
}

int hooks_attach(struct kwork *skel)
{
	for (const struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
		const struct bpf_prog_skeleton *entry = program_for(skel, hook);

		if (!bpf_program__autoload(*entry->prog))
			continue;
		*entry->link = bpf_program__attach(*entry->prog);
		if (!*entry->link) {
			int err = -errno;

			log_error("cannot attach to the %s tracepoint: %s; -v shows more",
				  hook->tracepoint, strerror(-err));
			return err;
		}
	}
	return 0;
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
