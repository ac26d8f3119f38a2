#include "tui/terminal.h"

#include "util/mem.h"
#include "util/text.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

/* An Escape that nothing follows for this long is the key, not the start of a sequence. */
#define ESCAPE_MS 25

/* A process has one terminal, and a signal handler must find it. */
static struct {
	SCREEN *screen;
	FILE *out;
	WINDOW *keys; /* wgetch() on stdscr would also refresh it */
	int frames;   /* a memfd with the output that is still to be written */
	off_t written;
	bool colour;
	struct termios modes;
	char reset_codes[256];
	volatile sig_atomic_t in_use;
} state;

bool terminal_is_capable(void)
{
	bool capable;
	int status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
	    setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return false;
	capable = cursor_address;
	del_curterm(cur_term);
	return capable;
}

/* Async-signal-safe. For a crash or an exit(), when ncurses may be in any state. */
static void restore(void)
{
	int flags = fcntl(STDOUT_FILENO, F_GETFL);

	if (!state.in_use)
		return;
	state.in_use = false;
	/* A terminal that has stalled must not hold up the exit. */
	fcntl(STDOUT_FILENO, F_SETFL, flags | O_NONBLOCK);
	(void)!write(STDOUT_FILENO, state.reset_codes, strlen(state.reset_codes));
	fcntl(STDOUT_FILENO, F_SETFL, flags);
	tcsetattr(STDOUT_FILENO, TCSANOW, &state.modes);
}

static void restore_and_die(int number)
{
	restore();
	raise(number);
}

static void guard_exits(void)
{
	static const int fatal[] = { SIGQUIT, SIGILL,  SIGABRT, SIGFPE, SIGSEGV,
				     SIGALRM, SIGUSR2, SIGXCPU, SIGSYS };
	const struct sigaction action = { .sa_handler = restore_and_die, .sa_flags = SA_RESETHAND };

	snprintf(state.reset_codes, sizeof(state.reset_codes), "%s%s%s%s",
		 exit_attribute_mode ?: "", keypad_local ?: "", cursor_normal ?: "",
		 exit_ca_mode ?: "");
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		sigaction(fatal[i], &action, NULL);
	atexit(restore);
	at_quick_exit(restore);
}

/* Colours are on the terminal's own background, so they suit light and dark themes. */
static void choose_colours(void)
{
	state.colour = has_colors() && !*(getenv("NO_COLOR") ?: "") && start_color() == OK &&
		       use_default_colors() == OK;
	if (!state.colour)
		return;
	init_pair(STYLE_WARNING, COLOR_RED, -1);
	init_pair(STYLE_TASK, COLOR_GREEN, -1);
	init_pair(STYLE_SOFTIRQ, COLOR_MAGENTA, -1);
	init_pair(STYLE_IRQ, COLOR_RED, -1);
}

void terminal_choose_locale(struct terminal *terminal)
{
	terminal->unicode = setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
	if (!terminal->unicode)
		setlocale(LC_CTYPE, "C");
}

void terminal_open(struct terminal *terminal)
{
	tcgetattr(STDOUT_FILENO, &state.modes);
	state.frames = memfd_create("frames", MFD_CLOEXEC);
	state.out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
	log_require(state.frames >= 0 && state.out, "open descriptors for the screen");
	state.screen = newterm(NULL, state.out, stdin);
	log_require(state.screen, "set up the terminal");
	state.in_use = true;
	guard_exits();
	choose_colours();
	cbreak();
	noecho();
	nonl();
	curs_set(0);
	typeahead(-1);
	set_escdelay(ESCAPE_MS);
	state.keys = mem_check(newpad(1, 1));
	keypad(state.keys, true);
	nodelay(state.keys, true);
	terminal_reset(terminal);
}

bool terminal_flush(void)
{
	int flags = fcntl(STDOUT_FILENO, F_GETFL);
	char bytes[4096];
	ssize_t got, put = 0;

	fcntl(STDOUT_FILENO, F_SETFL, flags | O_NONBLOCK);
	while ((got = pread(state.frames, bytes, sizeof(bytes), state.written)) > 0 &&
	       (put = write(STDOUT_FILENO, bytes, got)) > 0)
		state.written += put;
	got = put < 0 && errno != EAGAIN ? 0 : got;
	fcntl(STDOUT_FILENO, F_SETFL, flags);
	return got <= 0;
}

static void leave_curses(void)
{
	while (!terminal_flush())
		poll(&(struct pollfd){ .fd = STDOUT_FILENO, .events = POLLOUT }, 1, -1);
	endwin();
	state.in_use = false;
}

void terminal_close(void)
{
	leave_curses();
	delscreen(state.screen);
	fclose(state.out);
	close(state.frames);
}

void terminal_suspend(void)
{
	struct sigaction ours;

	leave_curses();
	sigaction(SIGTSTP, &(struct sigaction){ .sa_handler = SIG_DFL }, &ours);
	raise(SIGTSTP);
	sigaction(SIGTSTP, &ours, NULL);
	erase();
	refresh();
	state.in_use = true;
}

void terminal_retake(void)
{
	reset_prog_mode();
}

void terminal_reset(struct terminal *terminal)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	terminal->width = COLS;
	terminal->height = LINES;
	clearok(curscr, true);
}

/* Terminals differ in what they send for Enter and Backspace. */
int terminal_key(void)
{
	int key = wgetch(state.keys);

	if (key == '\r' || key == '\n')
		return KEY_ENTER;
	return key == '\b' || key == 0x7f ? KEY_BACKSPACE : key;
}

void terminal_begin_frame(void)
{
	erase();
}

/* ncurses would block on a stalled terminal, so refresh() is redirected into the memfd. */
void terminal_end_frame(void)
{
	state.written = lseek(state.frames, 0, SEEK_SET);
	if (ftruncate(state.frames, 0) || dup2(state.frames, fileno(state.out)) < 0)
		return;
	refresh();
	dup2(STDOUT_FILENO, fileno(state.out));
}

static attr_t attributes_of(enum style style)
{
	static const attr_t shapes[STYLE_IRQ + 1] = { [STYLE_STRONG] = A_BOLD,
						      [STYLE_INVERSE] = A_REVERSE,
						      [STYLE_TITLES] = A_BOLD | A_UNDERLINE,
						      [STYLE_WARNING] = A_BOLD };

	return shapes[style] | (state.colour && style >= STYLE_WARNING ? COLOR_PAIR(style) : 0);
}

int terminal_put(int y, int x, enum style style, const char *text)
{
	int room = MAX(COLS - x, 0);
	int length = text_fit(text, room);

	attrset(attributes_of(style));
	if (length)
		mvaddnstr(y, x, text, length);
	return x + MIN(text_width(text), room);
}

int terminal_print(int y, int x, enum style style, const char *format, ...)
{
	autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = mem_vformat(format, args);
	va_end(args);
	return terminal_put(y, x, style, text);
}

void terminal_fill(int y, int x, enum style style)
{
	mvhline(y, x, ' ' | attributes_of(style), COLS - x);
}
