/* A file's whole time on one line, with its episodes, which a thread of their own looks for. */
#include "tui/state.h"

#include "util/text.h"
#include "view/why/episodes.h"

struct mark {
	double busy_ns;
	double all_ns;
	bool is_shown;
	int episode; /* from 1; or 0 */
};

/* The file's time, spread over the marks. */
struct axis {
	struct interval time;
	struct mark *marks;
	int width;
};

static void *find_episodes(void *argument)
{
	struct screen *screen = argument;
	struct strip *strip = &screen->strip;

	strip->found = screen->options->find_episodes(screen->options->context, &strip->cancelled);
	strip->is_ready = true;
	queue_wake(&screen->feeds.items);
	feeds_job_done(&screen->feeds, false);
	return NULL;
}

void strip_begin(struct screen *screen)
{
	if (screen->options->of_files && !feeds_spawn(&screen->feeds, find_episodes, screen, false))
		screen->strip.is_ready = true;
}

bool strip_take(struct screen *screen)
{
	struct strip *strip = &screen->strip;
	bool is_new = !strip->episodes && strip->is_ready;

	strip->episodes = is_new ? &strip->found : strip->episodes;
	return is_new;
}

const struct episode *strip_shown_episode(const struct screen *screen)
{
	const struct strip *strip = &screen->strip;

	return !screen->shows_totals && screen->shown && screen->shown == strip->entry
		       ? strip->chosen
		       : NULL;
}

/* On the clock of the totals, which is also that of the episodes. */
static struct interval time_of(const struct screen *screen, const struct snapshot *window)
{
	const struct snapshot *all = screen->totals[NEED_RUNTIMES].snapshot;
	bool is_same_clock =
		!text_compare(window->host, all->host) && !text_compare(window->boot, all->boot);
	uint64_t start_ns =
		is_same_clock ? window->start_ns : all->start_ns + window->wall_ns - all->wall_ns;

	return (struct interval){ start_ns, start_ns + window->end_ns - window->start_ns };
}

/* From the totals, the next is the first and the previous is the last. */
static const struct episode *neighbour(const struct screen *screen, bool is_next)
{
	const struct episodes *episodes = screen->strip.episodes;
	const struct episode *shown = strip_shown_episode(screen), *previous = NULL;
	uint64_t now_ns = is_next ? 0 : UINT64_MAX;

	if (!screen->shows_totals && screen->shown)
		now_ns = time_of(screen, screen->shown->window).start_ns;
	array_for_each(episode, episodes->at, episodes->count) {
		if (shown ? episode > shown : episode->start_ns >= now_ns)
			return is_next ? episode : previous;
		previous = episode == shown ? previous : episode;
	}
	return is_next ? NULL : previous;
}

/* Then Enter and y lead on from the victim. */
static void select_victim(struct screen *screen, const struct row *victim)
{
	struct cursor *cursor = &screen->levels->cursor;
	struct subject subject = { SUBJECT_ROW, row_identity(victim, screen->by), .row = *victim };

	if (victim->class != CLASS_TASK || screen->tab == TAB_WORK || screen->tab == TAB_PROFILE)
		return;
	keys_leave_levels(screen, 0);
	cursor->subject = subject_copy(&subject, &cursor->names);
	cursor->moved = true;
}

/* The history of a long file has merged its windows, so the episode's own are shown instead. */
static void show(struct screen *screen, const struct episode *episode)
{
	struct history_entry *entry =
		mem_new(struct history_entry, .refcount = 1, .parts = 1,
			.window = snapshot_copy(episode->snapshot, ALL_SECTIONS));

	snapshot_filter(entry->window, screen->options->query->filter);
	intake_choose_stacks(screen, entry->window);
	pointers_for_each(stored, screen->history.at, screen->history.count) {
		if (time_of(screen, stored->window).start_ns <= episode->start_ns)
			entry->order = stored->order;
	}
	history_entry_put(screen->strip.entry);
	screen->strip.entry = entry;
	screen->strip.chosen = episode;
	screen->shows_totals = false;
	intake_show(screen, entry);
	select_victim(screen, &episode->finding.cause.victim.row);
}

void strip_jump(struct screen *screen, bool is_next)
{
	const struct episodes *episodes = screen->strip.episodes;
	bool is_ready = episodes && !screen->feed_state.busy;
	const struct episode *episode = is_ready ? neighbour(screen, is_next) : NULL;

	if (episode)
		show(screen, episode);
	else
		snprintf(screen->notice, sizeof(screen->notice), "%s",
			 !is_ready ? "Still looking for episodes..."
			 : !episodes->were_sought
				 ? "Episodes need a file of several intervals, and not a pipe."
			 : !episodes->count ? "The file has no episodes."
			 : is_next	    ? "There is no later episode; N goes back."
					    : "There is no earlier episode; n goes forward.");
}

static struct mark *mark_at(const struct axis *axis, uint64_t ns)
{
	double share = (double)(MAX(ns, axis->time.start_ns) - axis->time.start_ns) /
		       (double)MAX(interval_length(axis->time), 1);

	return &axis->marks[MIN((int)(share * axis->width), axis->width - 1)];
}

#define for_each_mark(each, axis, time)                                                            \
	for (struct mark * (each) = mark_at(axis, (time).start_ns);                                \
	     (each) <= mark_at(axis, MAX((time).start_ns, (time).end_ns - 1)); (each)++)

static void fill(const struct screen *screen, const struct axis *axis)
{
	const struct episodes *episodes = screen->strip.episodes;

	pointers_for_each(entry, screen->history.at, screen->history.count) {
		uint64_t all_ns = snapshot_cpu_time(entry->window);
		struct interval time = time_of(screen, entry->window);

		for_each_mark(mark, axis, time)
		{
			mark->all_ns += (double)all_ns;
			mark->busy_ns += (double)(all_ns - snapshot_part(entry->window, PART_IDLE));
		}
	}
	if (screen->shown && !screen->shows_totals) {
		struct interval time = time_of(screen, screen->shown->window);

		for_each_mark(mark, axis, time) mark->is_shown = true;
	}
	for (size_t i = 0; episodes && i < episodes->count; i++) {
		for_each_mark(mark, axis, episodes->at[i]) mark->episode = (int)i + 1;
	}
}

static int draw_mark(const struct screen *screen, const struct mark *mark, int y, int x)
{
	enum style style = mark->is_shown  ? STYLE_INVERSE
			   : mark->episode ? STYLE_WARNING
					   : STYLE_PLAIN;

	if (mark->episode)
		return terminal_print(y, x, style, "%d", mark->episode % 10);
	return terminal_put(y, x, style,
			    mark->all_ns ? trend_mark(screen, mark->busy_ns / mark->all_ns) : " ");
}

static struct short_text count_of(const struct screen *screen)
{
	const struct episodes *episodes = screen->strip.episodes;
	struct short_text out = { "searching" };

	if (episodes && !episodes->were_sought)
		*out.text = '\0';
	else if (episodes)
		snprintf(out.text, sizeof(out.text), "%zu episode%s", episodes->count,
			 plural(episodes->count));
	return out;
}

static int draw_summary(const struct screen *screen, const struct episode *episode, int y)
{
	autofree char *summary = episode_summary(episode), *escaped = text_escape(summary);
	int x = terminal_print(y, 0, STYLE_WARNING, "%td. ",
			       episode - screen->strip.episodes->at + 1);
	int length = text_fit(escaped, screen->terminal.width - x);

	while (length && escaped[length] && escaped[length] != ' ')
		length--;
	terminal_print(y, x, STYLE_STRONG, "%.*s", length, escaped);
	if (!escaped[length])
		return y + 1;
	terminal_put(y + 1, x, STYLE_STRONG, escaped + length + (escaped[length] == ' '));
	return y + 2;
}

int strip_draw(const struct screen *screen, int y)
{
	const struct snapshot *all = screen->totals[NEED_RUNTIMES].snapshot;
	const struct episode *episode = strip_shown_episode(screen);
	struct axis axis = { .width = screen->terminal.width - (int)strlen("Time [] 10 episodes") };
	autofree struct mark *marks = axis.marks = mem_alloc(MAX(axis.width, 1), sizeof(*marks));
	int x;

	if (!screen->options->of_files || screen->history.count < 2 || axis.width < 1)
		return y;
	axis.time = (struct interval){ all->start_ns, all->end_ns };
	fill(screen, &axis);
	x = terminal_put(y, 0, STYLE_PLAIN, "Time [");
	array_for_each(mark, marks, axis.width)
		x = draw_mark(screen, mark, y, x);
	terminal_print(y, x, STYLE_PLAIN, "] %s", count_of(screen).text);
	return episode ? draw_summary(screen, episode, y + 1) : y + 1;
}

void strip_release(struct strip *strip)
{
	history_entry_put(strip->entry);
	episodes_release(&strip->found);
}
