/*
 * Feeds generated event streams to the accounting rules and the reader. The expected values come
 * from a simulated CPU that charges each nanosecond to the innermost context.
 */
#include "live/tables/ledgers.h"
#include "unit.h"
#include "util/mem.h"

#define TASKS 4 /* task 0 is idle, and has slot 0 */
#define STEPS 2000
#define BOOT_NS 1000000000

struct truth {
	bool open;
	uint32_t id;
	uint64_t start, self, asleep;
};

struct fake_task {
	struct truth softirq, work;
	uint64_t true_runtime;

	struct kw_task slot;
	struct kw_softirq_frame parked;
};

struct cpu {
	bool preemptible_softirqs;
	int drop_in; /* entry or exit events until one is lost; negative for never */
	bool dropped;

	uint64_t now;
	struct fake_task tasks[TASKS];
	struct fake_task *current;
	struct truth irqs[KW_IRQ_DEPTH];
	int depth;
	uint64_t true_parts[CPU_PARTS];

	struct kw_ledger ledger;
	uint64_t reported[CPU_PARTS];
	uint64_t read_at;
	unsigned int wrong_runs, runs;
};

static void pass_time(struct cpu *cpu)
{
	uint64_t ns = random_duration(0, 20);
	struct fake_task *current = cpu->current;

	cpu->now += ns;
	for (struct fake_task *task = cpu->tasks; task < cpu->tasks + TASKS; task++) {
		task->softirq.asleep += task == current ? 0 : ns;
		task->work.asleep += task == current ? 0 : ns;
	}
	if (cpu->depth) {
		cpu->irqs[cpu->depth - 1].self += ns;
		cpu->true_parts[PART_IRQ] += ns;
	} else if (current->softirq.open) {
		current->softirq.self += ns;
		cpu->true_parts[PART_SOFTIRQ] += ns;
	} else {
		current->work.self += ns;
		current->true_runtime += ns;
		cpu->true_parts[current == cpu->tasks ? PART_IDLE : PART_TASK] += ns;
	}
}

static bool is_delivered(struct cpu *cpu)
{
	bool drop = cpu->drop_in-- == 0;

	cpu->dropped |= drop;
	return !drop;
}

static struct kw_instant instant(struct cpu *cpu)
{
	ledger_drop_stale_irq(&cpu->ledger);
	return (struct kw_instant){ cpu->now, cpu->now - cpu->ledger.irq };
}

static void compare_run(struct cpu *cpu, struct truth *truth, const struct kw_span *span)
{
	truth->open = false;
	cpu->runs++;
	if (span)
		assert_true(span->self <= span->total && span->total <= cpu->now - BOOT_NS);
	cpu->wrong_runs += !span || span->start != truth->start || span->self != truth->self ||
			   span->total != cpu->now - truth->start || span->asleep != truth->asleep;
}

static void irq_begin(struct cpu *cpu)
{
	uint32_t id = cpu->depth * 10 + random_below(3);

	cpu->irqs[cpu->depth++] = (struct truth){ true, id, cpu->now, 0, 0 };
	if (is_delivered(cpu))
		ledger_irq_enter(&cpu->ledger, cpu->now, id, id);
}

static void irq_end(struct cpu *cpu)
{
	struct truth *truth = &cpu->irqs[--cpu->depth];
	struct kw_span span;
	bool seen = is_delivered(cpu) && ledger_irq_exit(&cpu->ledger, cpu->now, truth->id, &span);

	assert_true(!seen || span.row == truth->id);
	compare_run(cpu, truth, seen ? &span : NULL);
}

static void softirq_toggle(struct cpu *cpu)
{
	struct truth *truth = &cpu->current->softirq;
	struct kw_span span;

	if (truth->open) {
		bool seen = is_delivered(cpu) && ledger_softirq_pairs(&cpu->ledger, truth->id);

		if (seen)
			span = ledger_softirq_close(&cpu->ledger, instant(cpu));
		compare_run(cpu, truth, seen ? &span : NULL);
		return;
	}
	*truth = (struct truth){ true, random_below(KW_SOFTIRQS), cpu->now, 0, 0 };
	if (is_delivered(cpu))
		ledger_softirq_enter(&cpu->ledger, instant(cpu), truth->id);
}

static void work_toggle(struct cpu *cpu)
{
	struct fake_task *task = cpu->current;
	uint64_t clock = task->slot.runtime +
			 ledger_task_clock(&cpu->ledger, instant(cpu).irq_free) -
			 cpu->ledger.slice_start;
	struct kw_span span;

	if (task->work.open) {
		bool seen = is_delivered(cpu) &&
			    work_frame_end(&cpu->ledger, &task->slot.work, cpu->now, clock, &span);

		compare_run(cpu, &task->work, seen ? &span : NULL);
		return;
	}
	task->work = (struct truth){ true, 0, cpu->now, 0, 0 };
	if (is_delivered(cpu))
		work_frame_begin(&cpu->ledger, &task->slot.work, cpu->now, clock, 1);
}

static void switch_task(struct cpu *cpu)
{
	struct fake_task *prev = cpu->current, *next = &cpu->tasks[random_below(TASKS)];
	struct kw_ledger *ledger = &cpu->ledger;
	struct kw_instant now = instant(cpu);

	if (cpu->preemptible_softirqs && ledger->softirq < 0)
		ledger_softirq_pause(ledger, now, &prev->parked);
	ledger_drop_stale_softirq(ledger);
	prev->slot.runtime += ledger_slice_end(ledger, ledger_task_clock(ledger, now.irq_free));
	work_frame_sleep(&prev->slot.work, now.wall);
	ledger_slice_begin(ledger, (uintptr_t)next, next - cpu->tasks, next->slot.runtime);
	work_frame_wake(&next->slot.work, now.wall);
	if (next->parked.start)
		ledger_softirq_resume(ledger, now, &next->parked);
	cpu->current = next;
}

/* Whatever was lost, the parts add up to the window, and none is negative. */
static void read_ledger(struct cpu *cpu)
{
	uint64_t totals[CPU_PARTS], parts[CPU_PARTS], sum = 0;
	struct ledger_copy copy;

	ledger_copy(&cpu->ledger, &cpu->tasks[0].slot, &copy);
	ledger_totals(&copy, 0, cpu->now, totals);
	cpu_time_split(totals, cpu->reported, parts);
	for (int part = 0; part < CPU_PARTS; part++) {
		assert_in_range(parts[part], 0, cpu->now - cpu->read_at);
		sum += parts[part];
	}
	assert_int_equal(sum, cpu->now - cpu->read_at);
	cpu->read_at = cpu->now;
	if (cpu->dropped)
		return;
	assert_memory_equal(cpu->reported, cpu->true_parts, sizeof(cpu->reported));
	assert_int_equal(ledger_running_total(&copy, cpu->now), cpu->current->true_runtime);
}

static void step(struct cpu *cpu)
{
	bool in_softirq = cpu->current->softirq.open;
	uint64_t choice = random_below(10);

	pass_time(cpu);
	if (choice == 0)
		read_ledger(cpu);
	else if (choice < 3 && cpu->depth < KW_IRQ_DEPTH)
		irq_begin(cpu);
	else if (cpu->depth)
		irq_end(cpu);
	else if (choice < 6 || (in_softirq && !cpu->preemptible_softirqs))
		softirq_toggle(cpu);
	else if (choice < 8 && !in_softirq)
		work_toggle(cpu);
	else
		switch_task(cpu);
}

static void simulate(struct cpu *cpu, unsigned int seed, bool lose_one)
{
	random_seed(seed);
	*cpu = (struct cpu){ .preemptible_softirqs = seed % 2, .now = BOOT_NS };
	cpu->drop_in = lose_one ? (int)random_below(STEPS / 4) : -1;
	cpu->current = cpu->tasks;
	cpu->true_parts[PART_IDLE] = cpu->tasks[0].true_runtime = BOOT_NS;
	for (int i = 0; i < STEPS; i++)
		step(cpu);
	assert_true(cpu->runs > STEPS / 10);
}

static void nested_streams_are_exact(void **state)
{
	static const uint64_t none[KW_LOSSES];
	struct cpu cpu;

	for (unsigned int seed = 0; seed < 200; seed++) {
		simulate(&cpu, seed, false);
		assert_int_equal(cpu.wrong_runs, 0);
		assert_memory_equal(cpu.ledger.lost, none, sizeof(none));
	}
}

static void a_lost_event_is_counted_and_soon_over(void **state)
{
	struct cpu cpu;

	for (unsigned int seed = 0; seed < 1000; seed++) {
		simulate(&cpu, seed, true);
		assert_true(cpu.dropped);
		assert_in_range(cpu.ledger.lost[KW_LOSS_UNPAIRED] +
					cpu.ledger.lost[KW_LOSS_EARLY_WORK],
				1, KW_IRQ_DEPTH + 1);
		assert_in_range(cpu.wrong_runs, 1, 10);
		assert_int_equal(cpu.ledger.lost[KW_LOSS_NEGATIVE], 0);
	}
}

static void exits_with_no_entry_change_no_time(void **state)
{
	struct kw_work_frame frame = { 0 };
	struct kw_ledger ledger = { 0 };
	struct kw_span span;

	assert_false(ledger_irq_exit(&ledger, BOOT_NS, 0, &span));
	assert_false(ledger_softirq_pairs(&ledger, 0));
	assert_false(work_frame_end(&ledger, &frame, BOOT_NS, 0, &span));
	assert_int_equal(ledger_task_clock(&ledger, BOOT_NS - ledger.irq), BOOT_NS);
	assert_int_equal(ledger.lost[KW_LOSS_UNPAIRED], 2);
	assert_int_equal(ledger.lost[KW_LOSS_EARLY_WORK], 1);
}

static void a_clock_that_steps_back_is_counted(void **state)
{
	struct kw_ledger ledger = { .slice_start = BOOT_NS };

	assert_int_equal(ledger_slice_end(&ledger, BOOT_NS - 1), 0);
	assert_int_equal(ledger.lost[KW_LOSS_NEGATIVE], 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nested_streams_are_exact),
		cmocka_unit_test(a_lost_event_is_counted_and_soon_over),
		cmocka_unit_test(exits_with_no_entry_change_no_time),
		cmocka_unit_test(a_clock_that_steps_back_is_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
