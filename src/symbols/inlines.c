#include "symbols/inlines.h"

#include "symbols/demangle.h"
#include "util/mem.h"

#include <dwarf.h>
#include <string.h>

#define MAX_INLINES 64

static char *name_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *linked =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

	return demangle(linked ?: dwarf_diename(function) ?: "[unknown]");
}

/* "file.c:12", to be freed; or NULL. */
static char *call_line(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;
	const char *path;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return NULL;
	path = dwarf_filesrc(files, file, NULL, NULL);
	return path ? mem_format("%s:%u", basename(path), (unsigned int)line) : NULL;
}

/* Moves `die` to its child that covers the address. Returns false if there is none. */
static bool descend(Dwarf_Die *die, uint64_t address, int max_depth)
{
	Dwarf_Die child, inner;

	for (int more = dwarf_child(die, &child); !more; more = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		inner = child;
		/* Rust and clang put the code of a function inside its namespace or type. */
		if (dwarf_haspc(&child, address) > 0 ||
		    (max_depth && (tag == DW_TAG_namespace || tag == DW_TAG_structure_type) &&
		     descend(&inner, address, max_depth - 1))) {
			*die = inner;
			return true;
		}
	}
	return false;
}

/* dwarf_getscopes() would do this, but it does not look inside namespaces. */
void inlines_find(struct symbol_query *query, Dwarf_Die *unit, uint64_t address, bool lines)
{
	Dwarf_Die calls[MAX_INLINES], die = *unit;
	size_t count = 0;

	while (count < MAX_INLINES && descend(&die, address, MAX_INLINES)) {
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			calls[count++] = die;
	}
	if (!count || query->inlines)
		return;
	query->inlines = mem_alloc(count, sizeof(*query->inlines));
	while (count--) {
		query->inlines[query->nr_inlines++] =
			(struct inlined){ name_of(&calls[count]), query->line };
		query->line = lines ? call_line(unit, &calls[count]) : NULL;
	}
}
