/* The terminal: its modes, its keys, and drawing that never waits for it. */
#pragma once

#include "util/log.h"

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_INVERSE,
	STYLE_TITLES,
	STYLE_WARNING,
	STYLE_TASK, /* these three are in the order of enum cpu_part */
	STYLE_SOFTIRQ,
	STYLE_IRQ,
};

struct terminal {
	int width;
	int height;
	bool unicode;
};

/* Whether standard input and output are a terminal that can show the screen. */
bool terminal_is_capable(void);

/* Where the terminal may not know UTF-8, only ASCII counts as printable. Before any thread. */
void terminal_choose_locale(struct terminal *terminal);

/* From here on, any end of the program gives the terminal back as it was. */
void terminal_open(struct terminal *terminal);
void terminal_close(void);

/* Gives it back, and stops the program until it is continued. */
void terminal_suspend(void);

/* After any stop, in which a shell may have had it. */
void terminal_retake(void);

/* After that, or a change of size. The next frame is drawn whole. */
void terminal_reset(struct terminal *terminal);

/* Returns a byte or an ncurses KEY_ code, or a negative number if no key is waiting. */
int terminal_key(void);

/* Writes what the terminal will take now. Returns whether it has had all of the last frame. */
bool terminal_flush(void);
void terminal_begin_frame(void);
void terminal_end_frame(void);

/* Of escaped text, as much as fits on the line. Returns the column after it. */
int terminal_put(int y, int x, enum style style, const char *text);
printf_like(4) int terminal_print(int y, int x, enum style style, const char *format, ...);

/* Spaces, to the end of the line. */
void terminal_fill(int y, int x, enum style style);
