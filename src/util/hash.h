/* uthash, with a faster hash function, a limit on buckets, and exit on out of memory. */
#pragma once

#include "util/mem.h"

#include <stdint.h>
#include <string.h>

#define GOLDEN_RATIO_64 0x9e3779b97f4a7c15ULL
#define MAX_BUCKETS_PER_ITEM 16

/* A product's bits depend only on the bits below them, so the high half is folded down first. */
static inline uint64_t hash_mix(uint64_t value)
{
	return (value ^ value >> 32) * GOLDEN_RATIO_64;
}

/* Hashes a word at a time. uthash's default goes by bytes, and most keys are a few pointers. */
static inline unsigned int hash_bytes(const void *key, size_t size)
{
	const unsigned char *bytes = key;
	uint64_t hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = hash_mix(hash ^ word);
	}
	for (word = 0; size; size--)
		word = word << 8 | bytes[size - 1];
	return hash_mix(hash_mix(hash ^ word)) >> 32;
}

/* Adds a string, which may be NULL, to a hash of 64 bits. */
static inline uint64_t hash_with_text(uint64_t hash, const char *text)
{
	for (; text && *text; text++)
		hash = hash_mix(hash ^ (unsigned char)*text);
	return hash_mix(hash + 1);
}

#define HASH_FUNCTION(key, size, hash) ((hash) = hash_bytes(key, size))
#define uthash_malloc(size) mem_alloc(1, size)

/* uthash doubles its buckets whenever ten keys collide, and any user can choose such names. */
#define uthash_expand_fyi(table)                                                                   \
	((table)->noexpand |= (table)->num_buckets / MAX_BUCKETS_PER_ITEM > (table)->num_items)

#include <uthash.h>

/* Returns the entry with a key, or NULL. */
#define hash_find(table, key, size)                                                                \
	({                                                                                         \
		__typeof__(*(table)) *found_;                                                      \
                                                                                                   \
		HASH_FIND(hh, table, key, size, found_);                                           \
		found_;                                                                            \
	})
#define hash_find_str(table, text) hash_find(table, text, strlen(text))

/* Goes in order of insertion. The body may delete the entry. */
#define hash_for_each(each, table)                                                                 \
	for (__typeof__(*(table)) *(each) = (table), *each##_next;                                 \
	     (each) && (each##_next = (each)->hh.next, true); (each) = each##_next)

/* Finds the entry with a key, or adds a zeroed one. `member` may be a flexible array. */
#define hash_get(table, member, key, size)                                                         \
	({                                                                                         \
		size_t length_ = (size);                                                           \
		__typeof__(table) entry_ = hash_find(table, key, length_);                         \
                                                                                                   \
		if (!entry_) {                                                                     \
			entry_ = mem_alloc(1, sizeof(*entry_) + length_ + 1);                      \
			memcpy(&entry_->member, key, length_);                                     \
			HASH_ADD(hh, table, member, length_, entry_);                              \
		}                                                                                  \
		entry_;                                                                            \
	})

#define hash_get_str(table, member, text) hash_get(table, member, text, strlen(text))

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the analyzer cannot follow uthash */
#define hash_delete(table, entry, release)                                                         \
	do {                                                                                       \
		HASH_DEL(table, entry);                                                            \
		release(entry);                                                                    \
	} while (0)
/* NOLINTEND(clang-analyzer-unix.Malloc) */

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
