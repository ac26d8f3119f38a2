#include "data/sleeps/kind.h"

#include "data/sleeps/calls.h"
#include "util/mem.h"
#include "util/text.h"

/* The kind that a waker implies if it serves a clock, the network or a disk; else SLEEP_NONE. */
static enum sleep_kind kind_of_waker(const struct sleep *sleep, unsigned int facts)
{
	static const struct {
		enum row_class class;
		enum sleep_kind kind;
		const char *names[8];
	} wakers[] = {
		{ CLASS_IRQ, SLEEP_TIMER, { "*timer*", "hpet*" } },
		{ CLASS_IRQ, SLEEP_DISK, { "nvme*", "virtio*-req*", "ahci*", "ata_*" } },
		{ CLASS_SOFTIRQ, SLEEP_TIMER, { "TIMER", "HRTIMER" } },
		{ CLASS_SOFTIRQ, SLEEP_NETWORK, { "NET_RX", "NET_TX" } },
		{ CLASS_SOFTIRQ, SLEEP_DISK, { "BLOCK", "IRQ_POLL" } },
		{ CLASS_TASK, SLEEP_NETWORK, { "napi/*", "backlog_napi/*" } },
		{ CLASS_TASK, SLEEP_DISK, { "jbd2/*", "xfsaild/*", "irq/*-nvme*" } },
		{ CLASS_WORKQUEUE,
		  SLEEP_DISK,
		  { "xlog_*", "xfs_*", "btrfs_*", "ext4_*", "iomap_*", "dio_*", "wb_workfn" } },
	};

	if (facts & FACT_BY_PACKET)
		return SLEEP_NETWORK;
	for (size_t i = 0; sleep->waker && i < ARRAY_SIZE(wakers); i++) {
		if (wakers[i].class == sleep->waker_class &&
		    text_matches_any(sleep->waker, wakers[i].names))
			return wakers[i].kind;
	}
	return SLEEP_NONE;
}

/* What the kernel says of the sleeper outranks its system call. */
static enum sleep_kind kind_of_state(const struct sleep *sleep, enum call_purpose purpose,
				     unsigned int facts)
{
	bool waits_for_io_uring = purpose == FOR_EVENTS && !(facts & FACT_UNINTERRUPTIBLE);

	if (facts & FACT_STOPPED)
		return SLEEP_STOPPED;
	if (facts & FACT_MEMSTALL)
		return SLEEP_MEMORY;
	if (facts & FACT_KERNEL_LOCK)
		return SLEEP_LOCK;
	/* Only a cgroup's memory.high makes a fault sleep for a set time. */
	if (facts & FACT_NO_CALL)
		return !(facts & FACT_IOWAIT) && kind_of_waker(sleep, facts) == SLEEP_TIMER
			       ? SLEEP_MEMORY
			       : SLEEP_FAULT;
	return (facts & FACT_IOWAIT) && !waits_for_io_uring ? SLEEP_DISK : SLEEP_NONE;
}

/* An eventfd can pass for a regular file, but a read from a disk is never interruptible. */
static enum sleep_kind kind_of_descriptor(unsigned int facts)
{
	if (facts & FACT_ON_PIPE)
		return SLEEP_PIPE;
	if (facts & FACT_ON_NETWORK)
		return SLEEP_NETWORK;
	return (facts & FACT_ON_FILE) && (facts & FACT_UNINTERRUPTIBLE) ? SLEEP_DISK : SLEEP_NONE;
}

/* A task ends a poll through a pipe, a Unix socket or an eventfd, unless it exits or signals. */
static enum sleep_kind kind_of_poll(const struct sleep *sleep, unsigned int facts)
{
	if (facts & FACT_BY_EXIT)
		return SLEEP_CHILD;
	return sleep->waker_class == CLASS_TASK && !(facts & FACT_BY_SIGNAL) ? SLEEP_PIPE
									     : SLEEP_OTHER;
}

static enum sleep_kind kind_of_call(const struct sleep *sleep, enum call_purpose purpose,
				    unsigned int facts)
{
	enum sleep_kind by_waker = kind_of_waker(sleep, facts);

	switch (purpose) {
	case FOR_LOCK:
		return SLEEP_LOCK;
	case FOR_FUTEX:
		if (by_waker == SLEEP_TIMER && !(facts & FACT_MUTEX))
			return SLEEP_TIMER;
		return facts & FACT_BY_EXIT ? SLEEP_CHILD : SLEEP_LOCK;
	case FOR_DISK:
		return SLEEP_DISK;
	case FOR_COMPLETIONS:
		return by_waker ?: SLEEP_DISK;
	case FOR_DATA:
	case FOR_CLIENT:
		return kind_of_descriptor(facts) ?: by_waker ?: kind_of_poll(sleep, facts);
	case FOR_MESSAGE:
		return SLEEP_PIPE;
	case FOR_EVENTS:
		return facts & FACT_NO_DESCRIPTORS ? SLEEP_TIMER : by_waker ?: kind_of_poll(sleep, facts);
	case FOR_SIGNAL:
		return facts & FACT_BY_EXIT ? SLEEP_CHILD : by_waker ?: SLEEP_OTHER;
	case FOR_TIME:
		return SLEEP_TIMER;
	case FOR_CHILD:
		return SLEEP_CHILD;
	case FOR_ANYTHING:
		break;
	}
	return by_waker ?: SLEEP_OTHER;
}

static bool is_idle(const struct sleep *sleep, enum call_purpose purpose, unsigned int facts)
{
	bool no_peer = sleep->open || sleep->kind == SLEEP_TIMER;

	if (facts & FACT_UNINTERRUPTIBLE)
		return false;
	if ((facts & FACT_KERNEL_THREAD) || purpose == FOR_CLIENT)
		return true;
	if (purpose == FOR_SIGNAL)
		return sleep->kind != SLEEP_CHILD;
	if (purpose == FOR_DATA)
		return (facts & (FACT_ON_EVENTS | FACT_ON_FILE)) &&
		       (no_peer || sleep->waker_class != CLASS_TASK);
	return no_peer && !(facts & (FACT_MUTEX | FACT_NO_DESCRIPTORS)) &&
	       (purpose == FOR_EVENTS || purpose == FOR_FUTEX || purpose == FOR_COMPLETIONS);
}

/* The kernel wakes these threads just after an interrupt, in whichever task that interrupted. */
static bool is_softirq_thread(const char *comm, unsigned int facts)
{
	return (facts & FACT_KERNEL_THREAD) &&
	       text_matches_any(comm, (const char *[]){ "ksoftirqd/*", "ktimers/*", NULL });
}

static enum sleep_resource resource_of(unsigned int facts)
{
	if (facts & FACT_KERNEL_LOCK)
		return RESOURCE_KERNEL_LOCK;
	if (facts & FACT_MUTEX)
		return RESOURCE_MUTEX;
	if ((facts & FACTS_OF_UNIX_CLIENT) == FACTS_OF_UNIX_CLIENT)
		return RESOURCE_UNIX_CLIENT;
	return (facts & (FACT_ON_NETWORK | FACT_ON_PIPE)) && (facts & FACT_ON_SERVER)
		       ? RESOURCE_SERVER_SOCKET
		       : RESOURCE_NONE;
}

void sleep_classify(struct sleep *sleep, const char *comm, unsigned int facts)
{
	enum call_purpose purpose = call_purpose(sleep->call);

	if (sleep->waker_class == CLASS_TASK && is_softirq_thread(comm, facts)) {
		sleep->waker_class = CLASS_SOFTIRQ;
		sleep->waker = "[pending]";
		sleep->waker_tid = sleep->waker_pid = NO_ID;
		sleep->waker_process = NULL;
	}
	sleep->idle = false;
	sleep->resource = resource_of(facts);
	sleep->kind = kind_of_state(sleep, purpose, facts);
	if (sleep->kind)
		return;
	sleep->kind = kind_of_call(sleep, purpose, facts);
	sleep->idle = is_idle(sleep, purpose, facts);
}
