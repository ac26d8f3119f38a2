/* The screen's event loop: signals, keys, windows and frames. It blocks only in ppoll(). */
#include "tui/state.h"
#include "util/log.h"
#include "util/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* The redraw delay while a file is being read, and the slack before a window is overdue. */
#define REDRAW_NS (250 * NS_PER_MS)

/* How long the exit waits for a thread that is blocked on a symbol file. */
#define EXIT_TIMEOUT_NS NS_PER_S

/* Any thread may get a signal, so the handler forwards it to the loop through this pipe. */
static int signal_pipe[2];

static void note_signal(int number)
{
	int before = errno;

	if (write(signal_pipe[1], &(char){ (char)number }, 1) < 0)
		errno = before;
}

static void note_stop(void *unused)
{
	note_signal(SIGTERM);
}

static void take_signals(void (*handler)(int))
{
	static const int signals[] = { SIGWINCH, SIGTSTP, SIGCONT };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i],
			  &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART },
			  NULL);
}

/* The hooks kept counting while kwork was stopped, so the current window is stale. */
static void resume(struct screen *screen)
{
	terminal_retake();
	if (screen->options->of_files)
		return;
	screen->resumed_ns = clock_ns(CLOCK_MONOTONIC);
	feeds_end_window(&screen->feeds);
	intake_shorten_window(screen);
	if (!screen->paused)
		intake_show(screen, NULL);
}

static bool handle_signals(struct screen *screen)
{
	bool any = false;

	for (char number; read(signal_pipe[0], &number, 1) == 1; any = true) {
		if (number == SIGTSTP)
			terminal_suspend();
		else if (number == SIGCONT)
			resume(screen);
		else if (number != SIGWINCH)
			screen->quits = true;
		terminal_reset(&screen->terminal);
		screen->needs_rebuild = true;
	}
	return any;
}

static void clear_list(struct screen *screen)
{
	list_clear(&screen->list);
	snapshot_free(screen->grouped);
	free(screen->grouped_rows);
	free(screen->sleepers);
	screen->grouped = NULL;
	screen->sleepers = NULL;
	screen->grouped_rows = NULL;
}

static void build_list(struct screen *screen)
{
	struct level *level = screen_level(screen);

	if (!screen->needs_rebuild)
		return;
	screen->needs_rebuild = false;
	clear_list(screen);
	if (level->kind == LEVEL_DETAIL)
		detail_page(screen, &level->subject);
	else if (level->kind == LEVEL_WHY)
		why_page(screen, &level->subject);
	else if (level->kind == LEVEL_SYMBOL)
		symbol_page(screen, level);
	else if (level->kind != LEVEL_TAB)
		(level->kind == LEVEL_HELP ? help_page : losses_page)(screen);
	else if (shown_tab(screen) && screen->tab == TAB_OFF_CPU)
		sleeps_page(screen, shown_tab(screen));
	else if (shown_tab(screen))
		(screen->tab == TAB_PROFILE ? profile_page : rows_page)(screen, shown_tab(screen));
	if (level->kind != LEVEL_TAB || screen->list.titles)
		list_find_cursor(&screen->list, &level->cursor, screen->list_height);
	level->cursor.early = screen->options->of_files && screen->feed_state.busy;
}

static const char *why_empty(const struct screen *screen)
{
	static const char *const remedies[TABS] = {
		[TAB_BLAME] = "The file has no blame here; `kwork record --blame' keeps it.",
		[TAB_PROFILE] = "The file has no profile here; `kwork record --profile' keeps one.",
		[TAB_OFF_CPU] = "The file has no sleeps here; `kwork record --off-cpu' keeps them.",
	};
	unsigned int classes = screen->options->query->filter->classes ?: CLASSES_ALL;
	unsigned int needed = screen->tab == TAB_WORK	   ? CLASSES_WORK
			      : screen->tab == TAB_LATENCY ? ~CLASS_BIT(CLASS_IRQ)
							   : CLASS_BIT(CLASS_TASK);

	if (screen->tab != TAB_PROFILE && !(classes & needed))
		return "-k leaves this out.";
	if (screen->list.titles && *screen->filter)
		return "Nothing matches the filter; Esc clears it.";
	if (screen->list.titles)
		return screen->tab == TAB_BLAME ? "No wait was long enough to split in this time."
						: "Nothing in this time.";
	if (screen->options->of_files)
		return remedies[screen->tab] ?: "The file has none of this here.";
	if (screen->feed_state.failed)
		return "This cannot be measured; l says why.";
	return screen->paused && !screen->shows_totals
		       ? "This was not measured at that time; p resumes."
		       : "Measuring...";
}

static void draw(struct screen *screen)
{
	int y;

	terminal_begin_frame();
	y = header_draw(screen);
	screen->list_height = MAX(screen->terminal.height - y - 2, 0);
	build_list(screen);
	if (screen->list.titles) {
		terminal_fill(y, terminal_put(y, 0, STYLE_TITLES, screen->list.titles),
			      STYLE_TITLES);
		y++;
	}
	screen->list_height = MAX(screen->terminal.height - y - 1, 0);
	list_draw(&screen->list, &screen_level(screen)->cursor, y, screen->list_height);
	if (!screen->list.count && screen->list_height)
		terminal_put(y, 0, STYLE_PLAIN, why_empty(screen));
	keys_draw_hints(screen);
	terminal_end_frame();
}

/* Rebuilds the list between keys, because each key acts on the result of the one before. */
static bool handle_keys(struct screen *screen)
{
	bool any = false;

	for (int key; !screen->quits && (key = terminal_key()) >= 0; any = true) {
		if (any)
			build_list(screen);
		keys_handle(screen, key);
	}
	return any;
}

static void drive_feeds(struct screen *screen, uint64_t now)
{
	const struct level *detail = intake_detail(screen);
	struct feed_tag need = intake_need(screen);

	if ((need.kind != screen->asked.kind || need.subject != screen->asked.subject) &&
	    feeds_reserve(&screen->feeds)) {
		screen->asked = need;
		feeds_switch(&screen->feeds,
			     needs_query(screen->options, need,
					 detail ? &detail->subject.row : NULL, screen->by));
	}
	if (now < screen->window_end_ns)
		return;
	feeds_end_window(&screen->feeds);
	screen->window_end_ns += screen->interval_ns;
	if (screen->window_end_ns < now + screen->interval_ns / 2)
		screen->window_end_ns = now + screen->interval_ns;
}

static void await(struct screen *screen, uint64_t until_ns, bool is_stalled)
{
	struct timespec pause =
		timespec_from_ns(until_ns - MIN(until_ns, clock_ns(CLOCK_MONOTONIC)));
	struct pollfd watched[] = {
		{ .fd = STDIN_FILENO, .events = POLLIN },
		{ .fd = STDOUT_FILENO, .events = is_stalled ? POLLOUT : 0 },
		{ .fd = signal_pipe[0], .events = POLLIN },
		{ .fd = screen->feeds.items.fd, .events = POLLIN },
	};

	ppoll(watched, ARRAY_SIZE(watched), &pause, NULL);
	screen->quits |= (watched[0].revents | watched[1].revents) & (POLLHUP | POLLERR | POLLNVAL);
}

/* A frame is drawn only after the terminal has read the previous one, so none goes stale. */
static void loop(struct screen *screen)
{
	bool is_live = !screen->options->of_files;
	uint64_t draw_at = 0;

	while (!screen->quits) {
		bool urgent = handle_signals(screen);
		uint64_t now;
		bool flushed;

		urgent |= handle_keys(screen);
		now = clock_ns(CLOCK_MONOTONIC);
		if (intake_run(screen))
			draw_at = MIN(draw_at,
				      !is_live && screen->feed_state.busy ? now + REDRAW_NS : now);
		if (is_live)
			drive_feeds(screen, now);
		draw_at = urgent ? now : draw_at;
		if (draw_at <= now && terminal_flush()) {
			draw(screen);
			draw_at = is_live ? now + screen->interval_ns + REDRAW_NS : UINT64_MAX;
		}
		flushed = terminal_flush();
		if (!screen->quits)
			await(screen,
			      MIN(flushed ? draw_at : UINT64_MAX,
				  is_live ? screen->window_end_ns : now + 3600 * NS_PER_S),
			      !flushed);
	}
}

static void screen_init(struct screen *screen, const struct screen_options *options)
{
	const struct view *view = options->view;

	screen->options = options;
	screen->tab = options->tab;
	screen->by = view->by ?: BY(THREAD);
	screen->shows_totals = screen->history.keeps_all = options->of_files;
	screen->zero = options->zero || options->of_files;
	screen->profile_spec = view->profile.spec;
	screen->interval_ns = MAX(options->query->interval_ns ?: NS_PER_S, MIN_INTERVAL_NS);
	screen->sort_columns[TAB_TASKS] = screen->sort_columns[TAB_WORK] = view->sort.at[0];
	screen->needs_rebuild = true;
}

static void release(struct screen *screen)
{
	keys_leave_levels(screen, 0);
	clear_list(screen);
	ranking_clear(&screen->ranking);
	history_entry_put(screen->shown);
	history_release(&screen->history);
	strip_release(&screen->strip);
	for (enum need_kind kind = 0; kind < NEED_KINDS; kind++)
		snapshot_free(screen->totals[kind].snapshot);
	snapshot_free(screen->detail_sleeps.snapshot);
	for (size_t i = 0; i < screen->nr_messages; i++)
		free(screen->messages[i]);

	feeds_release(&screen->feeds);
}

static int finish(struct screen *screen, int status)
{
	bool ended = feeds_end(&screen->feeds, EXIT_TIMEOUT_NS);

	intake_run(screen);
	for (size_t i = 0; i < screen->nr_messages; i++)
		fprintf(stderr, "%s\n", screen->messages[i]);
	if (!ended)
		_exit(status);
	return status;
}

/* Before this point a signal simply ends the program, as there is no terminal to restore. */
static int show(struct screen *screen)
{
	log_require(!pipe2(signal_pipe, O_CLOEXEC | O_NONBLOCK), "make a pipe for signals");
	if (watchdog_start()) {
		feeds_stop(&screen->feeds);
		return finish(screen, EXIT_FAILURE);
	}
	signal(SIGUSR1, SIG_IGN);
	take_signals(note_signal);
	terminal_open(&screen->terminal);
	strip_begin(screen);
	watchdog_set_client(&(struct watchdog_client){ .stop = note_stop });
	loop(screen);
	screen->strip.cancelled = true;
	/* Detach first, because a stalled terminal can block terminal_close(). */
	feeds_stop(&screen->feeds);
	terminal_close();
	take_signals(SIG_DFL);
	return finish(screen, screen->options->of_files && screen->feed_state.failed
				      ? EXIT_FAILURE
				      : EXIT_SUCCESS);
}

int screen_run(const struct screen_options *options)
{
	autofree struct screen *screen = mem_alloc(1, sizeof(*screen));
	struct feeds_options feeds = { options->open, options->context, options->query->filter,
				       options->of_files };
	int status = EXIT_FAILURE;

	screen_init(screen, options);
	terminal_choose_locale(&screen->terminal);
	screen->asked = intake_need(screen);
	if (feeds_begin(&screen->feeds, feeds, needs_query(options, screen->asked, NULL, 0)))
		status = show(screen);
	else
		finish(screen, status);
	release(screen);
	return status;
}
