/* Identifies a row from one window to the next, and draws its HISTORY column. */
#include "data/sleeps/sleeps.h"
#include "tui/state.h"
#include "util/hash.h"

#include <string.h>

#define LEVELS 8

struct trend_point {
	uint64_t id;
	uint64_t ns;
};

static uint64_t mix(uint64_t id, uint64_t word)
{
	return hash_mix(hash_mix(id) ^ word);
}

uint64_t row_identity(const struct row *row, unsigned int by)
{
	uint64_t id = mix(row->class << 8, 0);
	struct keys keys = row_keys(row);
	struct dimension_value value;

	if (row->class != CLASS_TASK)
		return hash_with_text(mix(id, (uint64_t)row->id << 16 | row->twin << 1), row->name)
			       ?: 1;
	value = dimensions[__builtin_ctz(by)].value(&keys);
	/* A task that has lost its ids is known by its name. */
	if ((by & (BY(THREAD) | BY(PROCESS))) && row->task.id.pid == NO_ID)
		value.text = by == BY(PROCESS) ? row->task.process ?: row->name : row->name;
	if (!value.text && (by & BY_CGROUP_KEYS) && row->task.cgroup.path)
		value.text = NO_NAME;
	id = mix(id, (uint64_t)value.id << 32 | (by == BY(THREAD) ? row->task.id.exec_id << 1 : 0));
	return hash_with_text(mix(id, value.start_ns), value.text ?: ROW_UNKNOWN) ?: 1;
}

DEFINE_ORDER(by_id, struct trend_point, id)

static size_t count_rows(enum tab tab, const struct snapshot *window)
{
	if (tab == TAB_OFF_CPU)
		return snapshot_sleeps(window)->count;
	return tab == TAB_BLAME ? window->blame->nr_victims : snapshot_nr_rows(window);
}

static struct trend_point point_at(const struct screen *screen, const struct snapshot *window,
				   size_t index)
{
	const struct row *row = screen->tab == TAB_OFF_CPU ? &snapshot_sleeps(window)->at[index]
				: screen->tab == TAB_BLAME ? &window->blame->victims[index].row
							   : snapshot_row(window, index);
	enum report report = screen->tab >= TAB_LATENCY ? REPORT_LATENCY : REPORT_TOP;

	return (struct trend_point){ row_identity(row, screen->by),
				     row->sleep.idle ? 0 : row_weight(row, report) };
}

static void find_points(const struct screen *screen, struct history_entry *entry)
{
	size_t count = count_rows(screen->tab, entry->window), kept = 0;
	struct trend_point *points = mem_alloc(count, sizeof(*points));

	for (size_t i = 0; i < count; i++)
		points[i] = point_at(screen, entry->window, i);
	mem_sort(points, count, sizeof(*points), by_id);
	for (size_t i = 0; i < count; i++) {
		if (kept && points[kept - 1].id == points[i].id)
			points[kept - 1].ns += points[i].ns;
		else
			points[kept++] = points[i];
	}
	free(entry->points);
	entry->points = points;
	entry->nr_points = kept;
}

/* Returns -1 if unknown. The points are cached in the entry; Tasks and Work share them. */
static float rate_in(const struct screen *screen, struct history_entry *entry, uint64_t id)
{
	unsigned int kind = screen->by * TABS + MAX(screen->tab, TAB_WORK);
	const struct trend_point *point;

	if (entry->dropped || !tab_is_in(screen->tab, entry->window))
		return -1;
	if (entry->points_kind != kind)
		find_points(screen, entry);
	entry->points_kind = kind;
	point = bsearch(&(struct trend_point){ .id = id }, entry->points, entry->nr_points,
			sizeof(*point), by_id);
	return point ? (float)point->ns / (float)MAX(snapshot_length(entry->window), 1) : 0;
}

/* Each mark averages the windows whose midpoints fall in its share of the file. */
static void trend_of_file(const struct screen *screen, uint64_t id, float *values, int length)
{
	const struct history *history = &screen->history;
	double whole_ns = 0, before_ns = 0, spans[TREND_LENGTH] = { 0 };

	for (size_t i = 0; i < history->count; i++)
		whole_ns += (double)snapshot_length(history->at[i]->window);
	for (size_t i = 0; i < history->count; i++) {
		double ns = (double)snapshot_length(history->at[i]->window);
		int mark = MIN((int)((before_ns + ns / 2) / MAX(whole_ns, 1) * length), length - 1);
		float rate = MAX(rate_in(screen, history->at[i], id), 0);

		spans[mark] += ns;
		values[mark] += (float)((rate - values[mark]) * ns / MAX(spans[mark], 1));
		before_ns += ns;
	}
}

int trend_length(const struct screen *screen)
{
	if (screen->tab == TAB_PROFILE && screen->shows_totals)
		return 0;
	return screen->terminal.width < WIDE_COLUMNS ? TREND_LENGTH / 3 : TREND_LENGTH;
}

void trend_of_row(const struct screen *screen, uint64_t id, float values[TREND_LENGTH])
{
	const struct history *history = &screen->history;
	int length = trend_length(screen);
	size_t end =
		screen->shows_totals ? history->count : history_place(history, screen->shown) + 1;

	if (screen->options->of_files && screen->shows_totals && history->count > (size_t)length) {
		memset(values, 0, TREND_LENGTH * sizeof(*values));
		trend_of_file(screen, id, values + TREND_LENGTH - length, length);
		return;
	}
	for (size_t back = 1; back <= TREND_LENGTH; back++)
		values[TREND_LENGTH - back] =
			back <= end ? rate_in(screen, history->at[end - back], id) : -1;
}

/* Each row is drawn to the scale of its own highest value. */
const char *trend_mark(const struct screen *screen, double share)
{
	static const char *const blocks[LEVELS] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const marks[LEVELS] = { "_", ".", ".", "-", "-", "=", "=", "#" };

	return (screen->terminal.unicode ? blocks : marks)[MIN((int)(share * LEVELS), LEVELS - 1)];
}

char *trend_text(const struct screen *screen, const float values[TREND_LENGTH])
{
	char *text = mem_alloc(TREND_LENGTH + 1, strlen(trend_mark(screen, 0))), *end = text;
	int length = trend_length(screen);
	float max = 0;

	values += TREND_LENGTH - length;
	for (int i = 0; i < length; i++)
		max = MAX(max, values[i]);
	for (int i = 0; i < length; i++)
		end = stpcpy(end, values[i] > 0 ? trend_mark(screen, values[i] / max) : " ");
	return text;
}
