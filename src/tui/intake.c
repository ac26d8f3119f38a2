/* Adds each window to the totals and the history, and shows it if it is recent enough. */
#include "data/profile/states.h"
#include "model/project.h"
#include "tui/state.h"
#include "util/mem.h"
#include "view/text/notes.h"

#include <stdio.h>

#define FIRST_WINDOW_NS (250 * NS_PER_MS)
#define MAX_TOTAL_ROWS 16384

bool tab_is_in(enum tab tab, const struct snapshot *window)
{
	const bool has[TABS] = { window->measured.runtime & CLASS_BIT(CLASS_TASK),
				 window->measured.runtime & CLASSES_WORK,
				 window->measured.latency,
				 window->blame,
				 window->profile,
				 window->measured.sleeps };

	return has[tab];
}

static enum need_kind need_of_tab(const struct screen *screen)
{
	static const enum need_kind needs[TABS] = { NEED_RUNTIMES, NEED_RUNTIMES, NEED_LATENCY,
						    NEED_BLAME,	   NEED_PROFILE,  NEED_SLEEPS };
	enum need_kind need = needs[screen->tab];

	/* Shares of a lifetime would be wrong in a sum that has windows without sleeps. */
	return screen->options->of_files && need != NEED_SLEEPS ? NEED_RUNTIMES : need;
}

const struct level *intake_detail(const struct screen *screen)
{
	for (size_t depth = screen->depth; depth; depth--) {
		if (screen->levels[depth].kind == LEVEL_DETAIL ||
		    screen->levels[depth].kind == LEVEL_WHY)
			return &screen->levels[depth];
	}
	return NULL;
}

struct feed_tag intake_need(const struct screen *screen)
{
	const struct level *detail = screen->options->of_files ? NULL : intake_detail(screen);

	return detail ? (struct feed_tag){ detail->kind == LEVEL_WHY ? NEED_WHY : NEED_DETAIL,
					   detail->subject.id }
		      : (struct feed_tag){ need_of_tab(screen), 0 };
}

const struct snapshot *shown_runtimes(const struct screen *screen)
{
	if (screen->shows_totals)
		return screen->totals[NEED_RUNTIMES].snapshot;
	return screen->shown ? screen->shown->window : NULL;
}

const struct snapshot *shown_tab(const struct screen *screen)
{
	const struct snapshot *snapshot = screen->shows_totals
						  ? screen->totals[need_of_tab(screen)].snapshot
						  : shown_runtimes(screen);

	return snapshot && tab_is_in(screen->tab, snapshot) ? snapshot : NULL;
}

const struct snapshot *shown_detail(const struct screen *screen)
{
	return screen->options->of_files ? shown_runtimes(screen)
					 : screen->totals[NEED_DETAIL].snapshot;
}

const struct snapshot *shown_detail_sleeps(const struct screen *screen)
{
	const struct snapshot *snapshot =
		!screen->options->of_files ? screen->detail_sleeps.snapshot
		: screen->shows_totals	   ? screen->totals[NEED_SLEEPS].snapshot
					   : shown_runtimes(screen);

	return snapshot && snapshot->measured.sleeps ? snapshot : NULL;
}

const struct snapshot *shown_why(const struct screen *screen)
{
	if (!screen->options->of_files)
		return screen->totals[NEED_WHY].snapshot;
	if (strip_shown_episode(screen))
		return strip_shown_episode(screen)->snapshot;
	return shown_detail_sleeps(screen) ?: shown_runtimes(screen);
}

const struct snapshot *shown_page(const struct screen *screen)
{
	if (intake_detail(screen) && intake_detail(screen)->kind == LEVEL_WHY)
		return shown_why(screen) ?: shown_runtimes(screen);
	return (intake_detail(screen) ? shown_detail : shown_tab)(screen) ?: shown_runtimes(screen);
}

static void add_to_detail(struct screen *screen, const struct snapshot *window)
{
	sum_add_copy(&screen->totals[NEED_DETAIL], window, ALL_SECTIONS & ~SECTION(SLEEPS));
	if (window->measured.sleeps)
		sum_add_copy(&screen->detail_sleeps, window, SLEEP_SECTIONS);
}

void intake_open_detail(struct screen *screen, const struct level *level)
{
	const struct snapshot *tab = shown_tab(screen);

	snapshot_free(sum_take(&screen->totals[NEED_DETAIL]));
	snapshot_free(sum_take(&screen->totals[NEED_WHY]));
	snapshot_free(sum_take(&screen->detail_sleeps));
	screen->detail_subject = level->subject.id;
	if (!screen->options->of_files && tab &&
	    (tab->measured.latency & CLASS_BIT(level->subject.row.class)))
		add_to_detail(screen, tab);
}

void intake_show(struct screen *screen, struct history_entry *entry)
{
	history_entry_get(entry);
	history_entry_put(screen->shown);
	screen->shown = entry;
	screen->needs_rebuild = true;
}

void intake_shorten_window(struct screen *screen)
{
	screen->window_end_ns =
		clock_ns(CLOCK_MONOTONIC) + MIN(screen->interval_ns, FIRST_WINDOW_NS);
}

/* As in perf top, a window that arrives more than one refresh late is not shown as current. */
static bool is_stale(const struct screen *screen, const struct snapshot *window)
{
	uint64_t interval = MAX(screen->longest_interval_ns, screen->interval_ns);

	return window->start_ns < screen->resumed_ns ||
	       clock_ns(CLOCK_MONOTONIC) - window->start_ns > 2 * interval;
}

/* The target of an explanation need not pass the screen's own filter. */
static void forget_choice(struct task *task, struct names *names, void *unused)
{
	task->chosen = false;
}

static void add_to_totals(struct screen *screen, struct snapshot *window, struct feed_tag need)
{
	struct query runtimes = { .runtime = CLASSES_ALL,
				  .keys = screen->options->query->keys | BY(CGROUP) | BY(ANCESTORS),
				  .filter = &(struct filter){ 0 } };

	if (need.kind == NEED_DETAIL && need.subject == screen->detail_subject)
		add_to_detail(screen, window);
	else if (need.kind == NEED_WHY ? need.subject == screen->detail_subject
				       : need.kind != NEED_DETAIL && need.kind != NEED_RUNTIMES)
		sum_add_copy(&screen->totals[need.kind], window, ALL_SECTIONS);
	/* A detail's waits and samples cover one subject only, so keep them out of the history. */
	if (need.kind == NEED_DETAIL || need.kind == NEED_WHY)
		snapshot_project(window, &runtimes);
	if (need.kind == NEED_WHY) {
		snapshot_update_tasks(window, forget_choice, NULL);
		snapshot_filter(window, screen->options->query->filter);
	}
	sum_add_copy(&screen->totals[NEED_RUNTIMES], window, RUNTIME_SECTIONS);
}

static void take_live(struct screen *screen, struct snapshot *window, struct feed_tag need)
{
	bool stale = is_stale(screen, window);
	bool too_short = 2 * snapshot_length(window) < MIN(screen->interval_ns, FIRST_WINDOW_NS);
	struct history_entry *entry;

	screen->dropped_ns += stale ? snapshot_length(window) : 0;
	for (size_t i = 0; stale && window->profile && i < window->profile->events.count; i++)
		screen->dropped_samples += profile_total(window->profile, i).samples;
	add_to_totals(screen, window, need);
	entry = history_add(&screen->history, window, stale);
	screen->longest_interval_ns = 0;
	if (screen->paused)
		return;
	screen->needs_rebuild = true;
	if (!stale && !too_short)
		intake_show(screen, entry);
	else if (stale && screen->shown && screen->shown->window->end_ns <= window->start_ns)
		intake_show(screen, NULL);
}

void intake_choose_stacks(const struct screen *screen, struct snapshot *window)
{
	const struct sampling *chosen = &screen->options->query->sampling;
	struct sampling sampling = { .chains = true,
				     .states = chosen->states,
				     .wakers = chosen->wakers };

	if (profile_missing_states(window->profile, sampled_states(&sampling))) {
		profile_free(window->profile);
		window->profile = NULL;
	} else {
		profile_choose_states(&window->profile, &sampling);
	}
}

/* A file opens on the first tab for which it has data, if it has none for the default tab. */
static void take_from_file(struct screen *screen, struct snapshot *window)
{
	struct history_entry *entry;

	if (window->measured.sleeps)
		sum_add(&screen->totals[NEED_SLEEPS], snapshot_copy(window, ALL_SECTIONS));
	intake_choose_stacks(screen, window);
	sum_add(&screen->totals[NEED_RUNTIMES],
		snapshot_copy(window, ALL_SECTIONS & ~SECTION(SLEEPS)));
	entry = history_add(&screen->history, window, false);
	screen->needs_rebuild |= screen->shows_totals;
	if (screen->shown)
		return;
	intake_show(screen, entry);
	for (enum tab tab = 0; tab < TABS && !tab_is_in(screen->tab, window); tab++)
		screen->tab = tab_is_in(tab, window) ? tab : screen->tab;
}

static void take_message(struct screen *screen, char *message)
{
	snprintf(screen->notice, sizeof(screen->notice), "%s", message);
	if (screen->nr_messages < MAX_MESSAGES)
		screen->messages[screen->nr_messages++] = message;
	else
		free(message);
}

static void note_left_out(struct screen *screen, const struct snapshot *window)
{
	char *note = screen->noted_left_out ? NULL : notes_left_out(window);

	screen->noted_left_out |= note != NULL;
	if (note)
		take_message(screen, note);
}

bool intake_run(struct screen *screen)
{
	struct feed_state before = screen->feed_state;
	size_t count;
	autofree struct feed_item *all = feeds_take(&screen->feeds, &count, &screen->feed_state);

	for (enum need_kind kind = 0; kind < NEED_KINDS; kind++)
		screen->totals[kind].row_limit = screen->options->row_limit ?: MAX_TOTAL_ROWS;
	screen->detail_sleeps.row_limit = screen->totals->row_limit;
	if (screen->feed_state.started)
		intake_shorten_window(screen);
	array_for_each(item, all, count) {
		if (item->window)
			note_left_out(screen, item->window);
		if (item->message)
			take_message(screen, item->message);
		else if (screen->options->of_files)
			take_from_file(screen, item->window);
		else
			take_live(screen, item->window, item->tag);
	}
	screen->needs_rebuild |= before.busy && !screen->feed_state.busy;
	return strip_take(screen) || count || before.busy != screen->feed_state.busy;
}
