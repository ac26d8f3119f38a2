/* Unwinds the registers and the piece of a user stack that a sample of perf has copied. */
#pragma once

#include "symbols/spaces.h"
#include "symbols/unwind/table.h"
#include "util/bytes.h"

#include <pthread.h>

#define DUMP_CACHE_BITS 12

struct stack_dump {
	uint64_t mask; /* of the registers, by perf's numbers */
	struct bytes registers;
	struct bytes stack; /* from the stack pointer up */
};

/* The unwind tables of the objects so far, which all threads share. */
struct dump_tables {
	void (*open)(struct object *object, void *context); /* called on any thread */
	void *context;
	pthread_mutex_t lock;
	struct dump_table *tables;
};

/* One thread's cache of rules. Zeroed at first. */
struct dump_cache {
	struct cached_rule {
		const struct object *object;
		uint64_t key;
		struct kw_rule rule;
	} at[1 << DUMP_CACHE_BITS];
};

struct dump_walk {
	struct dump_tables *tables;
	struct dump_cache *cache;
	const struct space *space;
	uint64_t *addresses; /* the result, leaf first, like that of the BPF programs */
	size_t max;
	size_t count;
};

/* Whether it has the registers that unwinding starts from. */
bool dump_is_usable(const struct stack_dump *dump);

/* A stack that goes on beyond the dump ends in KW_END_DEPTH. */
enum kw_unwind_end dump_unwind(struct dump_walk *walk, const struct stack_dump *dump);
void dump_tables_release(struct dump_tables *tables);
