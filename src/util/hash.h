/* uthash, set up to end the program when memory runs out. */
#pragma once

#include "util/mem.h"

#define uthash_malloc(size) mem_alloc(1, size)

#include <uthash.h>

/* Empties a table, and passes each entry to `release`. */
#define hash_free(table, release)                                                                  \
	do {                                                                                       \
		__typeof__(table) entry_ = (table);                                                \
                                                                                                   \
		HASH_CLEAR(hh, table);                                                             \
		while (entry_) {                                                                   \
			__typeof__(table) next_ = entry_->hh.next;                                 \
                                                                                                   \
			release(entry_);                                                           \
			entry_ = next_;                                                            \
		}                                                                                  \
	} while (0)
