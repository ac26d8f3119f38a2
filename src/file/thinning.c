#include "file/thinning.h"

#include "util/mem.h"

/* The shortest trace event that is always kept, and the least excess that is unusual. */
#define MIN_NOTABLE_NS (20 * NS_PER_MS)

/* An excess of this much is unusual however large the debt is. */
#define MAX_NOTABLE_NS (200 * NS_PER_MS)

/* The debt that is tolerated before each step of thinning. */
#define SLACK_INTERVALS 5

/* Held intervals are lost if the recorder is killed. */
#define MAX_HELD_INTERVALS 30
#define MAX_HELD_NS (30 * NS_PER_S)

/* Credit, debt and held intervals are each at most this part of --keep. */
#define PARTS_OF_KEEP 32

/* A rollup is as large as many intervals, so each interval pays this part of what is left of it. */
#define ROLLUP_INSTALMENTS 64

void thinning_init(struct thinning *thinning, uint64_t keep_ns, uint64_t bytes_per_keep)
{
	*thinning = (struct thinning){ keep_ns,
				       .ns_per_byte = (double)keep_ns / (double)bytes_per_keep };
}

static void add_debt(struct thinning *thinning, double ns)
{
	double limit_ns = (double)thinning->keep_ns / PARTS_OF_KEEP;

	thinning->debt_ns = (int64_t)MAX(MIN((double)thinning->debt_ns + ns, limit_ns), -limit_ns);
}

void thinning_charge(struct thinning *thinning, size_t bytes)
{
	add_debt(thinning, (double)bytes * thinning->ns_per_byte);
}

void thinning_charge_rollup(struct thinning *thinning, size_t bytes)
{
	thinning->rollup_bytes += bytes;
}

/* The debt in units of the slack. Events are dropped from 1, and intervals are merged from 2. */
static double pressure(const struct thinning *thinning)
{
	uint64_t slack_ns = MIN(SLACK_INTERVALS * (thinning->baseline.interval_ns ?: NS_PER_S),
				thinning->keep_ns / PARTS_OF_KEEP / 4);

	return (double)thinning->debt_ns / (double)MAX(slack_ns, 1);
}

/* The further the recorder is in debt, the more it takes to be unusual. */
static bool is_unusual(const struct thinning *thinning, uint64_t excess_ns)
{
	return (double)excess_ns >=
	       MIN(MAX(pressure(thinning) - 2, 1) * MIN_NOTABLE_NS, MAX_NOTABLE_NS);
}

bool thinning_keeps_event(struct thinning *thinning, const struct trace_event *event)
{
	bool is_long = event_reaches(event, MIN_NOTABLE_NS), is_rare, is_kept;

	if (!thinning->keep_ns || event->lost)
		return true;
	is_rare = is_long && baseline_add_event(&thinning->baseline, event);
	is_kept = pressure(thinning) < 1 || (event->state == STATE_ASLEEP ? is_rare : is_long);
	thinning->dropped_events += !is_kept;
	return is_kept;
}

static bool holds_enough(const struct thinning *thinning, uint64_t length_ns)
{
	const struct snapshot *held = thinning->held.snapshot;

	return thinning->nr_held + 1 >= MAX_HELD_INTERVALS ||
	       (held ? snapshot_length(held) : 0) + length_ns + length_ns / 2 >
		       MIN(MAX_HELD_NS, thinning->keep_ns / PARTS_OF_KEEP);
}

enum thinning_verdict thinning_judge(struct thinning *thinning, const struct snapshot *window)
{
	uint64_t length_ns = snapshot_length(window), excess_ns;
	size_t instalment = thinning->rollup_bytes / ROLLUP_INSTALMENTS;

	if (!thinning->keep_ns)
		return THINNING_ALONE;
	excess_ns = baseline_add_window(&thinning->baseline, window);
	thinning->rollup_bytes -= instalment;
	add_debt(thinning, (double)instalment * thinning->ns_per_byte - (double)length_ns);
	if (is_unusual(thinning, excess_ns))
		return THINNING_ALONE;
	if (pressure(thinning) >= 2 && !holds_enough(thinning, length_ns))
		return THINNING_HOLD;
	return thinning->nr_held ? THINNING_LAST : THINNING_ALONE;
}

void thinning_hold(struct thinning *thinning, const struct snapshot *window)
{
	sum_add_copy(&thinning->held, window, ALL_SECTIONS);
	thinning->nr_held++;
}

struct snapshot *thinning_take(struct thinning *thinning)
{
	struct snapshot *sum = sum_take(&thinning->held);

	if (sum)
		sum->intervals = thinning->nr_held;
	thinning->nr_held = 0;
	return sum;
}

void thinning_release(struct thinning *thinning)
{
	snapshot_free(thinning->held.snapshot);
	baseline_release(&thinning->baseline);
}
