/* The lines above a page: which time it shows, the CPUs, the losses and the tabs. */
#include "tui/state.h"
#include "util/mem.h"
#include "util/text.h"
#include "view/text/grid.h"
#include "view/text/loss_size.h"
#include "view/text/notes.h"

#include <string.h>

char *header_window_text(const struct screen *screen, const struct snapshot *snapshot)
{
	struct short_text length = time_text(snapshot_length(snapshot));
	struct short_text start =
		wall_text(snapshot_wall_ns(snapshot, snapshot->start_ns), WALL_SECONDS);
	struct short_text end =
		wall_text(snapshot_wall_ns(snapshot, snapshot->end_ns), WALL_SECONDS);

	if (screen->shown && snapshot == screen->shown->window && !screen->paused &&
	    !screen->options->of_files)
		return mem_format("the last %s, from %s", length.text, start.text);
	return mem_format("%s from %s to %s", length.text, start.text, end.text);
}

static void draw_state(const struct screen *screen, int x)
{
	const struct history *history = &screen->history;
	uint64_t age =
		screen->shown ? clock_ns(CLOCK_MONOTONIC) - screen->shown->window->end_ns : 0;

	if (screen->options->of_files && !screen->shows_totals)
		x = terminal_print(0, x, STYLE_PLAIN, "  %zu of %zu",
				   history_place(history, screen->shown) + 1, history->count);
	if (screen->options->of_files)
		terminal_put(0, x, STYLE_WARNING, screen->feed_state.busy ? "  READING" : "");
	else if (screen->paused)
		terminal_put(0, x, STYLE_WARNING, "  PAUSED");
	else if (age > 2 * MAX(screen->interval_ns, screen->longest_interval_ns))
		terminal_print(0, x, STYLE_WARNING, "  STALE: %s old", time_text(age).text);
	else
		terminal_print(0, x, STYLE_PLAIN, "  every %s",
			       time_text(screen->interval_ns).text);
}

static void draw_title(const struct screen *screen, const struct snapshot *snapshot)
{
	autofree char *host = text_escape(snapshot ? snapshot->host : screen->feeds.origin.host);
	autofree char *window = snapshot ? header_window_text(screen, snapshot) : NULL;
	int x = terminal_print(0, 0, STYLE_STRONG, "%.*s  ",
			       text_fit(host, screen->terminal.width / 5), host);

	if (window)
		x = terminal_print(0, x, STYLE_STRONG, "%s %s",
				   screen->shows_totals ? "Totals of" : "Rates in", window);
	draw_state(screen, x);
}

static int draw_dropped(const struct screen *screen, int y)
{
	autofree char *samples =
		mem_format(" and %s samples", count_text(screen->dropped_samples).text);

	if (!screen->dropped_ns)
		return 0;
	return terminal_print(y, 0, STYLE_WARNING, "Dropped %s%s (in the totals). ",
			      time_text(screen->dropped_ns).text,
			      screen->dropped_samples ? samples : "");
}

static int draw_loss(const struct snapshot *snapshot, enum loss loss, int y, int x)
{
	struct loss_size size = loss_size_of(snapshot, loss);
	bool is_minor = loss_is_minor(snapshot, loss);
	uint64_t count = snapshot->lost[loss];
	autofree char *share = mem_format(" for %.1f%%", size.percent);

	return terminal_print(y, x, is_minor ? STYLE_PLAIN : STYLE_WARNING, "%s %s%s%s",
			      count_text(count).text, loss_texts[loss].noun, plural(count),
			      is_minor	   ? " for under 0.1%"
			      : size.whole ? share
					   : "");
}

/* Draws only the losses that affect the open page. */
static int draw_losses(const struct screen *screen, const struct snapshot *snapshot, int y, int x)
{
	static const unsigned int sections[TABS] = { [TAB_BLAME] =
							     RUNTIME_SECTIONS | SECTION(BLAME),
						     [TAB_PROFILE] = SECTION(PROFILE),
						     [TAB_OFF_CPU] = SLEEP_SECTIONS };
	unsigned int shown = intake_detail(screen) ? ALL_SECTIONS : sections[screen->tab] ?: RUNTIME_SECTIONS;
	bool any = false, noted = (shown & SECTION(BLAME)) && snapshot->blame &&
				  !snapshot->blame->throttling_measured;

	for (enum loss loss = 0; loss < LOSSES; loss++) {
		if (!snapshot->lost[loss] || !(sections_losses(shown) & LOSS_BIT(loss)))
			continue;
		x = draw_loss(snapshot, loss, y,
			      terminal_put(y, x, STYLE_PLAIN, any ? ", " : "Lost: "));
		any = true;
	}
	for (enum missing_input input = 0; input < MISSING_INPUTS; input++)
		noted |= missing_input_text(snapshot, input) != NULL;
	return terminal_put(y, x, STYLE_PLAIN,
			    any	    ? " (l says why). "
			    : noted ? "Nothing lost; l has notes. "
				    : "Nothing lost. ");
}

static void draw_filter(const struct snapshot *snapshot, int y, int x)
{
	struct text_builder builder;
	autofree char *text = NULL;

	notes_print_filter(text_begin(&builder), "", snapshot);
	text = text_end(&builder);
	terminal_print(y, x, STYLE_PLAIN, "%.*s", (int)strcspn(text, "\n"), text);
}

static const char *grouping_of(const struct screen *screen)
{
	static const char *const groupings[] = {
		[DIM_THREAD] = "by thread",	  [DIM_PROCESS] = "by process",
		[DIM_COMM] = "by name",		  [DIM_CGROUP] = "by cgroup",
		[DIM_CONTAINER] = "by container", [DIM_POD] = "by pod",
		[DIM_UNIT] = "by unit",		  [DIM_USER] = "by user",
	};

	if (screen->tab == TAB_PROFILE)
		return screen->shows_totals || screen->options->of_files ? ""
		       : screen->zero					 ? "no decay"
									 : "with decay";
	if (screen->tab == TAB_WORK)
		return "";
	return groupings[__builtin_ctz(screen->by)];
}

static void draw_breadcrumbs(const struct screen *screen, int y, int x)
{
	for (size_t depth = 1; depth <= screen->depth; depth++) {
		const struct subject *subject = &screen->levels[depth].subject;
		autofree char *name =
			(subject->kind == SUBJECT_ROW ? grid_label_with_id
						      : grid_label)(&subject->row, "");

		if (subject->kind)
			x = terminal_print(y, x, STYLE_STRONG, " > %s", name);
	}
}

static void draw_tabs(const struct screen *screen, int y)
{
	static const char *const names[TABS] = { "Tasks", "Work",    "Latency",
						 "Blame", "Profile", "Off-CPU" };
	autofree char *filter = text_escape(screen->filter);
	const struct snapshot *shown = shown_tab(screen);
	bool is_deep = screen->depth && screen->levels[1].subject.kind;
	int x = 0;

	for (enum tab tab = 0; tab < TABS; tab++) {
		if (tab == screen->tab)
			x = terminal_print(y, x, STYLE_INVERSE, "[%d %s]", tab + 1, names[tab]);
		else if (!is_deep)
			x = terminal_print(y, x, STYLE_PLAIN, " %d %s ", tab + 1, names[tab]);
	}
	if (is_deep) {
		draw_breadcrumbs(screen, y, x);
		return;
	}
	x = terminal_print(y, x, STYLE_PLAIN, "  %s", grouping_of(screen));
	if (screen->tab == TAB_PROFILE && shown && shown->profile->nr_stacks)
		x = terminal_print(y, x, STYLE_PLAIN, " %.0f%% whole",
				   profile_whole_percent(shown->profile));
	if (*filter)
		terminal_print(y, x, STYLE_WARNING, "  /%s", filter);
}

int header_draw(const struct screen *screen)
{
	const struct snapshot *snapshot =
		intake_detail(screen) ? shown_runtimes(screen) : shown_page(screen);
	int y = 1, x;

	draw_title(screen, snapshot);
	if (snapshot)
		y = cpus_draw(&screen->terminal, snapshot, y);
	y = strip_draw(screen, y);
	x = draw_dropped(screen, y);
	snapshot = shown_page(screen);
	if (snapshot)
		draw_filter(snapshot, y, draw_losses(screen, snapshot, y, x));
	draw_tabs(screen, y + 1);
	return y + 2;
}
