/* Lists the entries of a file's .eh_frame and .debug_frame. libdw parses their headers. */
#pragma once

#include "symbols/image.h"

#include <elfutils/libdw.h>

/* A common information entry, which several FDEs share. */
struct cie {
	Dwarf_CIE entry;
	struct bytes instructions;
	bool is_signal;
	uint64_t serial; /* differs from that of the last FDE's, if the entry does */
};

/* A frame description entry, which usually covers one function. */
struct fde {
	uint64_t start; /* an offset in the file */
	uint64_t end;
	struct bytes instructions;
	const struct cie *cie;
};

/* In no order. Damaged entries are skipped. */
void fde_visit(const struct image *image, void (*visit)(const struct fde *, void *), void *context);
