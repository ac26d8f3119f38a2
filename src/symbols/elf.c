#include "symbols/elf.h"

#include "symbols/debug_file.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/shrink.h"
#include "symbols/stubs.h"
#include "util/budget.h"
#include "util/mem.h"
#include "util/text.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The size of _start up to its last call, in the C library and in the dynamic loader. */
#define ENTRY_BYTES 48
#define LOADER_ENTRY_BYTES 64

/* Including a C++ name. */
#define TYPICAL_SYMBOL_BYTES 128
#define MAX_INLINES 64

/* libdw's view of one file. */
struct session {
	struct object *object;
	bool debuginfod;
	Dwfl_Callbacks callbacks;
	Dwfl *dwfl;
	Dwfl_Module *module;
	bool has_alt_file;
};

/* An open file cannot be replaced under us, but it can be overwritten in place. */
static bool is_unchanged(const struct object *object)
{
	char build_id[BUILD_ID_SIZE];
	struct stat now;

	if (!elf_build_id(object->fd, build_id))
		return false;
	if (build_id[0] || object->build_id[0])
		return strcmp(build_id, object->build_id) == 0;
	return !fstat(object->fd, &now) && now.st_size == object->opened.st_size &&
	       memcmp(&now.st_mtim, &object->opened.st_mtim, sizeof(now.st_mtim)) == 0;
}

/* Gets the build id of the alternate debug file that dwz made. Returns false if there is none. */
static bool alt_file_id(Dwfl_Module *module, char build_id[BUILD_ID_SIZE])
{
	Dwarf *dwarf = dwfl_module_getdwarf(module, &(Dwarf_Addr){ 0 });
	const void *bytes = NULL;
	const char *name;
	ssize_t size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &bytes) : 0;

	build_id_format(build_id, bytes, MAX(size, 0));
	return size > 0;
}

/* libdw calls this a second time for the alternate file, when the DWARF is already open. */
static int find_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
			   const char *file, const char *link_name, GElf_Word crc, char **found)
{
	struct session *session = *user;
	char build_id[BUILD_ID_SIZE];
	struct debug_link link = { session->object, file, link_name, session->object->build_id,
				   crc };
	Dwarf_Addr bias;
	bool is_alt_file;
	int fd;

	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	is_alt_file = bias != (Dwarf_Addr)-1 && alt_file_id(module, build_id);
	link.build_id = is_alt_file ? build_id : link.build_id;
	fd = debug_file_open(&link, found);
	if (fd < 0 && session->debuginfod)
		fd = dwfl_standard_find_debuginfo(module, user, name, base, NULL, NULL, 0, found);
	session->has_alt_file = is_alt_file && fd >= 0;
	return fd;
}

static void session_begin(struct session *session, struct object *object, bool debuginfod)
{
	static char *trusted = DEBUG_DIRECTORY;
	int fd = fcntl(object->fd, F_DUPFD_CLOEXEC, 0);
	void **user;

	*session = (struct session){ .object = object,
				     .debuginfod = debuginfod,
				     .callbacks = { .find_debuginfo = find_debug_file,
						    .debuginfo_path = &trusted } };
	shrink_guard_begin();
	session->dwfl = mem_check(dwfl_begin(&session->callbacks));
	if (fd >= 0)
		session->module =
			dwfl_report_elf(session->dwfl, object->path, object->path, fd, 0, true);
	dwfl_report_end(session->dwfl, NULL, NULL);
	if (session->module) {
		dwfl_module_info(session->module, &user, NULL, NULL, NULL, NULL, NULL, NULL);
		*user = session;
	} else if (fd >= 0) {
		close(fd);
	}
}

/* Returns false if a file was truncated while it was mapped. */
static bool session_end(struct session *session)
{
	dwfl_end(session->dwfl);
	return !shrink_guard_end();
}

/* If we have not supplied the alternate file, libdw would open whatever path the file names. */
static bool has_all_dwarf(const struct session *session)
{
	char build_id[BUILD_ID_SIZE];

	return !alt_file_id(session->module, build_id) || session->has_alt_file;
}

static void load_segments(struct object *object, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_LOAD)
			*array_push(object->segments, object->nr_segments) =
				(struct segment){ header.p_offset, header.p_filesz,
						  header.p_vaddr };
	}
}

/* Among aliases, prefer global to weak to local, then fewer underscores, then a shorter name. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name, size_t length)
{
	int binding = GELF_ST_BIND(symbol->st_info);

	return (1U + (binding != STB_LOCAL) + (binding == STB_GLOBAL)) << 20 |
	       (15 - MIN(strspn(name, "_"), 15)) << 16 | (0xffff - MIN(length, 0xffff));
}

/*
 * An assembly label has no size, so it extends to the next symbol. That holds only in a full
 * .symtab: in .dynsym, a label would swallow the unexported functions after it.
 */
static uint32_t max_label_size(Elf *elf, GElf_Word section, GElf_Addr address, const char *name)
{
	GElf_Shdr code, table;
	bool has_symtab = false;

	if (*name == '$' || !gelf_getshdr(elf_getscn(elf, section), &code) ||
	    !(code.sh_flags & SHF_EXECINSTR) || address - code.sh_addr >= code.sh_size)
		return 0;
	for (Elf_Scn *at = NULL; !has_symtab && (at = elf_nextscn(elf, at));)
		has_symtab = gelf_getshdr(at, &table) && table.sh_type == SHT_SYMTAB;
	return has_symtab ? code.sh_addr + code.sh_size - address : 0;
}

static void load_symbol(struct symtab *table, Dwfl_Module *module, int index)
{
	struct symbol symbol = { 0 };
	GElf_Word section;
	GElf_Sym entry;
	Elf *elf;
	const char *name =
		dwfl_module_getsym_info(module, index, &entry, &symbol.start, &section, &elf, NULL);
	int type = name && section != SHN_UNDEF ? GELF_ST_TYPE(entry.st_info) : STT_FILE;
	size_t length = name ? strcspn(name, "@") : 0; /* without the version */

	if (!length || (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
		return;
	symbol.size = entry.st_size ?: max_label_size(elf, section, symbol.start, name);
	symbol.rank = entry.st_size ? rank_of(&entry, name, length) : 0;
	if (symbol.size)
		symtab_add(table, symbol, name, length);
}

static void clip_labels(struct symtab *table)
{
	uint64_t next = UINT64_MAX;

	for (size_t i = table->count; i--;) {
		struct symbol *symbol = &table->symbols[i];

		if (!symbol->rank)
			symbol->size = MIN(symbol->size, next - symbol->start);
		if (i && symbol[-1].start != symbol->start)
			next = symbol->start;
	}
}

/* Every whole stack ends in _start, which has no symbol in a stripped program. */
static void add_entry_point(struct object *object, Elf *elf)
{
	bool is_loader = text_starts_with(basename(object->path), "ld-");
	GElf_Ehdr header;

	if (gelf_getehdr(elf, &header) && header.e_entry &&
	    (is_loader || !strstr(basename(object->path), ".so")))
		symtab_add(&object->symbols,
			   (struct symbol){ .start = header.e_entry,
					    .size = is_loader ? LOADER_ENTRY_BYTES : ENTRY_BYTES },
			   "_start", strlen("_start"));
}

/* Returns false for a table that would take the last memory of the cgroup or the machine. */
static bool load(struct object *object, Dwfl_Module *module)
{
	int count = dwfl_module_getsymtab(module);
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);

	if ((size_t)MAX(count, 0) * TYPICAL_SYMBOL_BYTES > budget_available() / 2)
		return false;
	load_segments(object, elf);
	for (int i = 1; i < count; i++)
		load_symbol(&object->symbols, module, i);
	add_entry_point(object, elf);
	symtab_sort(&object->symbols);
	clip_labels(&object->symbols);
	stubs_add_plt(&object->symbols, elf);
	if (object->kind == OBJECT_VDSO)
		stubs_add_jump_targets(&object->symbols, elf);
	return true;
}

static uint64_t address_of(const struct symbol_query *query)
{
	array_for_each(segment, query->object->segments, query->object->nr_segments) {
		if (query->offset - segment->offset < segment->size)
			return query->offset - segment->offset + segment->address;
	}
	return UINT64_MAX;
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
static void find_lines(const struct query_batch *batch, Dwfl_Module *module)
{
	Dwarf_Addr bias, base, start, end;

	for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));) {
		for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
			struct symbol_query *query = lower_bound(batch, start + bias);
			const struct symbol_query *last = lower_bound(batch, end + bias);

			for (; start && query < last; query++)
				find_line(query, unit, address_of(query) - bias, batch->options);
		}
	}
}

static void read_file(const struct query_batch *batch, bool needs_dwarf)
{
	struct object *object = batch->object;
	bool was_loaded = object->loaded, fits = true;
	struct session session;

	session_begin(&session, object, batch->options.debuginfod);
	if (session.module && !was_loaded)
		fits = load(object, session.module);
	if (session.module && fits && needs_dwarf && has_all_dwarf(&session))
		find_lines(batch, session.module);
	object->loaded = (session_end(&session) && fits) || was_loaded;
	if (!object->loaded)
		object_unload(object);
}

bool elf_resolve(const struct query_batch *batch)
{
	bool needs_dwarf = batch->options.lines || batch->options.inlines;
	const struct object *object = batch->object;

	if ((needs_dwarf || !object->loaded) && is_unchanged(object))
		read_file(batch, needs_dwarf);
	array_for_each(query, batch->queries, batch->count) {
		const char *name = symtab_find(&object->symbols, address_of(query));

		query->name = name ? demangle(name) : NULL;
	}
	return object->loaded;
}
