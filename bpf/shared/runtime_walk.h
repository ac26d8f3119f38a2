/*
 * The kernel half of the interface of a runtime; src/runtimes/runtime.h has the other half. The
 * file src/runtimes/NAME/walk.h defines three functions, which compile for BPF and for the host:
 *
 * NAME_step(walk, frame, target, layout)
 *	runs before each native step, from the first frame in the runtime's file or in anonymous
 *	memory, and again after the last. It may move `frame` on by itself. It has no loop over the
 *	target's structures, so the walk's one limit on steps bounds its time.
 *
 * NAME_home(frame, target)
 *	returns an address in the runtime's file if `frame` may be code that it compiled, or else 0.
 *
 * NAME_lock_holder(target, layout, futex)
 *	returns the pthread_t of the thread that holds the runtime's global lock, or 0.
 */
#pragma once

#include "shared/runtimes.h"
#include "shared/unwind_step.h"

#define KW_BUFFER_MASK 0x1fc
#define KW_MAX_HASHED_WORDS 20
#define KW_MIN_PAGE 4096

/* The environment defines these, like those of unwind_target.h. A read that fails gives zeros. */
static __always_inline bool target_read(const struct kw_target *target, void *to, __u64 size,
					__u64 address);

/* Whether frames are to have lines. If not, a site need only tell its function. */
static __always_inline bool lines_are_wanted(void);

/* Whether the loader has had a request for the site's id. If so, the rest need not be set. */
static __always_inline bool site_was_sent(struct kw_runtime_walk *walk);

/* buffer_hash_in(), as a function that the verifier goes through only once. */
__u64 buffer_hash(const struct kw_runtime_walk *walk, __u64 hash, __u64 start, __u64 end);

/* A cache that may forget. It gives 0 for a key that it does not have. */
static __always_inline __u64 cache_get(__u64 key);
static __always_inline void cache_put(__u64 key, __u64 value);

/* A pthread_t is the address of a struct, which on arm64 ends at the thread pointer. */
static __always_inline bool thread_has_id(__u64 thread_pointer, __u64 id)
{
	return thread_pointer - id < KW_MIN_PAGE;
}

static __always_inline bool buffer_fill(struct kw_runtime_walk *walk,
					const struct kw_target *target, __u64 address, __u64 size)
{
	kw_opaque(size);
	return size <= KW_BUFFER_BYTES && target_read(target, walk->buffer, size, address);
}

/* The offset is a multiple of 4. The mask bounds it for the verifier, with no branch. */
static __always_inline __u64 buffer_word(const struct kw_runtime_walk *walk, __u16 offset)
{
	typedef __u64 __attribute__((may_alias, aligned(4))) word;

	_Static_assert(sizeof(*walk) >= KW_BUFFER_MASK + KW_WORD, "the struct is too small");
	return *(const word *)((const char *)walk + (offset & KW_BUFFER_MASK));
}

static __always_inline __u64 buffer_u16(const struct kw_runtime_walk *walk, __u16 offset)
{
	return (__u16)(buffer_word(walk, offset) >> 8 * (offset % 4));
}

/* Hashes the bytes from `start`, which is at a word, up to `end`. */
static __always_inline __u64 buffer_hash_in(const struct kw_runtime_walk *walk, __u64 hash,
					    __u64 start, __u64 end)
{
	for (int i = 0; i < KW_MAX_HASHED_WORDS && start < end; i++, start += KW_WORD) {
		__u64 beyond = kw_max(start + KW_WORD, end) - end;

		hash = hash_step(hash, buffer_word(walk, start) << (8 * beyond & 63));
		kw_opaque(start);
	}
	return hash;
}

static __always_inline __u64 site_id(__u64 hash)
{
	return hash >> 2 | KW_TAG_SITE << KW_TAG_SHIFT;
}
