/*
 * Infers unwind rules for code that has none, such as musl and much assembly code. It follows each
 * function from its first instruction, and notes what happens to the stack pointer.
 */
#pragma once

#include "symbols/image.h"
#include "symbols/unwind/rules.h"

/* A stretch of code, as offsets in the file. */
struct gap {
	uint64_t start;
	uint64_t end;
};

/* The gaps are sorted, and do not overlap. */
void infer_rules(struct rules *rules, const struct image *image, const struct gap *gaps,
		 size_t count);
