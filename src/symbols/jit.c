#include "symbols/jit.h"

#include "util/budget.h"
#include "util/mem.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#define MAX_LINE_BYTES 4096
#define MAX_MAP_BYTES (512 << 20)

/* "START SIZE NAME". A later line wins, since a JIT reuses addresses. */
static void add_line(struct symtab *table, char *line)
{
	struct symbol symbol = { .start = strtoull(line, &line, 16), .rank = table->count };
	size_t length;

	symbol.size = strtoull(line, &line, 16);
	line += strspn(line, " \t");
	length = strcspn(line, "\r\n");
	if (symbol.size && length)
		symtab_add(table, symbol, line, length);
}

/* A last line with no newline may be incomplete. It is used now, and read again next time. */
static void read_new_lines(struct object *object)
{
	FILE *file = fdopen(fcntl(object->fd, F_DUPFD_CLOEXEC, 0), "r");
	size_t known = object->symbols.count;
	char line[MAX_LINE_BYTES];
	bool at_start = true;

	if (!file)
		return;
	fseeko(file, object->loaded_bytes, SEEK_SET);
	while (ftello(file) < MAX_MAP_BYTES && fgets(line, sizeof(line), file)) {
		if (at_start)
			add_line(&object->symbols, line);
		at_start = strchr(line, '\n');
		if (at_start)
			object->loaded_bytes = ftello(file);
	}
	fclose(file);
	if (object->symbols.count != known)
		symtab_sort(&object->symbols);
}

bool jit_resolve(const struct query_batch *batch)
{
	struct object *object = batch->object;
	struct stat now;

	/* Part of a map is no use, because a later line may replace any name. */
	if (fstat(object->fd, &now) ||
	    (size_t)now.st_size > MIN(MAX_MAP_BYTES, budget_available() / 2))
		return false;
	read_new_lines(object);
	array_for_each(query, batch->queries, batch->count) {
		const char *name = symtab_find(&object->symbols, query->offset);

		query->name = name ? mem_strdup(name) : NULL;
	}
	return true;
}
