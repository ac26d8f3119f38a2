/* The lines of a page, and a cursor that follows its line when the page is rebuilt. */
#pragma once

#include "model/row.h"
#include "tui/terminal.h"

/* What a line stands for, which decides what Enter does on it. */
enum subject_kind {
	SUBJECT_NONE,
	SUBJECT_ROW,
	SUBJECT_SYMBOL,
	SUBJECT_BRANCH, /* of a call tree; it collapses and expands */
};

struct subject {
	enum subject_kind kind;
	uint64_t id;
	struct row row;	    /* only the keys are valid; for a symbol, only the name */
	const char *object; /* of a symbol */
};

struct line {
	uint64_t id;
	enum subject_kind kind;
	const void *item; /* a struct row, or a struct frame */
	char *text;	  /* escaped; NULL until the list's format() has made it */
	enum style style;
};

struct list {
	char *titles; /* or NULL */
	struct line *lines;
	size_t count;
	char *(*format)(const struct line *line, void *context);
	void *context;
};

/* The selection. It outlives the lines, so it owns its subject's strings. */
struct cursor {
	size_t top;
	size_t index;
	bool moved; /* by the user; until then, the list is not scrolled */
	bool early; /* set while a file is being read, when the top row may still change */
	struct subject subject;
	struct names names;
};

/* Takes over `text`. If that is NULL, the list formats the line when it is first drawn. */
void list_add(struct list *list, enum subject_kind kind, uint64_t id, const void *item, char *text);

/* Adds a line with no subject. The text must already be escaped. */
printf_like(3) void list_print(struct list *list, enum style style, const char *format, ...);

/* Adds such a line for each line of `text`. */
void list_add_text(struct list *list, const char *text);
void list_clear(struct list *list);

/* Call it after a rebuild. If the selected line has gone, a placeholder takes its place. */
void list_find_cursor(struct list *list, struct cursor *cursor, size_t height);
void list_move_cursor(const struct list *list, struct cursor *cursor, long lines);

/* Draws the lines, but not the titles, from line `y` of the terminal. */
void list_draw(struct list *list, struct cursor *cursor, int y, size_t height);

/* The copy's strings belong to `names`. */
struct subject subject_copy(const struct subject *subject, struct names *names);
