/* What the parts of the screen share. */
#pragma once

#include "driver/feeds.h"
#include "driver/history.h"
#include "model/sum.h"
#include "tui/list.h"
#include "tui/pages/ranking.h"
#include "tui/screen.h"

#define RUNTIME_SECTIONS (SECTION(CPUS) | SECTION(WORK) | SECTION(TASKS))
#define SLEEP_SECTIONS (SECTION(CPUS) | SECTION(TASKS) | SECTION(SLEEPS))
#define INPUT_SIZE 128
#define MAX_LEVELS 16
#define MAX_MESSAGES 20
#define WIDE_COLUMNS 110 /* a terminal of this width shows more */

#define MIN_INTERVAL_NS (100 * NS_PER_MS)

/* The `kind` of a feed's tag. Every query also includes the runtimes. */
enum need_kind {
	NEED_RUNTIMES,
	NEED_LATENCY,
	NEED_BLAME,
	NEED_PROFILE,
	NEED_SLEEPS,
	NEED_DETAIL, /* of one task or one kind of work, which the tag's subject identifies */
	NEED_WHY,    /* the same; work stands for the machine */
	NEED_KINDS,
};

enum level_kind {
	LEVEL_TAB,
	LEVEL_DETAIL,
	LEVEL_WHY,
	LEVEL_SYMBOL,
	LEVEL_HELP,
	LEVEL_LOSSES,
};

/* An open page. Enter pushes a level, and Escape pops it. */
struct level {
	enum level_kind kind;
	struct subject subject;
	struct names names;
	struct cursor cursor;
	bool expanded; /* whether a call tree's branches are expanded, except for these: */
	uint64_t *toggled;
	size_t nr_toggled;
};

enum prompt {
	PROMPT_NONE,
	PROMPT_FILTER,
	PROMPT_INTERVAL,
};

struct strip {
	/* The searching thread writes `found`, and then `is_ready`. */
	struct episodes found;
	atomic_bool is_ready;
	atomic_bool cancelled;

	const struct episodes *episodes; /* NULL until they are ready */
	const struct episode *chosen;	 /* by the last jump */
	struct history_entry *entry;	 /* its windows; holds a reference */
};

struct screen {
	const struct screen_options *options;
	struct terminal terminal;
	struct feeds feeds;
	struct feed_state feed_state;
	struct feed_tag asked; /* the latest query, even if its source failed */
	bool quits;

	/* What has been measured. */
	struct history history;
	struct sum totals[NEED_KINDS];
	uint64_t detail_subject;     /* of totals[NEED_DETAIL] and totals[NEED_WHY] */
	struct sum detail_sleeps;    /* like that, but only of the windows that have sleeps */
	struct history_entry *shown; /* holds a reference; NULL until a recent window arrives */
	uint64_t dropped_ns;
	uint64_t dropped_samples;
	char *messages[MAX_MESSAGES];
	size_t nr_messages;
	bool noted_left_out;
	struct strip strip;

	/* Timing. */
	uint64_t interval_ns;
	uint64_t longest_interval_ns; /* since the last window ended */
	uint64_t window_end_ns;
	uint64_t resumed_ns; /* when SIGCONT last came */

	/* What the user has chosen. */
	enum tab tab;
	unsigned int by; /* the BY() bit of one task dimension */
	bool shows_totals;
	bool paused;
	bool zero;
	struct hist_spec profile_spec;
	const struct column *sort_columns[TABS]; /* NULL for the default order */
	size_t profile_sort;
	size_t sleeps_sort;
	bool reversed[TABS];
	char filter[INPUT_SIZE];
	struct level levels[MAX_LEVELS];
	size_t depth; /* the index of the level that is shown */
	enum prompt prompt;
	char input[INPUT_SIZE];
	char notice[4 * INPUT_SIZE]; /* escaped; replaces the hints until the next key */

	/* What is drawn. */
	struct list list;
	struct snapshot *grouped; /* the grouped copy that the lines point into, or NULL */
	struct row *grouped_rows; /* its rows in one sorted array, or NULL */
	struct sleeper *sleepers; /* the tasks of the Off-CPU tab, or NULL */
	struct ranking ranking;
	bool needs_rebuild;
	size_t list_height;
};

static inline struct level *screen_level(struct screen *screen)
{
	return &screen->levels[screen->depth];
}

/* Precedes the title of the column by which the tab is sorted. */
static inline const char *screen_sort_mark(const struct screen *screen, bool is_sorted)
{
	return !is_sorted ? "" : screen->reversed[screen->tab] ? "^" : "*";
}

/* intake.c */

/* Takes the feeds' windows and messages. Returns whether anything changed. */
bool intake_run(struct screen *screen);
void intake_show(struct screen *screen, struct history_entry *entry);

/* Keeps the stacks of the states that the Profile tab shows. Only an explanation needs them all. */
void intake_choose_stacks(const struct screen *screen, struct snapshot *window);

/* Makes the next window short, so that data appears soon. */
void intake_shorten_window(struct screen *screen);

/* Resets the totals of a detail page, starting from the waits that the tab has shown. */
void intake_open_detail(struct screen *screen, const struct level *level);
struct feed_tag intake_need(const struct screen *screen);

/* The innermost page of a detail or of an explanation that is open, or NULL. */
const struct level *intake_detail(const struct screen *screen);
bool tab_is_in(enum tab tab, const struct snapshot *window);

/* The shown window or the totals, for the runtimes or for the tab. NULL if there are none. */
const struct snapshot *shown_runtimes(const struct screen *screen);
const struct snapshot *shown_tab(const struct screen *screen);

/* The waits and samples of a detail page, or NULL. */
const struct snapshot *shown_detail(const struct screen *screen);

/* The sleeps of a detail page, or NULL. */
const struct snapshot *shown_detail_sleeps(const struct screen *screen);

/* What to explain, or NULL. */
const struct snapshot *shown_why(const struct screen *screen);

/* Whichever of those the open page uses, or else the runtimes. */
const struct snapshot *shown_page(const struct screen *screen);

/* header.c and cpus.c. Each draws from line `y`, and returns the line after it. */
int header_draw(const struct screen *screen);
int cpus_draw(const struct terminal *terminal, const struct snapshot *snapshot, int y);

/* The period that a snapshot covers, like "the last 1.00 s". The caller frees it. */
char *header_window_text(const struct screen *screen, const struct snapshot *snapshot);

/* keys.c */
void keys_handle(struct screen *screen, int key);
void keys_draw_hints(const struct screen *screen);
void keys_leave_levels(struct screen *screen, size_t depth);

/* needs.c */

/* For a detail, `subject` is its row, grouped by `by`. A file is always asked for everything. */
struct feed_query *needs_query(const struct screen_options *options, struct feed_tag tag,
			       const struct row *subject, unsigned int by);

/* Makes the filter pick the tasks of a row, and no others. For work, it picks none. */
void needs_set_target(struct feed_query *needs, const struct row *row, unsigned int by);

/* save.c */
void save_begin(struct screen *screen);

/* strip.c */
void strip_begin(struct screen *screen);

/* Returns whether the episodes have just been found. */
bool strip_take(struct screen *screen);
void strip_jump(struct screen *screen, bool is_next);
const struct episode *strip_shown_episode(const struct screen *screen);
int strip_draw(const struct screen *screen, int y);
void strip_release(struct strip *strip);

/* trend.c */

/* One column of a bar chart, for a share from 0 to 1. */
const char *trend_mark(const struct screen *screen, double share);

/* A hash that is equal for all the rows that `by` groups together. Never 0. */
uint64_t row_identity(const struct row *row, unsigned int by);

/* Draws values that are oldest first, and negative where unknown. The caller frees the text. */
char *trend_text(const struct screen *screen, const float values[TREND_LENGTH]);
int trend_length(const struct screen *screen);

/* Fills a value for each recent interval. For a file's totals, the values span the whole file. */
void trend_of_row(const struct screen *screen, uint64_t id, float values[TREND_LENGTH]);

/* The pages. Each fills the list. */
void rows_page(struct screen *screen, const struct snapshot *snapshot);
void rows_page_step_sort(struct screen *screen, int step);
void profile_page(struct screen *screen, const struct snapshot *snapshot);
void profile_page_step_sort(struct screen *screen, int step);
void sleeps_page(struct screen *screen, const struct snapshot *snapshot);
void sleeps_page_step_sort(struct screen *screen, int step);
void detail_page(struct screen *screen, const struct subject *subject);
void symbol_page(struct screen *screen, const struct level *level);
void symbol_page_toggle(struct level *level, uint64_t id);
void why_page(struct screen *screen, const struct subject *subject);
void help_page(struct screen *screen);
void losses_page(struct screen *screen);

/* Groups screen->grouped as the user has chosen, and sorts the culprits in it. */
void rows_page_group(struct screen *screen);

/* Whether the text typed after / matches the row. */
bool rows_page_passes_filter(const struct screen *screen, const struct row *row);

/* Adds the lines of a task's wall time, and of its sleeps. */
void sleeps_page_add_task(struct screen *screen, const struct snapshot *snapshot, uint64_t id);

/* Whether a sample fell in the task or the work of a detail. */
bool detail_has_stack(const struct screen *screen, const struct subject *subject,
		      const struct stack *stack);
