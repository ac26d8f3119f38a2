/*
 * Interprets DWARF's call frame instructions, as far as unwinding needs them. libdw's
 * dwarf_cfi_addrframe() reruns a function's instructions for each address, whereas this makes one
 * pass, and is 3 to 5 times as fast (tests/bench/libraries).
 */
#pragma once

#include "symbols/image.h"
#include "symbols/unwind/rules.h"

void cfi_add_rules(struct rules *rules, const struct image *image);
