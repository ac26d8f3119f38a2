/* Plays the kernel side for one task, to check the split of its wall time between windows. */
#include "data/sleeps/sleeps.h"
#include "live/loader/plan.h"
#include "live/tables/sleep_accounts.h"
#include "unit.h"

#define SLOT 0
#define MS NS_PER_MS

static struct kw_task task = { .tag = KW_TAG_FREE + 1 };
static struct kw_sleeper sleeper;
static struct kw_cpu cpu;
static struct ledger_copy ledger = { .slot = SLOT };
static struct probes probes = {
	.config.cpus = 1, .cpus = &cpu, .tasks = &task, .sleepers = &sleeper
};
static struct sleep_accounts accounts;

static int begin(void **state)
{
	sleeper = (struct kw_sleeper){ .born = NS_PER_S, .wanted = true };
	cpu.interrupted = ledger.irq = ledger.softirq = 0;
	sleep_accounts_init(&accounts, &probes);
	return 0;
}

static int end(void **state)
{
	sleep_accounts_release(&accounts);
	return 0;
}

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
	sleep_accounts_scan(&accounts, &ledger, edge_ns);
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
	struct wall_split split;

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
}

static void a_wait_is_cut_at_the_edges(void **state)
{
	sleeper.phase = phase_of(STATE_WAITING, 1400 * MS);
	assert_int_equal(end_window(1, 0, 0).wait_ns, 600 * MS);
	assert_int_equal(end_window(2, 0, 0).wait_ns, 1000 * MS);
	sleeper.phase = phase_of(STATE_RUNNING, 3300 * MS);
	sleeper.waited = 1900 * MS;
	assert_int_equal(end_window(3, 0, 0).wait_ns, 300 * MS);
}

static void a_new_slot_has_only_the_part_of_an_inherited_wait_that_is_in_the_window(void **state)
{
	sleeper.born = 800 * MS;
	sleeper.phase = phase_of(STATE_RUNNING, 1100 * MS);
	sleeper.waited = 300 * MS;
	assert_int_equal(end_window(1, 0, 0).wait_ns, 100 * MS);
	sleeper.waited += 50 * MS;
	assert_int_equal(end_window(2, 0, 0).wait_ns, 50 * MS);
}

static void a_task_that_becomes_wanted_has_no_waits_of_earlier_windows(void **state)
{
	sleeper.wanted = false;
	sleeper.waited = 700 * MS;
	sleep_accounts_scan(&accounts, &ledger, 2 * NS_PER_S);
	sleeper.wanted = true;
	sleeper.waited += 400 * MS;
	assert_int_equal(end_window(2, 0, 0).wait_ns, 400 * MS);
}

static void the_interrupts_of_an_open_slice_are_in_the_window_in_which_they_ran(void **state)
{
	sleeper.phase = phase_of(STATE_RUNNING, 1400 * MS);
	cpu.interrupted = 50 * MS;
	ledger.irq = 30 * MS;
	ledger.softirq = 120 * MS;
	assert_int_equal(end_window(1, 0, 0).interrupted_ns, 100 * MS);
	ledger.softirq += 7 * MS;
	cpu.interrupted = 157 * MS;
	sleeper.interrupted = 107 * MS;
	assert_int_equal(end_window(2, 0, 0).interrupted_ns, 7 * MS);
}

static void a_sleep_that_finds_the_table_full_after_the_edge_is_in_the_next_window(void **state)
{
	struct snapshot window = { .start_ns = NS_PER_S };
	struct wall_split split;

	sleep_accounts_scan(&accounts, &ledger, 2 * NS_PER_S);
	sleeper.unlisted = 1;
	sleeper.unlisted_ns = 3 * MS;
	split = sleep_accounts_take_split(&accounts, SLOT, false, &window, 2 * NS_PER_S);
	assert_int_equal(split.asleep_ns, 0);
	assert_int_equal(end_window(2, 0, 0).asleep_ns, 3 * MS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_sleep_whose_switch_and_wakeup_were_lost_is_not_also_a_wait),
		TEST(a_wait_is_cut_at_the_edges),
		TEST(a_new_slot_has_only_the_part_of_an_inherited_wait_that_is_in_the_window),
		TEST(a_task_that_becomes_wanted_has_no_waits_of_earlier_windows),
		TEST(the_interrupts_of_an_open_slice_are_in_the_window_in_which_they_ran),
		TEST(a_sleep_that_finds_the_table_full_after_the_edge_is_in_the_next_window),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
