#include "util/ids.h"

#include "util/mem.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t\n"

static int parse_id(const char **text, int *id)
{
	char *end;
	long value;

	*text += strspn(*text, BLANKS);
	if (!isdigit((unsigned char)**text))
		return -EINVAL;
	value = strtol(*text, &end, 10);
	if (value >= INT_MAX)
		return -EINVAL;
	*id = (int)value;
	*text = end + strspn(end, BLANKS);
	return 0;
}

int ids_parse(struct ids *ids, const char *text)
{
	do {
		struct id_range range;

		if (parse_id(&text, &range.first))
			return -EINVAL;
		range.last = range.first;
		if (*text == '-') {
			text++;
			if (parse_id(&text, &range.last) || range.last < range.first)
				return -EINVAL;
		}
		*array_push(ids->ranges, ids->count) = range;
		text += strspn(text, "," BLANKS);
	} while (*text);
	return 0;
}

bool ids_have(const struct ids *ids, int id)
{
	array_for_each(range, ids->ranges, ids->count) {
		if (id >= range->first && id <= range->last)
			return true;
	}
	return false;
}

size_t ids_size(const struct ids *ids)
{
	size_t size = 0;

	array_for_each(range, ids->ranges, ids->count)
		size += range->last - range->first + 1;
	return size;
}

bool ids_allow(const struct ids *ids, int id)
{
	return !ids->count || ids_have(ids, id);
}

char *ids_text(const struct ids *ids)
{
	char *text = mem_alloc(ids->count + 1, sizeof("2147483647-2147483647,"));
	char *end = text;

	for (size_t i = 0; i < ids->count; i++) {
		end += sprintf(end, "%s%d", i ? "," : "", ids->ranges[i].first);
		if (ids->ranges[i].last != ids->ranges[i].first)
			end += sprintf(end, "-%d", ids->ranges[i].last);
	}
	return text;
}

void ids_free(struct ids *ids)
{
	free(ids->ranges);
	*ids = (struct ids){ 0 };
}
