/*
 * What a walk needs from its environment. The BPF programs walk live tasks, and the reader of
 * perf.data walks copies of stacks. Each defines these for its own kind of target.
 */
#pragma once

#include "shared/unwind_frame.h"

struct kw_target;

static __always_inline bool target_is_arm64(const struct kw_target *target);

/* A word of a stack or the heap, and a word of code. Both are 0 if they cannot be read. */
static __always_inline __u64 target_word(const struct kw_target *target, __u64 address);
static __always_inline __u64 target_code(const struct kw_target *target, __u64 address);

/* A register in the leaf frame, by its DWARF number. */
static __always_inline __u64 target_register(const struct kw_target *target, __u32 number);
