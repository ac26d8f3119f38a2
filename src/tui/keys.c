/* What each key does, and the line of key hints at the bottom. */
#include "tui/state.h"
#include "util/mem.h"
#include "util/text.h"

#include <curses.h>
#include <string.h>

#define MAX_INTERVAL_NS (3600 * NS_PER_S)
#define CONTROL(letter) ((letter)&0x1f)
#define ESCAPE CONTROL('[')

void keys_leave_levels(struct screen *screen, size_t depth)
{
	const struct level *detail = intake_detail(screen);

	for (; screen->depth + 1 > depth; screen->depth--) {
		struct level *level = screen_level(screen);

		names_free(&level->names);
		names_free(&level->cursor.names);
		free(level->toggled);
		*level = (struct level){ 0 };
		if (!screen->depth)
			break;
	}
	if (intake_detail(screen) && intake_detail(screen) != detail)
		intake_open_detail(screen, intake_detail(screen));
}

static void descend(struct screen *screen, enum level_kind kind, const struct subject *subject)
{
	struct level *level;

	if (screen->depth + 1 == MAX_LEVELS)
		return;
	level = &screen->levels[++screen->depth];
	level->kind = kind;
	level->subject = subject_copy(subject, &level->names);
	if (kind == LEVEL_DETAIL || kind == LEVEL_WHY)
		intake_open_detail(screen, level);
}

static void enter(struct screen *screen)
{
	struct level *level = screen_level(screen);
	const struct subject *subject = &level->cursor.subject;

	level->cursor.moved |= subject->kind;
	if (subject->kind == SUBJECT_BRANCH)
		symbol_page_toggle(level, subject->id);
	else if (subject->kind == SUBJECT_SYMBOL || (subject->kind && subject->row.class))
		descend(screen, subject->kind == SUBJECT_ROW ? LEVEL_DETAIL : LEVEL_SYMBOL,
			subject);
}

/* With no row of a task at hand, the machine is explained. */
static void ask_why(struct screen *screen)
{
	const struct level *level = screen_level(screen), *detail = intake_detail(screen);
	struct subject machine = { SUBJECT_ROW, .row = row_blank(CLASS_NONE) };

	if (level->kind == LEVEL_WHY)
		keys_leave_levels(screen, screen->depth);
	else if (level->cursor.subject.kind == SUBJECT_ROW && (!detail || level->cursor.moved))
		descend(screen, LEVEL_WHY, &level->cursor.subject);
	else
		descend(screen, LEVEL_WHY, detail ? &detail->subject : &machine);
}

static void toggle_page(struct screen *screen, enum level_kind kind)
{
	enum level_kind open = screen_level(screen)->kind;

	if (open >= LEVEL_HELP)
		keys_leave_levels(screen, screen->depth);
	if (open != kind)
		descend(screen, kind, &(struct subject){ 0 });
}

static void go_back(struct screen *screen)
{
	if (!screen->depth)
		*screen->filter = '\0';
	keys_leave_levels(screen, screen->depth);
}

static void choose_tab(struct screen *screen, int tab)
{
	keys_leave_levels(screen, 0);
	screen->tab = (tab + TABS) % TABS;
}

/* Containers, pods and the like take their turn only if some task is in one. */
static bool can_group_by(const struct screen *screen, enum dimension key)
{
	const struct snapshot *snapshot = shown_runtimes(screen);

	if (key <= DIM_CGROUP || !snapshot)
		return key <= DIM_CGROUP;
	for_each_row(row, snapshot_tasks(snapshot)) {
		struct keys keys = row_keys(row);

		if (dimensions[key].value(&keys).text)
			return true;
	}
	return false;
}

static void regroup(struct screen *screen)
{
	enum dimension key = __builtin_ctz(screen->by);

	keys_leave_levels(screen, 0);
	do {
		key = key == DIM_USER ? DIM_THREAD : key + 1;
	} while (!can_group_by(screen, key));
	screen->by = DIMENSION_BIT(key);
}

static void toggle_pause(struct screen *screen)
{
	const struct history *history = &screen->history;
	struct history_entry *newest = history->count ? history->at[history->count - 1] : NULL;

	if (screen->options->of_files)
		return;
	screen->paused = !screen->paused;
	if (!screen->paused)
		intake_show(screen, newest && !newest->dropped ? newest : NULL);
}

/*
 * Moves through the history. A live screen pauses, and resumes on a step beyond the newest window.
 * From the totals, the first step only returns to the window that was shown.
 */
static void step(struct screen *screen, long windows)
{
	const struct history *history = &screen->history;
	long index = (long)(screen->shown ? history_place(history, screen->shown) : history->count);
	bool is_live = !screen->options->of_files;

	index += screen->shows_totals ? 0 : windows;
	screen->shows_totals = false;
	screen->paused = is_live;
	if (is_live && index >= (long)history->count)
		toggle_pause(screen);
	else if (history->count)
		intake_show(screen, history->at[MIN(MAX(index, 0), (long)history->count - 1)]);
}

static void set_interval(struct screen *screen, uint64_t ns)
{
	screen->longest_interval_ns = MAX(screen->longest_interval_ns, screen->interval_ns);
	screen->window_end_ns -= screen->interval_ns;
	screen->interval_ns = MIN(MAX(ns, MIN_INTERVAL_NS), MAX_INTERVAL_NS);
	screen->window_end_ns =
		MAX(screen->window_end_ns + screen->interval_ns, clock_ns(CLOCK_MONOTONIC));
}

static void begin_prompt(struct screen *screen, enum prompt prompt)
{
	screen->prompt = prompt;
	memcpy(screen->input, screen->filter, sizeof(screen->input));
	if (prompt == PROMPT_FILTER)
		keys_leave_levels(screen, 0);
	else
		*screen->input = '\0';
}

static void answer_interval(struct screen *screen)
{
	uint64_t ns;

	if (!time_parse(screen->input, &ns))
		set_interval(screen, ns);
	else if (*screen->input)
		snprintf(screen->notice, sizeof(screen->notice),
			 "That is not a time; write it like 2 or 500ms.");
}

/* The filter applies as it is typed. */
static void edit(struct screen *screen, int key)
{
	size_t length = strlen(screen->input);

	if (key == ESCAPE || key == CONTROL('u')) {
		*screen->input = '\0';
	} else if (key == KEY_BACKSPACE && length) {
		screen->input[text_prefix(screen->input, length - 1)] = '\0';
	} else if (key >= ' ' && key < KEY_MIN && length + 1 < INPUT_SIZE) {
		screen->input[length] = (char)key;
		screen->input[length + 1] = '\0';
	}
	if (screen->prompt == PROMPT_FILTER) {
		memcpy(screen->filter, screen->input, sizeof(screen->filter));
		keys_leave_levels(screen, 0);
	} else if (key == KEY_ENTER) {
		answer_interval(screen);
	}
	if (key == KEY_ENTER || key == ESCAPE)
		screen->prompt = PROMPT_NONE;
}

/* Returns false if the key does not move the cursor. */
static bool move_cursor(struct screen *screen, int key)
{
	long page = (long)screen->list_height, all = (long)screen->list.count;
	const struct {
		int key;
		long lines;
	} moves[] = { { KEY_UP, -1 },	  { 'k', -1 },		{ KEY_DOWN, 1 },
		      { 'j', 1 },	  { KEY_PPAGE, -page }, { KEY_NPAGE, page },
		      { KEY_HOME, -all }, { KEY_END, all } };

	array_for_each(move, moves, ARRAY_SIZE(moves)) {
		if (move->key == key) {
			list_move_cursor(&screen->list, &screen_level(screen)->cursor, move->lines);
			return true;
		}
	}
	return false;
}

/* Several keys do the same. Returns the one by which the handlers know the action. */
static int main_key(int key)
{
	static const int others[][2] = {
		{ KEY_F(1), '?' }, { 'h', '?' },       { KEY_F(3), '/' }, { KEY_F(4), '/' },
		{ KEY_F(6), '>' }, { 's', '>' },       { 'I', 'r' },	  { ' ', 'p' },
		{ 'Z', 'p' },	   { KEY_F(10), 'q' }, { 'Q', 'q' },	  { KEY_BACKSPACE, ESCAPE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		if (others[i][0] == key)
			return others[i][1];
	}
	return key;
}

static void change_view(struct screen *screen, int key)
{
	struct level *level = screen_level(screen);

	if ((key == '<' || key == '>') && screen->tab == TAB_OFF_CPU) {
		sleeps_page_step_sort(screen, key == '<' ? -1 : 1);
	} else if (key == '<' || key == '>') {
		(screen->tab == TAB_PROFILE ? profile_page_step_sort
					    : rows_page_step_sort)(screen, key == '<' ? -1 : 1);
	} else if (key == 'r') {
		screen->reversed[screen->tab] ^= true;
	} else if (key == 't') {
		screen->shows_totals ^= true;
	} else if (key == 'g') {
		regroup(screen);
	} else if (key == 'c' || (key == 'z' && !screen->options->of_files)) {
		*(key == 'c' ? &screen->profile_spec.children : &screen->zero) ^= true;
		screen->ranking.through = NULL;
	} else if (key == 'e') {
		level->expanded ^= true;
		level->nr_toggled = 0;
	}
}

static void change_time(struct screen *screen, int key)
{
	bool is_live = !screen->options->of_files;

	if (key == KEY_LEFT || key == KEY_RIGHT)
		step(screen, key == KEY_LEFT ? -1 : 1);
	else if (key == '[' || key == ']')
		step(screen, key == '[' ? -10 : 10);
	else if (!is_live && (key == 'n' || key == 'N'))
		strip_jump(screen, key == 'n');
	else if (key == 'p')
		toggle_pause(screen);
	else if (is_live && key == 'd')
		begin_prompt(screen, PROMPT_INTERVAL);
	else if (is_live && (key == '+' || key == '-'))
		set_interval(screen,
			     key == '+' ? 2 * screen->interval_ns : screen->interval_ns / 2);
}

static void navigate(struct screen *screen, int key)
{
	if (key >= '1' && key < '1' + TABS)
		choose_tab(screen, key - '1');
	else if (key == '\t' || key == KEY_BTAB)
		choose_tab(screen, (int)screen->tab + (key == '\t' ? 1 : -1));
	else if (key == KEY_ENTER)
		enter(screen);
	else if (key == ESCAPE)
		go_back(screen);
	else if (key == '/')
		begin_prompt(screen, PROMPT_FILTER);
	else if (key == '?' || key == 'l')
		toggle_page(screen, key == '?' ? LEVEL_HELP : LEVEL_LOSSES);
	else if (key == 'y')
		ask_why(screen);
	else if (key == 'w')
		save_begin(screen);
	else if (key == CONTROL('l'))
		terminal_reset(&screen->terminal);
	else if (key == 'q')
		screen->quits = true;
}

void keys_handle(struct screen *screen, int key)
{
	*screen->notice = '\0';
	if ((!screen->prompt || key >= KEY_MIN) && move_cursor(screen, key))
		return;
	if (screen->prompt) {
		edit(screen, key);
	} else {
		navigate(screen, main_key(key));
		change_view(screen, main_key(key));
		change_time(screen, main_key(key));
	}
	screen->needs_rebuild = true;
}

static const char *hints_for(const struct screen *screen)
{
	enum level_kind kind = screen->levels[screen->depth].kind;

	if (kind == LEVEL_SYMBOL)
		return "q quit|? help|Esc back|Enter expand|e all|t totals|Left/Right time";
	if (kind == LEVEL_WHY)
		return "q quit|? help|Esc back|l losses";
	if (kind != LEVEL_TAB)
		return "q quit|? help|Esc back|Enter open|y why|t totals|Left/Right time";
	if (screen->strip.episodes && screen->strip.episodes->count)
		return "q quit|? help|n episode|Left/Right time|Enter open|y why|t totals|s sort|/ filter|g group|l losses";
	if (screen->options->of_files)
		return "q quit|? help|Left/Right time|Enter open|y why|t totals|s sort|/ filter|g group|l losses";
	if (screen->tab == TAB_PROFILE)
		return "q quit|? help|Enter open|t totals|s sort|/ filter|z decay|p pause|d delay|w save|"
		       "c children|l losses|Left/Right time|Tab next";
	return "q quit|? help|Enter open|y why|t totals|s sort|/ filter|g group|p pause|d delay|w save|"
	       "l losses|Left/Right time|Tab next";
}

void keys_draw_hints(const struct screen *screen)
{
	autofree char *input = text_escape(screen->input);
	autofree char *hints = mem_strdup(hints_for(screen));
	int y = screen->terminal.height - 1, x = 0;

	if (screen->prompt) {
		x = terminal_put(y, x, STYLE_STRONG,
				 screen->prompt == PROMPT_FILTER ? "Filter: "
								 : "Interval, like 2 or 500ms: ");
		terminal_put(y, terminal_put(y, x, STYLE_PLAIN, input), STYLE_INVERSE, " ");
		return;
	}
	if (*screen->notice) {
		terminal_put(y, x, STYLE_STRONG, screen->notice);
		return;
	}
	for (char *rest = hints; rest && x + (int)strcspn(rest, "|") <= screen->terminal.width;) {
		x = terminal_put(y, x, STYLE_INVERSE, strsep(&rest, " ")) + 1;
		x = terminal_put(y, x, STYLE_PLAIN, strsep(&rest, "|")) + 1;
	}
}
