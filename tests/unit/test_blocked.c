/* What the keys of a sleep say of whether it held work up, from the facts that the kernel gives. */
#include "data/sleeps/blocked.h"
#include "data/sleeps/kind.h"
#include "unit.h"
#include "util/mem.h"

enum {
	IMPOSED = 1 << 0,
	ANSWER = 1 << 1,
	WORK = 1 << 2,
	PIPE_READ = 1 << 3,
	MAYBE_WORK = 1 << 4,
	EVENTS = 1 << 5,
	STACKS = 1 << 6,
};

static unsigned int passed_tests(const struct sleep *sleep)
{
	return sleep_is_imposed(sleep) * IMPOSED | sleep_awaits_answer(sleep) * ANSWER |
	       sleep_awaits_work(sleep) * WORK | sleep_reads_pipe(sleep) * PIPE_READ |
	       sleep_may_await_work(sleep) * MAYBE_WORK | sleep_awaits_events(sleep) * EVENTS |
	       sleep_needs_stacks(sleep) * STACKS;
}

static void each_sleep_passes_only_its_own_tests(void **state)
{
	static const struct {
		const char *call;
		unsigned int facts;
		unsigned int expected;
	} cases[] = {
		{ "fsync", FACT_UNINTERRUPTIBLE, IMPOSED },
		{ NULL, FACT_NO_CALL, IMPOSED },
		{ "flock", 0, IMPOSED },
		{ "futex", FACT_MUTEX, IMPOSED },
		{ "epoll_wait", FACT_STOPPED, IMPOSED | EVENTS },
		{ "recvfrom", FACT_ON_NETWORK | FACT_ON_SERVER | FACT_MEMSTALL, IMPOSED },
		{ "futex", 0, STACKS },
		{ "epoll_wait", FACT_BY_PACKET, EVENTS | STACKS },
		{ "recvfrom", FACT_ON_NETWORK, ANSWER },
		{ "recvfrom", FACT_ON_NETWORK | FACT_ON_SERVER, WORK },
		{ "accept4", FACT_ON_NETWORK, WORK },
		{ "rt_sigtimedwait", FACT_BY_SIGNAL, WORK },
		{ "read", FACT_ON_PIPE, PIPE_READ | MAYBE_WORK },
		{ NULL, 0, MAYBE_WORK },
		{ "sendto", FACT_ON_NETWORK | FACT_ON_SERVER, 0 },
		{ "read", FACTS_OF_UNIX_CLIENT, 0 },
		{ "write", FACT_ON_PIPE, 0 },
		{ "pselect6", FACT_NO_DESCRIPTORS, 0 },
		{ "rt_sigsuspend", FACT_BY_EXIT, 0 },
		{ "epoll_ctl", FACT_UNINTERRUPTIBLE, 0 },
	};

	array_for_each(known, cases, ARRAY_SIZE(cases)) {
		struct sleep sleep = { known->call, "waker", .waker_class = CLASS_TASK };

		sleep_classify(&sleep, "sleeper", known->facts);
		if (passed_tests(&sleep) != known->expected)
			fail_msg("case %td passes %#x", known - cases, passed_tests(&sleep));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_sleep_passes_only_its_own_tests),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
