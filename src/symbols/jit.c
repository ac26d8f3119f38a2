#include "symbols/jit.h"

#include "util/budget.h"
#include "util/mem.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#define LONGEST_LINE 4096
#define MAX_BYTES (512 << 20)

/* "START SIZE NAME". Code that was written later replaces what stood there. */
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

/* A last line with no end may still be growing. It is used now, and read again next time. */
static void read_new_lines(struct object *object)
{
	FILE *file = fdopen(fcntl(object->fd, F_DUPFD_CLOEXEC, 0), "r");
	size_t known = object->symbols.count;
	char line[LONGEST_LINE];
	bool at_start = true;

	if (!file)
		return;
	fseeko(file, object->loaded_bytes, SEEK_SET);
	while (ftello(file) < MAX_BYTES && fgets(line, sizeof(line), file)) {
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

bool jit_resolve(struct object *object, struct symbol_query *const *queries, size_t count)
{
	struct stat now;

	/* What is unread may replace any name. */
	if (fstat(object->fd, &now) || (size_t)now.st_size > MIN(MAX_BYTES, budget_available() / 2))
		return false;
	read_new_lines(object);
	for (size_t i = 0; i < count; i++) {
		const char *name = symtab_find(&object->symbols, queries[i]->offset);

		queries[i]->name = name ? mem_strdup(name) : NULL;
	}
	return true;
}
