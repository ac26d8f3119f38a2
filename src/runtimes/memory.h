/* Reads the memory of another process, which may be corrupt, may change, and may be gone. */
#pragma once

#include "shared/runtimes.h"

#include <stddef.h>
#include <stdint.h>

/* A read that fails gives zeros and sets `failed`, so check that once at the end. */
struct memory {
	/* Returns how many bytes it read from the start. */
	size_t (*read)(const struct memory *memory, void *to, size_t size, uint64_t address);
	int pid;
	bool failed;
};

/* Reading never stops the process, but may block for as long as a page fault of its own would. */
struct memory memory_of(int pid);

void memory_read(struct memory *memory, void *to, size_t size, uint64_t address);

/* Returns a copy, to be freed, with a NUL after it. A size above `max` fails, and gives "". */
char *memory_copy(struct memory *memory, uint64_t address, uint64_t size, size_t max);

/* A string of under 256 bytes, to be freed. */
char *memory_text(struct memory *memory, uint64_t address);

/* A little-endian number of up to 8 bytes. */
uint64_t memory_uint(struct memory *memory, uint64_t address, size_t size);

static inline uint64_t memory_word(struct memory *memory, uint64_t address)
{
	return memory_uint(memory, address, sizeof(uint64_t));
}

static inline uint16_t memory_u16(struct memory *memory, uint64_t address)
{
	return memory_uint(memory, address, sizeof(uint16_t));
}

/*
 * Whether no read has failed, and the request's guards and blocks are still what the kernel saw.
 * Then what was read before this call is of the same function.
 */
bool memory_confirms(struct memory *memory, const struct kw_name_request *request);
