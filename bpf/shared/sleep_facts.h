/* What is known of one sleep. src/data/sleeps/kind.c derives the sleep's kind from these facts. */
#pragma once

enum sleep_fact {
	/* The sleeper. */
	FACT_UNINTERRUPTIBLE = 1 << 0,
	FACT_STOPPED = 1 << 1, /* by a signal, a debugger or a freezer */
	FACT_KERNEL_THREAD = 1 << 2,
	FACT_NO_CALL = 1 << 3, /* a user task that entered the kernel by a fault or an interrupt */
	FACT_IOWAIT = 1 << 4,
	FACT_MEMSTALL = 1 << 5,
	FACT_KERNEL_LOCK = 1 << 6,

	/* The arguments of its system call. */
	FACT_MUTEX = 1 << 7,	      /* a futex that is used as a mutex */
	FACT_NO_DESCRIPTORS = 1 << 8, /* a poll of nothing */
	FACT_ON_PIPE = 1 << 9,	      /* or on a Unix socket */
	FACT_ON_NETWORK = 1 << 10,
	FACT_ON_FILE = 1 << 11, /* or on a block device */
	FACT_ON_EVENTS =
		1 << 12, /* a character device, an eventfd, a netlink socket and the like */
	FACT_ON_SERVER = FACT_NO_DESCRIPTORS, /* with a socket: requests arrive there */
	FACTS_OF_UNIX_CLIENT = FACT_ON_PIPE | FACT_ON_NETWORK,

	/* The waker. */
	FACT_BY_PACKET = 1 << 13,
	FACT_BY_EXIT = 1 << 14,
	FACT_BY_SIGNAL = 1 << 15,
	FACTS_OF_WAKER = FACT_BY_PACKET | FACT_BY_EXIT | FACT_BY_SIGNAL,
};

/* Which of a system call's arguments give facts. */
enum call_trait {
	CALL_ON_DESCRIPTOR = 1 << 0, /* the first argument is one */
	CALL_FUTEX = 1 << 1,
	CALL_POLLS = 1 << 2,
	CALL_COUNT_FIRST = 1 << 3, /* the number of descriptors is the first argument */
	CALL_COUNT_SECOND = 1 << 4,
	CALL_SIGNALS = 1 << 5, /* it sends a signal */
};
