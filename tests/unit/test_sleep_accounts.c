/* Plays the kernel side for one task, to check the split of its wall time when events are lost. */
#include "data/sleeps/sleeps.h"
#include "live/loader/plan.h"
#include "live/tables/sleep_accounts.h"
#include "unit.h"

#define SLOT 0
#define MS NS_PER_MS

static struct kw_sleeper sleeper;
static struct sleep_accounts accounts;

/* Ends the window of that second. `since_ms` is the start of a sleep that is open then, or 0. */
static struct wall_split end_window(uint64_t second, uint64_t since_ms, uint64_t lost_wakeups)
{
	struct snapshot window = { .start_ns = second * NS_PER_S };
	uint64_t edge_ns = window.start_ns + NS_PER_S,
		 from_ns = MAX(since_ms * MS, window.start_ns);
	struct sleep open = NO_SLEEP;
	struct wall_split split;

	open.open = true;
	open.continued = since_ms * MS < window.start_ns;
	sleep_accounts_scan(&accounts, NULL, edge_ns);
	if (since_ms) {
		sleep_accounts_add(&accounts, SLOT, open, sleep_stats(from_ns, edge_ns - from_ns));
		sleep_accounts_note_open(&accounts, SLOT, since_ms * MS);
	}
	split = sleep_accounts_take_split(&accounts, SLOT, false, &window, edge_ns);
	assert_int_equal(window.lost[LOSS_WAKEUPS], lost_wakeups);
	return split;
}

static void a_sleep_whose_switch_and_wakeup_were_lost_is_not_also_a_wait(void **state)
{
	static struct kw_task task = { .tag = KW_TAG_FREE + 1 };
	struct probes probes = { .tasks = &task, .sleepers = &sleeper };
	struct wall_split split;

	sleep_accounts_init(&accounts, &probes);
	sleeper.phase = phase_of(STATE_RUNNING, 1400 * MS);
	assert_int_equal(end_window(1, 1400, 0).asleep_ns, 600 * MS);
	assert_int_equal(end_window(2, 1400, 0).asleep_ns, 1000 * MS);

	sleeper.phase = phase_of(STATE_RUNNING, 3300 * MS);
	sleeper.waited += 1900 * MS;
	split = end_window(3, 0, 1);
	assert_int_equal(split.asleep_ns, 300 * MS);
	assert_int_equal(split.wait_ns, 0);

	sleeper.waited += 900 * MS;
	assert_int_equal(end_window(4, 0, 0).wait_ns, 900 * MS);
	sleep_accounts_release(&accounts);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sleep_whose_switch_and_wakeup_were_lost_is_not_also_a_wait),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
