/* The terminal: its modes, its keys, and drawing that never blocks. */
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

/* Call it before any thread starts. Outside a UTF-8 locale, only ASCII is printable. */
void terminal_choose_locale(struct terminal *terminal);

/* After this, every kind of exit restores the terminal. */
void terminal_open(struct terminal *terminal);
void terminal_close(void);

/* Restores the terminal, and stops the program until SIGCONT. */
void terminal_suspend(void);

/* Sets the terminal's modes again after a stop, during which a shell may have changed them. */
void terminal_retake(void);

/* Reads the terminal's size again, and makes the next frame a full redraw. */
void terminal_reset(struct terminal *terminal);

/* Returns a byte or an ncurses KEY_ code, or a negative number if no key is waiting. */
int terminal_key(void);

/* Writes as much as possible without blocking. Returns whether the whole frame is written. */
bool terminal_flush(void);
void terminal_begin_frame(void);
void terminal_end_frame(void);

/* Each draws as much escaped text as fits on the line, and returns the column after it. */
int terminal_put(int y, int x, enum style style, const char *text);
printf_like(4) int terminal_print(int y, int x, enum style style, const char *format, ...);

/* Fills the rest of the line with spaces. */
void terminal_fill(int y, int x, enum style style);
