#include "symbols/elf_symbols.h"

#include "symbols/debug_file.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_lines.h"
#include "symbols/elf_file.h"
#include "symbols/shrink.h"
#include "symbols/stubs.h"
#include "symbols/unpack.h"
#include "util/budget.h"
#include "util/cleanup.h"
#include "util/mem.h"
#include "util/text.h"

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

/* libdw's view of one file. */
struct session {
	struct object *object;
	bool debuginfod;
	Dwfl_Callbacks callbacks;
	Dwfl *dwfl;
	Dwfl_Module *module;
	bool has_alt_file;
	bool refused_debug_file;
};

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
	if (fd >= 0 && !unpack_allows_debug_file(fd)) {
		close(fd_take(&fd));
		session->refused_debug_file = true;
	}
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

/* Returns false for a table that would take too much memory. */
static bool load(struct object *object, Dwfl_Module *module)
{
	Elf *elf = dwfl_module_getelf(module, &(GElf_Addr){ 0 });
	int count;

	if (!unpack_allows_mini_debug_info(elf))
		return false;
	count = dwfl_module_getsymtab(module);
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

static bool read_dwarf(const struct query_batch *batch, const struct session *session)
{
	if (!unpack_allows_dwarf(dwfl_module_getelf(session->module, &(GElf_Addr){ 0 })))
		return false;
	if (has_all_dwarf(session))
		dwarf_lines_find(batch, session->module);
	return true;
}

bool elf_symbols_read(const struct query_batch *batch)
{
	struct object *object = batch->object;
	bool was_loaded = object->loaded, fits = true, is_complete = true;
	struct session session;

	session_begin(&session, object, batch->options.debuginfod);
	if (session.module && !was_loaded)
		fits = load(object, session.module);
	if (session.module && fits && options_need_dwarf(batch->options))
		is_complete = read_dwarf(batch, &session);
	object->loaded = (session_end(&session) && fits) || was_loaded;
	if (!object->loaded)
		object_unload(object);
	return is_complete && !session.refused_debug_file;
}

void elf_symbols_name(const struct query_batch *batch)
{
	const struct object *object = batch->object;

	array_for_each(query, batch->queries, batch->count) {
		const char *name = query->name ? NULL
					       : symtab_find(&object->symbols,
							     object_address(object, query->offset));

		query->name = name ? demangle(name) : query->name;
	}
}
