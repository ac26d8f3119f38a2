/*
 * The functions that a JIT has compiled, and when each was alive. New code ends the life of all
 * that it overlaps. One thread may add functions while others look them up.
 *
 * A frame cannot hold its time, or no two stacks would be equal. So it holds a site, which stands
 * for an address and for the function that was there, or the next one to come if there was none.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct jit_index;

struct jit_function {
	uint64_t start;
	uint64_t size;
	uint64_t born_ns; /* of several with one time, the last to be added is alive */
	const char *name;
	size_t name_length;
};

struct jit_index *jit_index_new(void);
void jit_index_clear(struct jit_index *index);
void jit_index_free(struct jit_index *index);

/* Returns false if the indexes of all processes have used up their memory. */
bool jit_index_add(struct jit_index *index, const struct jit_function *function);

/* Like jit_index_add(), but takes the name from the function at `from`, which ends. */
bool jit_index_move(struct jit_index *index, uint64_t from, struct jit_function function);
void jit_index_end_all(struct jit_index *index, uint64_t time_ns);

/* Lookups see only the functions that were added before the last call of this. */
void jit_index_publish(struct jit_index *index);

/* An address is also a site: that of the first function ever to be there. */
uint64_t jit_index_site(struct jit_index *index, uint64_t address, uint64_t time_ns);

/* Returns a name that is to be freed, or NULL. Sets `address` in either case. */
char *jit_index_name(struct jit_index *index, uint64_t site, uint64_t *address);
