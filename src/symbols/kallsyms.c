#include "symbols/kallsyms.h"

#include "symbols/elf_file.h"
#include "util/hash.h"

#include <stdio.h>
#include <unistd.h>

#define PAGE_BYTES 4096

struct module_symbols {
	UT_hash_handle hh;
	struct symtab table;
	char name[];
};

static void note_boundary(struct kallsyms *kallsyms, const char *name, uint64_t address,
			  const char *anchor)
{
	if (strcmp(name, anchor) == 0)
		kallsyms->anchor = address;
	else if (strcmp(name, "_etext") == 0)
		kallsyms->text_end = address;
	else if (strcmp(name, "_edata") == 0)
		kallsyms->data_end = address;
}

/* Among aliases the last one wins, as in perf. */
static void add_function(struct symtab *table, const char *name, uint64_t address)
{
	if (*name && *name != '$')
		symtab_add(table, (struct symbol){ .start = address, .rank = table->count }, name,
			   strlen(name));
}

/* kallsyms is usually in order already, and sorting it would take as long as reading it. */
static bool is_in_order(const struct symtab *table)
{
	for (size_t i = 1; i < table->count; i++) {
		if (table->symbols[i].start < table->symbols[i - 1].start)
			return false;
	}
	return true;
}

/* Each symbol extends to the next, except those that only mark the end of the code. */
static void set_sizes(struct symtab *table)
{
	uint64_t next = 0;

	if (!is_in_order(table))
		symtab_sort(table);
	for (size_t i = table->count; i--;) {
		struct symbol *symbol = &table->symbols[i];
		const char *name = table->text + symbol->name_at;

		if (strcmp(name, "_etext") != 0 && strcmp(name, "_einittext") != 0)
			symbol->size = next ? MIN(next - symbol->start, UINT32_MAX) : PAGE_BYTES;
		if (i && symbol[-1].start != symbol->start)
			next = symbol->start;
	}
}

/* "ADDRESS TYPE NAME [MODULE]" */
static void add_line(struct kallsyms *kallsyms, char *line, const char *anchor)
{
	uint64_t address = strtoull(line, &line, 16);
	const char *type = strtok_r(line, " \t", &line);
	const char *name = type ? strtok_r(NULL, " \t\r\n", &line) : NULL;
	const char *module = name ? strtok_r(NULL, " \t\r\n", &line) : NULL;

	if (!name || !address)
		return;
	if (!module)
		note_boundary(kallsyms, name, address, anchor);
	if (strchr("tTwW", *type))
		add_function(module ? &hash_get_str(kallsyms->modules, name, module)->table
				    : &kallsyms->core,
			     name, address);
}

void kallsyms_read_text(struct kallsyms *kallsyms, int fd, const char *anchor)
{
	FILE *file = fd < 0 ? NULL : mem_check(fdopen(fd, "r"));
	char line[1024];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file))
		add_line(kallsyms, line, anchor);
	fclose(file);
	set_sizes(&kallsyms->core);
	hash_for_each(module, kallsyms->modules)
		set_sizes(&module->table);
}

void kallsyms_read_elf(struct kallsyms *kallsyms, int fd, const char *anchor)
{
	struct elf_section table;
	Elf_Data *symbols;
	GElf_Shdr section;
	GElf_Sym entry;
	Elf *elf;

	/* A vmlinux with relocations can exceed the limits of elf_file_begin(). */
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	symbols = elf_find_section(elf, ".symtab", &table) ? elf_getdata(table.scn, NULL) : NULL;
	for (int i = 1; symbols && gelf_getsym(symbols, i, &entry); i++) {
		const char *name = elf_strptr(elf, table.header.sh_link, entry.st_name) ?: "";

		note_boundary(kallsyms, name, entry.st_value, anchor);
		if (gelf_getshdr(elf_getscn(elf, entry.st_shndx), &section) &&
		    (section.sh_flags & SHF_EXECINSTR))
			add_function(&kallsyms->core, name, entry.st_value);
	}
	elf_end(elf);
	close(fd);
	set_sizes(&kallsyms->core);
}

const struct symtab *kallsyms_module(const struct kallsyms *kallsyms, const char *module,
				     uint64_t *base)
{
	struct module_symbols *found = hash_find_str(kallsyms->modules, module);

	if (!found || !found->table.count)
		return NULL;
	*base = found->table.symbols->start / PAGE_BYTES * PAGE_BYTES;
	return &found->table;
}

static void module_free(struct module_symbols *module)
{
	symtab_release(&module->table);
	free(module);
}

void kallsyms_release(struct kallsyms *kallsyms)
{
	symtab_release(&kallsyms->core);
	hash_free(kallsyms->modules, module_free);
	*kallsyms = (struct kallsyms){ 0 };
}
