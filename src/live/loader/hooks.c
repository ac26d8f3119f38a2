#include "live/loader/hooks.h"

#include "kwork.skel.h"
#include "live/loader/kernel_types.h"
#include "live/loader/plan.h"
#include "util/log.h"
#include "util/mem.h"

#include <bpf/bpf.h>
#include <string.h>

/* Other architectures report their timer and IPIs as ordinary IRQs. */
static void warn_of_missing_vector(const char *tracepoint)
{
#ifdef __x86_64__
	if (strcmp(tracepoint, "local_timer_entry") == 0)
		log_error(
			"this kernel has no %s tracepoint, so timer interrupts count as the time of what they interrupt",
			tracepoint);
#endif
}

static int choose(struct hooks *hooks, const struct hook *hook, const struct btf *kernel)
{
	if (!hook->wanted)
		return 0;
	if (kernel_has_tracepoint(kernel, hook->tracepoint)) {
		hooks->chosen[hooks->count++] = *hook;
		bpf_program__set_autoload(hook->program, true);
	} else if (hook->optional) {
		warn_of_missing_vector(hook->tracepoint);
	} else {
		log_error(
			"this kernel has no %s tracepoint; choose other classes with -k, or boot a kernel with CONFIG_EVENT_TRACING",
			hook->tracepoint);
		return -ENOTSUP;
	}
	return 0;
}

/* Other modules run these programs, or attach them to perf events. */
static void choose_unattached(struct kwork *skel, const struct kw_config *config)
{
	bpf_program__set_autoload(skel->progs.sync_cpu, plan_has_tasks(config));
	bpf_program__set_autoload(skel->progs.check_labels, config->runtime);
	bpf_program__set_autoload(skel->progs.list_processes, config->processes.followed);
	bpf_program__set_autoload(skel->progs.begin_open_waits, config->task_latency);
	bpf_program__set_autoload(skel->progs.list_open_waits, config->task_latency);
	bpf_program__set_autoload(skel->progs.identify_file,
				  config->unwind || config->finds_runtimes);
	bpf_program__set_autoload(skel->progs.on_sample,
				  config->sampling.stacks && (config->sleeps.stack_event ||
							      !config->sleeps.stack_states));
	bpf_program__set_autoload(skel->progs.begin_phases, config->sleeps.timed);
	bpf_program__set_autoload(skel->progs.list_open_sleeps, config->sleeps.has_causes);
	bpf_program__set_autoload(skel->progs.walk_parked_stacks, config->sleeps.stack_states);
	bpf_program__set_autoload(skel->progs.name_address,
				  config->sampling.stacks || config->events.kernel_depth);
}

/* The tracepoint is cheaper, and needs no kprobes, which some kernels refuse. */
static void choose_return_hook(struct hooks *hooks, struct kwork *skel,
			       const struct kw_config *config, const struct btf *kernel)
{
	struct hook hook = { "sched_exit_tp", .program = skel->progs.on_sched_exit };

	if (!kernel_has_tracepoint(kernel, hook.tracepoint))
		hook = (struct hook){ .program = skel->progs.on_finish_switch,
				      .optional = config->targets.follows_wakers };
	bpf_program__set_autoload(hook.program, true);
	hooks->chosen[hooks->count++] = hook;
}

#define HOOK(name, function, ...)                                                                  \
	((struct hook){ name, skel->progs.function, .wanted = __VA_ARGS__ })
#define VECTOR_HOOKS(name)                                                                         \
	HOOK(#name "_exit", on_vector_exit, config->runtime, .optional = true),                    \
		HOOK(#name "_entry", on_##name##_entry, config->runtime, .optional = true),

int hooks_choose(struct hooks *hooks, struct kwork *skel, const struct kw_config *config,
		 const struct btf *kernel)
{
	/* In order of attaching: each exit before its entry, so that no entry is left open. */
	const struct hook table[] = {
		HOOK("cpuhp_exit", on_hotplug, true, .optional = true),
		HOOK("module_load", check_labels, config->work_runtime || config->work_latency,
		     .optional = true),
		HOOK("cgroup_rmdir", on_cgroup_removed, config->targets.cgroup, .is_early = true),
		HOOK("cgroup_mkdir", on_cgroup_made, config->targets.cgroup, .is_early = true),
		HOOK("sched_process_exit", on_process_exit, config->processes.followed,
		     .is_early = true),
		HOOK("sched_process_exec", on_exec,
		     config->processes.cmdlines || config->targets.loader, .is_early = true),
		HOOK("task_rename", on_process_renamed, config->processes.followed,
		     .is_early = true),
		HOOK("sched_process_fork", on_fork,
		     config->processes.followed || config->targets.loader, .is_early = true),
		HOOK("irq_handler_exit", on_irq_exit, config->runtime),
		HOOK("irq_handler_entry", on_irq_entry, config->runtime),
		KW_VECTORS(VECTOR_HOOKS) /* x86 only */
		HOOK("hrtimer_expire_exit", on_hrtimer_exit, config->hyperv_interrupts),
		HOOK("hrtimer_expire_entry", on_hrtimer_entry, config->hyperv_interrupts),
		HOOK("softirq_exit", on_softirq_exit, config->runtime),
		HOOK("softirq_entry", on_softirq_entry, config->runtime || config->softirq_latency),
		HOOK("softirq_raise", on_softirq_raise,
		     config->softirq_latency || config->sleeps.has_causes),
		HOOK("contention_end", on_contention_end, config->sleeps.has_causes),
		HOOK("contention_begin", on_contention_begin, config->sleeps.has_causes),
		HOOK("task_rename", on_rename, plan_has_tasks(config)),
		HOOK("cgroup_attach_task", on_cgroup_joined,
		     plan_has_tasks(config) && config->cgroups),
		HOOK("sched_switch", on_switch,
		     plan_has_tasks(config) && !config->blame.pairs && !config->sleeps.timed),
		HOOK("sched_switch", on_switch_blame, config->blame.pairs && !config->sleeps.timed),
		HOOK("sched_switch", on_switch_sleep, config->sleeps.timed),
		HOOK("sched_migrate_task", on_migrate, config->blame.pairs),
		HOOK("sched_waking", on_waking,
		     (config->task_latency || config->events.self_induced) &&
			     !config->sleeps.timed),
		HOOK("sched_waking", on_waking_sleep, config->sleeps.timed),
		HOOK("sched_wakeup_new", on_wakeup_new,
		     config->task_latency || config->sleeps.timed),
		HOOK("workqueue_execute_end", on_work_end, config->work_runtime),
		HOOK("workqueue_execute_start", on_work_start,
		     config->work_runtime || config->work_latency),
		HOOK("workqueue_queue_work", on_work_queued, config->queues),
	};
	struct bpf_program *program;
	int err = 0;

	_Static_assert(ARRAY_SIZE(table) < MAX_HOOKS, "MAX_HOOKS is too small");
	bpf_object__for_each_program(program, skel->obj)
		bpf_program__set_autoload(program, false);
	choose_unattached(skel, config);
	if (plan_hooks_returns(config))
		choose_return_hook(hooks, skel, config, kernel);
	for (size_t i = 0; !err && i < ARRAY_SIZE(table); i++)
		err = choose(hooks, &table[i], kernel);
	return err;
}

/* The function is static, so the compiler may have made a clone of it under another name. */
static struct bpf_link *attach_to_end_of_switch(const struct bpf_program *program)
{
	static const char *const names[] = { "finish_task_switch.isra.0", "finish_task_switch",
					     "finish_task_switch.constprop.0" };
	struct bpf_link *link = NULL;

	for (size_t i = 0; !link && i < ARRAY_SIZE(names); i++)
		link = bpf_program__attach_kprobe(program, false, names[i]);
	return link;
}

static struct bpf_link *attach(const struct bpf_program *program, const char *tracepoint)
{
	if (!tracepoint)
		return attach_to_end_of_switch(program);
	return bpf_program__type(program) == BPF_PROG_TYPE_RAW_TRACEPOINT
		       ? bpf_program__attach_raw_tracepoint(program, tracepoint)
		       : bpf_program__attach_trace(program);
}

int hooks_attach(struct hooks *hooks, bool early)
{
	array_for_each(hook, hooks->chosen, hooks->count) {
		if (hook->is_early != early)
			continue;
		hook->link = attach(hook->program, hook->tracepoint);
		/* An explanation goes on without the kprobe. */
		if (!hook->link && (hook->tracepoint || !hook->optional)) {
			int err = -errno;

			if (!hook->tracepoint)
				log_error(
					"the stacks of sleeps need the sched_exit_tp tracepoint or a kprobe on finish_task_switch, and this kernel or its lockdown allows neither; `kwork offcpu' needs no stacks");
			else
				log_error("cannot attach to the %s tracepoint: %s; -v shows more",
					  hook->tracepoint, strerror(-err));
			return err;
		}
	}
	return 0;
}

/* In reverse: to remove the first of a tracepoint's two programs, the kernel waits for RCU. */
void hooks_detach(struct hooks *hooks)
{
	while (hooks->count)
		bpf_link__destroy(hooks->chosen[--hooks->count].link);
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
