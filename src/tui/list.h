/* The lines of a page, and a selection that stays on its line when they change. */
#pragma once

#include "model/row.h"
#include "tui/terminal.h"

/* What Enter leads to. */
enum subject_kind {
	SUBJECT_NONE,
	SUBJECT_ROW,
	SUBJECT_SYMBOL,
	SUBJECT_BRANCH, /* of a tree, which folds */
};

struct subject {
	enum subject_kind kind;
	uint64_t id;
	struct row row;	    /* only its keys. A symbol has just a name. */
	const char *object; /* of a symbol */
};

struct line {
	uint64_t id;
	enum subject_kind kind;
	const void *item; /* a struct row, or a struct frame */
	char *text;	  /* escaped. NULL until it is first drawn, where the list can format it. */
	enum style style;
};

struct list {
	char *titles; /* or NULL */
	struct line *lines;
	size_t count;
	size_t capacity;
	char *(*format)(const struct line *line, void *context);
	void *context;
};

/* It outlasts the lines. */
struct cursor {
	size_t top;
	size_t index;
	bool moved; /* by the user; until then the page stays at its top */
	bool early; /* placed while a file was being read, when another row may have led */
	struct subject subject;
	struct names names;
};

/* Takes over `text`. If that is NULL, the list formats the line when it is first drawn. */
void list_add(struct list *list, enum subject_kind kind, uint64_t id, const void *item, char *text);

/* A line that leads nowhere. Its text must be escaped. */
printf_like(3) void list_print(struct list *list, enum style style, const char *format, ...);

/* The same for each line of a text. */
void list_add_text(struct list *list, const char *text);
void list_clear(struct list *list);

/* For new lines. A chosen one that has gone keeps its place, as a name alone. */
void list_find_cursor(struct list *list, struct cursor *cursor, size_t height);
void list_move_cursor(const struct list *list, struct cursor *cursor, long lines);

/* From line `y` of the screen, under the titles. */
void list_draw(struct list *list, struct cursor *cursor, int y, size_t height);

/* With strings in `names`. */
struct subject subject_copy(const struct subject *subject, struct names *names);
