/* Tests the rules for a sleep's kind and for idleness, as docs/offcpu.md states them. */
#include "data/sleeps/kind.h"
#include "unit.h"
#include "util/mem.h"

#define BY_TASK CLASS_TASK, "peer"
#define BY_TIMER CLASS_IRQ, "local_timer"
#define BY_PACKET CLASS_SOFTIRQ, "NET_RX"
#define OPEN CLASS_NONE, NULL

static const struct rule {
	const char *call;
	unsigned int facts;
	enum row_class waker_class;
	const char *waker;
	enum sleep_kind kind;
	bool idle;
} rules[] = {
	{ "futex", 0, BY_TASK, SLEEP_LOCK, false },
	{ "futex", 0, BY_TIMER, SLEEP_TIMER, true },
	{ "futex", 0, OPEN, SLEEP_LOCK, true },
	{ "futex", FACT_MUTEX, OPEN, SLEEP_LOCK, false },
	{ "futex", FACT_MUTEX, BY_TIMER, SLEEP_LOCK, false },
	{ "futex", FACT_BY_EXIT, BY_TASK, SLEEP_CHILD, false },
	{ "epoll_wait", 0, BY_PACKET, SLEEP_NETWORK, false },
	{ "epoll_wait", FACT_BY_PACKET, BY_TASK, SLEEP_NETWORK, false },
	{ "epoll_wait", 0, BY_TASK, SLEEP_PIPE, false },
	{ "epoll_wait", FACT_BY_SIGNAL, BY_TASK, SLEEP_OTHER, false },
	{ "epoll_wait", 0, BY_TIMER, SLEEP_TIMER, true },
	{ "epoll_wait", 0, OPEN, SLEEP_OTHER, true },
	{ "select", FACT_NO_DESCRIPTORS, BY_TIMER, SLEEP_TIMER, false },
	{ "accept4", FACT_ON_NETWORK, BY_PACKET, SLEEP_NETWORK, true },
	{ "read", FACT_ON_NETWORK, OPEN, SLEEP_NETWORK, false },
	{ "read", FACT_ON_NETWORK, BY_TIMER, SLEEP_NETWORK, false },
	{ "read", FACT_ON_EVENTS, OPEN, SLEEP_OTHER, true },
	{ "read", FACT_ON_EVENTS, BY_TASK, SLEEP_PIPE, false },
	{ "read", FACT_ON_FILE | FACT_UNINTERRUPTIBLE, BY_TASK, SLEEP_DISK, false },
	{ "read", FACT_ON_FILE | FACT_KERNEL_LOCK | FACT_UNINTERRUPTIBLE, BY_TASK, SLEEP_LOCK,
	  false },
	{ "io_uring_enter", FACT_IOWAIT, BY_PACKET, SLEEP_NETWORK, false },
	{ "openat", FACT_IOWAIT | FACT_UNINTERRUPTIBLE, OPEN, SLEEP_DISK, false },
	{ "write", FACT_IOWAIT | FACT_MEMSTALL, BY_TIMER, SLEEP_MEMORY, false },
	{ "epoll_wait", FACT_STOPPED, OPEN, SLEEP_STOPPED, false },
	{ "pause", 0, OPEN, SLEEP_OTHER, true },
	{ "rt_sigsuspend", FACT_BY_EXIT, BY_TASK, SLEEP_CHILD, false },
	{ NULL, FACT_NO_CALL | FACT_IOWAIT, CLASS_SOFTIRQ, "BLOCK", SLEEP_FAULT, false },
	{ NULL, FACT_KERNEL_THREAD, BY_TASK, SLEEP_OTHER, true },
	{ NULL, FACT_KERNEL_THREAD | FACT_UNINTERRUPTIBLE | FACT_IOWAIT, OPEN, SLEEP_DISK, false },
};

static void each_sleep_has_the_kind_and_the_idleness_of_its_rule(void **state)
{
	array_for_each(rule, rules, ARRAY_SIZE(rules)) {
		struct sleep sleep = { .call = rule->call,
				       .waker = rule->waker,
				       .waker_class = rule->waker_class,
				       .open = !rule->waker };

		sleep_classify(&sleep, "sleeper", rule->facts);
		if (sleep.kind != rule->kind || sleep.idle != rule->idle)
			fail_msg("rule %td gives %s, idle %d", rule - rules,
				 sleep_kind_name(sleep.kind), sleep.idle);
	}
}

static void ksoftirqd_is_not_woken_by_the_task_that_an_interrupt_found(void **state)
{
	struct sleep sleep = { .waker = "bystander", .waker_class = CLASS_TASK, .waker_tid = 7 };

	sleep_classify(&sleep, "ksoftirqd/0", FACT_KERNEL_THREAD);
	assert_int_equal(sleep.waker_class, CLASS_SOFTIRQ);
	assert_int_equal(sleep.waker_tid, NO_ID);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_sleep_has_the_kind_and_the_idleness_of_its_rule),
		cmocka_unit_test(ksoftirqd_is_not_woken_by_the_task_that_an_interrupt_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
