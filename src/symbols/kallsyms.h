/* The functions of one kernel and its modules, from a kallsyms file or a vmlinux. */
#pragma once

#include "symbols/symtab.h"

struct kallsyms {
	struct symtab core;
	struct module_symbols *modules;
	uint64_t anchor; /* its address; 0 if it is missing, or addresses are hidden */
	uint64_t text_end;
	uint64_t data_end;
};

/* `anchor` is the symbol that gives the KASLR offset, like _text. Both close `fd`; -1 is valid. */
void kallsyms_read_text(struct kallsyms *kallsyms, int fd, const char *anchor);
void kallsyms_read_elf(struct kallsyms *kallsyms, int fd, const char *anchor);

/* `module` is in brackets. Sets `*base` to its load address in this table. NULL if not found. */
const struct symtab *kallsyms_module(const struct kallsyms *kallsyms, const char *module,
				     uint64_t *base);
void kallsyms_release(struct kallsyms *kallsyms);
