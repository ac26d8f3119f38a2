#include "symbols/dwarf_lines.h"

#include "symbols/demangle.h"
#include "util/mem.h"

#include <dwarf.h>

static uint64_t address_of(const struct symbol_query *query)
{
	return object_address(query->object, query->offset);
}

static char *function_name(Dwarf_Die *function)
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

/*
 * Fills the query's `inlines`. With `lines`, its `line` becomes that of the outermost call.
 * dwarf_getscopes() would do this, but it does not look inside namespaces.
 */
static void find_inlines(struct symbol_query *query, Dwarf_Die *unit, uint64_t address, bool lines)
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
			(struct inlined){ function_name(&calls[count]), query->line };
		query->line = lines ? call_line(unit, &calls[count]) : NULL;
	}
}

static void find_line(struct symbol_query *query, Dwarf_Die *unit, uint64_t address,
		      struct resolve_options options)
{
	Dwarf_Line *line = options.lines ? dwarf_getsrc_die(unit, address) : NULL;
	const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
	int number;

	if (file && !query->line && !dwarf_lineno(line, &number))
		query->line = mem_format("%s:%d", basename(file), number);
	if (options.inlines)
		find_inlines(query, unit, address, options.lines);
}

/* Returns the first query at or above the address. */
static struct symbol_query *lower_bound(const struct query_batch *batch, uint64_t address)
{
	size_t first = 0;

	for (size_t end = batch->count; first < end;) {
		size_t middle = (first + end) / 2;

		if (address_of(&batch->queries[middle]) < address)
			first = middle + 1;
		else
			end = middle;
	}
	return batch->queries + first;
}

/* Walks each unit's ranges, because clang writes no .debug_aranges. Discarded code starts at 0. */
void dwarf_lines_find(const struct query_batch *batch, Dwfl_Module *module)
{
	Dwarf_Addr bias, base, start, end;

	for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));) {
		for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
			struct symbol_query *query = lower_bound(batch, start + bias);
			const struct symbol_query *last = lower_bound(batch, end + bias);

			for (; start && query < last; query++) {
				if (!query->name)
					find_line(query, unit, address_of(query) - bias,
						  batch->options);
			}
		}
	}
}
