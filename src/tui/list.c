#include "tui/list.h"

#include "data/profile/profile.h"
#include "util/mem.h"
#include "view/text/grid.h"

#include <stdarg.h>
#include <string.h>

void list_add(struct list *list, enum subject_kind kind, uint64_t id, const void *item, char *text)
{
	*array_push(list->lines, list->count) = (struct line){ id, kind, item, text, STYLE_PLAIN };
}

void list_print(struct list *list, enum style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	list_add(list, SUBJECT_NONE, 0, NULL, mem_vformat(format, args));
	list->lines[list->count - 1].style = style;
	va_end(args);
}

void list_add_text(struct list *list, const char *text)
{
	while (*text) {
		int length = (int)strcspn(text, "\n");

		list_print(list, STYLE_PLAIN, "%.*s", length, text);
		text += length + (text[length] == '\n');
	}
}

void list_clear(struct list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->lines[i].text);
	free(list->lines);
	free(list->titles);
	*list = (struct list){ 0 };
}

struct subject subject_copy(const struct subject *subject, struct names *names)
{
	struct subject copy = *subject;

	copy.row.runtime = copy.row.latency = NULL;
	copy.object = names_add(names, copy.object);
	row_pool_strings(&copy.row, names);
	return copy;
}

/* A placeholder line has no item, and leaves the cursor's subject unchanged. */
static void select_line(const struct list *list, struct cursor *cursor, size_t index)
{
	const struct line *line = &list->lines[index];
	struct subject subject = { .kind = line->kind, .id = line->id };
	const struct frame *frame = line->item;
	struct names names = { 0 };

	cursor->index = index;
	if (line->kind && line->kind != SUBJECT_BRANCH && !line->item)
		return;
	if (line->kind == SUBJECT_ROW) {
		subject.row = *(const struct row *)line->item;
	} else if (line->kind == SUBJECT_SYMBOL) {
		subject.row.name = frame->name;
		subject.object = frame->object;
	}
	cursor->subject = subject_copy(&subject, &names);
	names_free(&cursor->names);
	cursor->names = names;
}

static void add_placeholder(struct list *list, const struct cursor *cursor, size_t index)
{
	autofree char *name = grid_label(&cursor->subject.row, "");

	*array_insert(list->lines, list->count, index) =
		(struct line){ cursor->subject.id, cursor->subject.kind,
			       .text = mem_format("(nothing in this time)  %s", name) };
}

void list_find_cursor(struct list *list, struct cursor *cursor, size_t height)
{
	const struct subject *subject = &cursor->subject;
	size_t index = subject->id ? 0 : list->count;

	while (index < list->count && list->lines[index].id != subject->id)
		index++;
	if (!cursor->moved && (cursor->early || index >= MIN(list->count, height))) {
		index = 0;
	} else if (index == list->count) {
		index = MIN(cursor->index, list->count);
		if (subject->kind == SUBJECT_ROW || subject->kind == SUBJECT_SYMBOL)
			add_placeholder(list, cursor, index);
	}
	if (list->count)
		select_line(list, cursor, MIN(index, list->count - 1));
	else
		cursor->subject.kind = SUBJECT_NONE;
}

void list_move_cursor(const struct list *list, struct cursor *cursor, long lines)
{
	long index = MAX((long)cursor->index + lines, 0);

	cursor->moved = true;
	if (list->count)
		select_line(list, cursor, MIN((size_t)index, list->count - 1));
}

void list_draw(struct list *list, struct cursor *cursor, int y, size_t height)
{
	if (!height)
		return;
	cursor->top = MIN(cursor->top, MIN(cursor->index, MAX(list->count, height) - height));
	cursor->top = MAX(cursor->top + height, cursor->index + 1) - height;
	for (size_t i = cursor->top; i < MIN(list->count, cursor->top + height); i++, y++) {
		struct line *line = &list->lines[i];
		enum style style = i == cursor->index ? STYLE_INVERSE : line->style;
		int end;

		line->text = line->text ?: list->format(line, list->context);
		end = terminal_put(y, 0, style, line->text);
		if (i == cursor->index)
			terminal_fill(y, end, style);
	}
}
