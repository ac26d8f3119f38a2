#include "symbols/elf.h"

#include "symbols/inlines.h"
#include "symbols/proc.h"
#include "symbols/stubs.h"
#include "util/mem.h"
#include "util/text.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <libiberty/demangle.h>
#include <string.h>
#include <unistd.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

/* Up to the last call in the C library's _start, and in the loader's. */
#define ENTRY_BYTES 48
#define LOADER_ENTRY_BYTES 64

/* libdw's view of one file. It is brief, since a mapped file that is cut short raises SIGBUS. */
struct session {
	char *debug_path;
	Dwfl_Callbacks callbacks;
	Dwfl *dwfl;
	Dwfl_Module *module;
};

void elf_build_id(int fd, char text[2 * BUILD_ID_BYTES + 1])
{
	const void *bytes = NULL;
	ssize_t size;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	build_id_format(text, bytes, MAX(size, 0));
	elf_end(elf);
}

/* Holding a file keeps it from being replaced, but not from being written over. */
static bool is_unchanged(const struct object *object)
{
	char build_id[sizeof(object->build_id)];
	struct stat now;

	elf_build_id(object->fd, build_id);
	if (build_id[0] || object->build_id[0])
		return strcmp(build_id, object->build_id) == 0;
	return !fstat(object->fd, &now) && now.st_size == object->opened.st_size &&
	       memcmp(&now.st_mtim, &object->opened.st_mtim, sizeof(now.st_mtim)) == 0;
}

/* libdw also calls this for a debug file's own companion, and has the first by then. */
static int find_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
			   const char *file, const char *link, GElf_Word crc, char **found)
{
	const struct object *object = *user;
	char build_id[sizeof(object->build_id)] = "";
	const char *known = NULL;
	struct stat info;
	int fd;

	dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, &known);
	fd = object->debug_file && !known ? proc_open_regular(object->debug_file, 0, &info) : -1;
	if (fd >= 0) {
		elf_build_id(fd, build_id);
		if (strcmp(build_id, object->build_id) == 0) {
			*found = mem_strdup(object->debug_file);
			return fd;
		}
		close(fd);
	}
	return dwfl_standard_find_debuginfo(module, user, name, base, file, link, crc, found);
}

static void session_begin(struct session *session, struct object *object)
{
	autofree char *root = object->root_fd < 0 ? mem_strdup("")
						  : mem_format("/proc/self/fd/%d", object->root_fd);
	autofree char *path = mem_format("%s%s", root, object->path);
	int fd = fcntl(object->fd, F_DUPFD_CLOEXEC, 0);
	void **user;

	session->debug_path = mem_format(":.debug:%s" DEBUG_DIRECTORY ":" DEBUG_DIRECTORY, root);
	session->callbacks = (Dwfl_Callbacks){ .find_debuginfo = find_debug_file,
					       .debuginfo_path = &session->debug_path };
	session->dwfl = mem_check(dwfl_begin(&session->callbacks));
	session->module = fd < 0 ? NULL : dwfl_report_elf(session->dwfl, path, path, fd, 0, true);
	dwfl_report_end(session->dwfl, NULL, NULL);
	if (session->module) {
		dwfl_module_info(session->module, &user, NULL, NULL, NULL, NULL, NULL, NULL);
		*user = object;
	} else if (fd >= 0) {
		close(fd);
	}
}

static void session_end(struct session *session)
{
	dwfl_end(session->dwfl);
	free(session->debug_path);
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

static void load(struct object *object, Dwfl_Module *module)
{
	int count = dwfl_module_getsymtab(module);
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);

	load_segments(object, elf);
	for (int i = 1; i < count; i++)
		load_symbol(&object->symbols, module, i);
	add_entry_point(object, elf);
	symtab_sort(&object->symbols);
	end_labels(&object->symbols);
	stubs_add_plt(&object->symbols, elf);
	if (object->kind == OBJECT_VDSO)
		stubs_add_jump_targets(&object->symbols, elf);
}

static uint64_t address_of(const struct object *object, uint64_t offset)
{
	for (size_t i = 0; i < object->nr_segments; i++) {
		if (offset - object->segments[i].offset < object->segments[i].size)
			return offset - object->segments[i].offset + object->segments[i].address;
	}
	return UINT64_MAX;
}

/* Rust's older names are also valid C++ ones, so Rust comes first. Parameters are left out. */
char *elf_demangle(const char *name)
{
	const char *suffix = strchrnul(name, '@');
	autofree char *stem = mem_check(strndup(name, suffix - name));
	autofree char *plain =
		rust_demangle(stem, DMGL_NO_OPTS) ?: cplus_demangle_v3(stem, DMGL_NO_OPTS);

	return mem_format("%s%s", plain ?: stem, suffix);
}

static void find_line(struct query *query, Dwarf_Die *unit, uint64_t address,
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

static size_t first_from(const struct object *object, struct query *const *queries, size_t count,
			 uint64_t address)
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
		       struct query *const *queries, size_t count, struct resolve_options options)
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

bool elf_resolve(struct object *object, struct query *const *queries, size_t count,
		 struct resolve_options options)
{
	bool lines = options.lines || options.inlines;

	if ((lines || !object->loaded) && is_unchanged(object)) {
		struct session session;

		session_begin(&session, object);
		if (session.module && !object->loaded)
			load(object, session.module);
		if (session.module && lines)
			find_lines(object, session.module, queries, count, options);
		session_end(&session);
		object->loaded = true;
	}
	for (size_t i = 0; i < count; i++) {
		const char *name =
			symtab_find(&object->symbols, address_of(object, queries[i]->offset));

		queries[i]->name = name ? elf_demangle(name) : NULL;
	}
	return object->loaded;
}
