/* The functions of one kernel and its modules, from a kallsyms file or a vmlinux. */
#pragma once

#include "symbols/symtab.h"

#include <stdbool.h>

struct module_symbols;

struct kallsyms {
	struct symtab core;
	struct module_symbols *modules;
	uint64_t anchor; /* 0 if it has none, or hides its addresses */
	uint64_t text_end;
	uint64_t data_end;
};

/* `anchor` names the symbol by which the recorded kernel is placed. These take over the file. */
void kallsyms_read_text(struct kallsyms *kallsyms, int fd, const char *anchor);
void kallsyms_read_elf(struct kallsyms *kallsyms, int fd, const char *anchor);

/* `module` is in brackets. Each boot loads it elsewhere, so it sets `*base`. NULL if not there. */
const struct symtab *kallsyms_module(const struct kallsyms *kallsyms, const char *module,
				     uint64_t *base);
void kallsyms_release(struct kallsyms *kallsyms);
