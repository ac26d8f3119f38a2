#include "symbols/elf.h"

#include "symbols/debug_file.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/inlines.h"
#include "symbols/shrink.h"
#include "symbols/stubs.h"
#include "util/budget.h"
#include "util/mem.h"
#include "util/text.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Up to the last call in the C library's _start, and in the loader's. */
#define ENTRY_BYTES 48
#define LOADER_ENTRY_BYTES 64

/* With a C++ name. */
#define TYPICAL_SYMBOL_BYTES 128

/* libdw's view of one file. */
struct session {
	struct object *object;
	bool debuginfod;
	Dwfl_Callbacks callbacks;
	Dwfl *dwfl;
	Dwfl_Module *module;
	bool has_companion;
};

/* Holding a file keeps it from being replaced, but not from being written over. */
static bool is_unchanged(const struct object *object)
{
	char build_id[sizeof(object->build_id)];
	struct stat now;

	if (!elf_build_id(object->fd, build_id))
		return false;
	if (build_id[0] || object->build_id[0])
		return strcmp(build_id, object->build_id) == 0;
	return !fstat(object->fd, &now) && now.st_size == object->opened.st_size &&
	       memcmp(&now.st_mtim, &object->opened.st_mtim, sizeof(now.st_mtim)) == 0;
}

/* The file into which dwz moved what several debug files share. Returns whether there is one. */
static bool name_companion(Dwfl_Module *module, char build_id[2 * BUILD_ID_BYTES + 1])
{
	Dwarf *dwarf = dwfl_module_getdwarf(module, &(Dwarf_Addr){ 0 });
	const void *bytes = NULL;
	const char *name;
	ssize_t size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &bytes) : 0;

	build_id_format(build_id, bytes, MAX(size, 0));
	return size > 0;
}

/* libdw also calls this for the companion, and has the debug information open by then. */
static int find_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
			   const char *file, const char *link_name, GElf_Word crc, char **found)
{
	struct session *session = *user;
	char build_id[2 * BUILD_ID_BYTES + 1];
	struct debug_link link = { file, link_name, session->object->build_id, crc };
	Dwarf_Addr bias;
	bool is_companion;
	int fd;

	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	is_companion = bias != (Dwarf_Addr)-1 && name_companion(module, build_id);
	link.build_id = is_companion ? build_id : link.build_id;
	fd = debug_file_open(session->object, &link, found);
	if (fd < 0 && session->debuginfod)
		fd = dwfl_standard_find_debuginfo(module, user, name, base, NULL, NULL, 0, found);
	session->has_companion = is_companion && fd >= 0;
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

/* Returns whether every file stayed whole. */
static bool session_end(struct session *session)
{
	dwfl_end(session->dwfl);
	return !shrink_guard_end();
}

/* Without the companion, libdw would go and open it by the name in the file. */
static bool has_whole_dwarf(const struct session *session)
{
	char build_id[2 * BUILD_ID_BYTES + 1];

	return !name_companion(session->module, build_id) || session->has_companion;
}

static void load_segments(struct object *object, Elf *elf)
{
	size_t capacity = 0;
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_LOAD)
			*array_push(object->segments, object->nr_segments, capacity) =
				(struct segment){ header.p_offset, header.p_filesz,
						  header.p_vaddr };
	}
}

/* Of aliases: the global before the weak and the local, the fewest underscores, the shortest. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name, size_t length)
{
	int binding = GELF_ST_BIND(symbol->st_info);

	return (1U + (binding != STB_LOCAL) + (binding == STB_GLOBAL)) << 20 |
	       (15 - MIN(strspn(name, "_"), 15)) << 16 | (0xffff - MIN(length, 0xffff));
}

/*
 * A label in assembly has no size, and reaches to the next symbol. That is only so in a whole
 * table: among the exported symbols alone, it would take in functions that have no name there.
 */
static uint32_t label_room(Elf *elf, GElf_Word section, GElf_Addr address, const char *name)
{
	GElf_Shdr code, table;
	bool whole = false;

	if (*name == '$' || !gelf_getshdr(elf_getscn(elf, section), &code) ||
	    !(code.sh_flags & SHF_EXECINSTR) || address - code.sh_addr >= code.sh_size)
		return 0;
	for (Elf_Scn *at = NULL; !whole && (at = elf_nextscn(elf, at));)
		whole = gelf_getshdr(at, &table) && table.sh_type == SHT_SYMTAB;
	return whole ? code.sh_addr + code.sh_size - address : 0;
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
	size_t length = name ? strcspn(name, "@") : 0; /* less its version */

	if (!length || (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
		return;
	symbol.size = entry.st_size ?: label_room(elf, section, symbol.start, name);
	symbol.rank = entry.st_size ? rank_of(&entry, name, length) : 0;
	if (symbol.size)
		symtab_add(table, symbol, name, length);
}

static void end_labels(struct symtab *table)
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

/* A stripped program has no name for the code in which every whole stack ends. */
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
	end_labels(&object->symbols);
	stubs_add_plt(&object->symbols, elf);
	if (object->kind == OBJECT_VDSO)
		stubs_add_jump_targets(&object->symbols, elf);
	return true;
}

static uint64_t address_of(const struct object *object, uint64_t offset)
{
	for (size_t i = 0; i < object->nr_segments; i++) {
		if (offset - object->segments[i].offset < object->segments[i].size)
			return offset - object->segments[i].offset + object->segments[i].address;
	}
	return UINT64_MAX;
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
		inlines_find(query, unit, address, options.lines);
}

static size_t first_from(const struct object *object, struct symbol_query *const *queries,
			 size_t count, uint64_t address)
{
	size_t first = 0;

	while (first < count) {
		size_t middle = (first + count) / 2;

		if (address_of(object, queries[middle]->offset) < address)
			first = middle + 1;
		else
			count = middle;
	}
	return first;
}

/* By each unit's own ranges, since clang writes no index from addresses to units. */
static void find_lines(const struct object *object, Dwfl_Module *module,
		       struct symbol_query *const *queries, size_t count,
		       struct resolve_options options)
{
	Dwarf_Addr bias, base, start, end;

	for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));) {
		for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
			size_t last = start ? first_from(object, queries, count, end + bias) : 0;

			for (size_t i = first_from(object, queries, count, start + bias); i < last;
			     i++)
				find_line(queries[i], unit,
					  address_of(object, queries[i]->offset) - bias, options);
		}
	}
}

static void read_file(struct object *object, struct symbol_query *const *queries, size_t count,
		      struct resolve_options options)
{
	bool was_loaded = object->loaded, fits = true;
	struct session session;

	session_begin(&session, object, options.debuginfod);
	if (session.module && !was_loaded)
		fits = load(object, session.module);
	if (session.module && fits && (options.lines || options.inlines) &&
	    has_whole_dwarf(&session))
		find_lines(object, session.module, queries, count, options);
	object->loaded = (session_end(&session) && fits) || was_loaded;
	if (!object->loaded)
		object_unload(object);
}

bool elf_resolve(struct object *object, struct symbol_query *const *queries, size_t count,
		 struct resolve_options options)
{
	if ((options.lines || options.inlines || !object->loaded) && is_unchanged(object))
		read_file(object, queries, count, options);
	for (size_t i = 0; i < count; i++) {
		const char *name =
			symtab_find(&object->symbols, address_of(object, queries[i]->offset));

		queries[i]->name = name ? demangle(name) : NULL;
	}
	return object->loaded;
}
