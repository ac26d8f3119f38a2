/*
 * Why a task in a perf.data slept, and who woke it. The BPF programs read that from the kernel's
 * structures. Here there are only the tracepoint's fields and the kernel functions in its call
 * chain.
 */
#include "perfdata/trace.h"
#include "shared/sleep_facts.h"
#include "util/text.h"

/* In sched_switch's prev_state. A parked or idle kernel thread has other bits. */
#define PREV_UNINTERRUPTIBLE 0x02
#define PREV_STOPPED 0x0c

/* In a tracepoint's common_flags. */
#define FLAG_HARDIRQ 0x08
#define FLAG_SOFTIRQ 0x10

/* What the presence of a kernel function in a call chain shows. */
struct evidence {
	unsigned int facts;
	const char *call;
	const char *irq;
	const char *softirq;
	bool enables_softirqs; /* so a softirq under it is one that the task raised itself */
};

static const struct {
	const char *functions[8];
	struct evidence evidence;
} known[] = {
	{ { "io_schedule*" }, { .facts = FACT_IOWAIT } },
	{ { "*_page_fault", "do_mem_abort" }, { .facts = FACT_NO_CALL } },
	{ { "try_to_free_*", "try_to_compact_pages", "*mem_cgroup_handle_over_high" },
	  { .facts = FACT_MEMSTALL } },
	{ { "__mutex_lock*", "rwsem_down_*", "rt_mutex_slowlock*", "__down_common" },
	  { .facts = FACT_KERNEL_LOCK } },
	{ { "pipe_read", "pipe_write", "anon_pipe_*", "unix_*", "__unix_*" },
	  { .facts = FACT_ON_PIPE } },
	{ { "inet_*", "inet6_*", "tcp_*", "udp_*" }, { .facts = FACT_ON_NETWORK } },
	{ { "n_tty_read", "eventfd_read", "timerfd_read*", "inotify_read", "netlink_recvmsg" },
	  { .facts = FACT_ON_EVENTS } },
	{ { "do_exit" }, { .facts = FACT_BY_EXIT } },
	{ { "*send_signal*" }, { .facts = FACT_BY_SIGNAL } },
	{ { "hrtimer_interrupt" }, { .irq = "hrtimer_interrupt" } },
	{ { "net_rx_action" }, { .softirq = "NET_RX" } },
	{ { "blk_done_softirq" }, { .softirq = "BLOCK" } },
	{ { "run_timer_softirq" }, { .softirq = "TIMER" } },
	{ { "hrtimer_run_softirq" }, { .softirq = "HRTIMER" } },
	{ { "rcu_core*" }, { .softirq = "RCU" } },
	{ { "__local_bh_enable_ip" }, { .enables_softirqs = true } },
};

/* A cache of the evidence at each address. */
struct clue {
	UT_hash_handle hh;
	uint64_t address;
	struct evidence evidence;
};

/* The entry of a system call may have no frame, when it only jumps to a helper. */
static struct evidence evidence_of(struct trace *trace, const char *function)
{
	const char *const entries[] = { "__x64_sys_*", "__arm64_sys_*", "__se_sys_*", "__do_sys_*",
					"__sys_*",     "ksys_*",	NULL };

	if (text_matches_any(function, entries)) {
		const char *name = strstr(function, "sys_") + strlen("sys_");
		autofree char *call = mem_format("%.*s", (int)strcspn(name, "."), name);

		return (struct evidence){ .call = names_add(&trace->sideband->names, call) };
	}
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (text_matches_any(function, known[i].functions))
			return known[i].evidence;
	}
	return (struct evidence){ 0 };
}

static const struct evidence *evidence_at(struct trace *trace, uint64_t address)
{
	struct clue *clue = hash_find(trace->clues, &address, sizeof(address));

	if (!clue) {
		clue = hash_get(trace->clues, address, &address, sizeof(address));
		clue->evidence = evidence_of(trace, trace_kernel_function(trace, address));
	}
	return &clue->evidence;
}

/* Of several names for the system call, the outermost is the one that the task used. */
static struct evidence read_chain(struct trace *trace)
{
	struct bytes chain = trace->sample->chain;
	struct evidence sum = { 0 };

	if (bytes_u64(&chain) != (uint64_t)PERF_CONTEXT_KERNEL)
		return sum;
	while (chain.left) {
		uint64_t address = bytes_u64(&chain);
		const struct evidence *frame;

		if (address >= (uint64_t)PERF_CONTEXT_MAX)
			break;
		frame = evidence_at(trace, address);
		sum.facts |= frame->facts;
		sum.call = frame->call ?: sum.call;
		sum.irq = sum.irq ?: frame->irq;
		sum.softirq = sum.softirq ?: frame->softirq;
		sum.enables_softirqs |= frame->enables_softirqs;
	}
	return sum;
}

void trace_read_sleeper(struct trace *trace, const struct trace_record *event,
			struct trace_phase *phase)
{
	struct evidence evidence = read_chain(trace);

	phase->call = evidence.call;
	phase->facts = evidence.facts & ~FACTS_OF_WAKER & ~(evidence.call ? FACT_NO_CALL : 0);
	phase->facts |= (event->value & PREV_UNINTERRUPTIBLE ? FACT_UNINTERRUPTIBLE : 0) |
			(event->value & PREV_STOPPED ? FACT_STOPPED : 0);
}

static void name_waker(struct sleep *sleep, enum row_class class, const char *name)
{
	sleep->waker_class = class;
	sleep->waker = name ?: ROW_UNKNOWN;
}

static void name_current_task(struct sleep *sleep, const struct trace_cpu *cpu)
{
	const struct row *row = cpu->current ? &cpu->current->row : NULL;

	if (!row) {
		name_waker(sleep, CLASS_IDLE, class_name(CLASS_IDLE));
		return;
	}
	name_waker(sleep, CLASS_TASK, row->name);
	sleep->waker_process = row->task.process;
	sleep->waker_tid = row->task.id.tid;
	sleep->waker_pid = row->task.id.pid;
}

/* The flags keep an interrupted task from being named in a file that has no IRQ events. */
unsigned int trace_read_waker(struct trace *trace, const struct trace_record *event,
			      struct sleep *sleep)
{
	struct bytes raw = trace->sample->raw;
	struct bytes field = field_part(&raw, event->point->flags.offset, event->point->flags.size);
	unsigned int flags = field.left ? *field.at : 0;
	const struct trace_work *work = trace_work_now(trace, event->cpu);
	enum row_class class = work ? work->row.class : CLASS_NONE;
	struct evidence evidence = read_chain(trace);

	if (class != CLASS_IRQ && (flags & FLAG_HARDIRQ)) {
		name_waker(sleep, CLASS_IRQ, evidence.irq);
	} else if (class != CLASS_IRQ && evidence.enables_softirqs &&
		   text_compare(evidence.softirq, "NET_RX") == 0) {
		name_current_task(sleep, event->cpu);
		return FACT_BY_PACKET;
	} else if (work && (!(flags & FLAG_SOFTIRQ) || event->cpu->ledger.softirq < 0 ||
			    class == CLASS_IRQ)) {
		name_waker(sleep, class, work->row.name);
	} else if (flags & FLAG_SOFTIRQ) {
		name_waker(sleep, CLASS_SOFTIRQ, evidence.softirq);
	} else {
		name_current_task(sleep, event->cpu);
		return evidence.facts & FACTS_OF_WAKER;
	}
	return 0;
}

void trace_free_clues(struct trace *trace)
{
	hash_free(trace->clues, free);
}
