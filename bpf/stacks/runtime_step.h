/*
 * Lets a language runtime take part in the walk of a user stack. The native walk stops at the first
 * frame in a runtime's file or in anonymous memory, and this finds the runtime of the process. From
 * then on the runtime is asked before each native step. `target` is as in step.h.
 *
 * The loader knows only files, never processes. So a new process needs nothing from it.
 */
#pragma once

#include "stacks/runtime_cache.h"

#include "runtime_walks.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} name_requests SEC(".maps") __weak;

/* Global functions, in runtimes.bpf.c. */

/* Sets the stage to KW_STAGE_ATTACHED if the process is known to have a runtime for this code. */
int runtime_recall(struct kw_unwinder *unwinder);

/* The same, if the address is in the file of a runtime. */
int runtime_find(struct kw_unwinder *unwinder, __u64 address);

/*
 * In another JIT's code each guess is a page fault. So a process that has had many wrong guesses
 * gets few more. A guess that led to an unknown file may have been right.
 */
#define KW_FREE_GUESSES 16
#define KW_GUESS_EVERY 64

static __always_inline void runtime_guess(struct kw_unwinder *unwinder,
					  const struct kw_target *target)
{
	__u64 key = hash_step(unwinder->runtime.process, KW_RUNTIME_KINDS);
	__u64 misses = cache_get(key), home = 0;

	if (misses < KW_FREE_GUESSES || misses % KW_GUESS_EVERY == 0) {
#define X(name) home = home ?: name##_home(&unwinder->frame, target);
		RUNTIME_LIST(X)
#undef X
	}
	cache_put(key, (home && runtime_find(unwinder, home)) || unwinder->is_incomplete
			       ? 0
			       : misses + 1);
}

static __always_inline void runtime_attach(struct kw_unwinder *unwinder,
					   const struct kw_target *target)
{
	unwinder->stage = KW_STAGE_NATIVE;
	if (runtime_recall(unwinder) || unwinder->frame.end)
		return;
	if (unwinder->code == KW_CODE_ANONYMOUS)
		runtime_guess(unwinder, target);
	else
		runtime_find(unwinder, frame_rule_address(&unwinder->frame));
}

static __always_inline void request_fill(struct kw_name_request *request,
					 const struct kw_unwinder *unwinder,
					 const struct kw_target *target, bool has_blocks)
{
	const struct kw_site *site = &unwinder->runtime.site;

	request->site = *site;
	request->pid = unwinder->pid;
	for (int i = 0; i < KW_GUARDS; i++)
		target_read(target, &request->values[i], KW_WORD, site->guards[i]);
#pragma unroll
	for (int i = 0; has_blocks && i < KW_BLOCKS; i++) {
		__u64 size = site->sizes[i];

		kw_opaque(size);
		if (size > KW_BLOCK_BYTES(i) ||
		    !target_read(target, request->bytes + KW_BLOCK_AT(i), size, site->blocks[i]))
			request->site.sizes[i] = 0;
	}
}

/* Each includer defines these two, so that the verifier goes through the large parts only once. */
static __always_inline enum kw_step runtime_dispatch(struct kw_unwinder *unwinder,
						     const struct kw_target *target);
static __always_inline void site_send(struct kw_unwinder *unwinder, const struct kw_target *target);

/* See runtime_step(). */
static __always_inline __u64 runtime_step_in(struct kw_unwinder *unwinder,
					     const struct kw_target *target)
{
	enum kw_step step;

	if (unwinder->stage == KW_STAGE_ATTACHING) {
		runtime_attach(unwinder, target);
		return KW_STEP_AGAIN;
	}
	step = runtime_dispatch(unwinder, target);
	if (step == KW_STEP_NATIVE && unwinder->frame.end) {
		unwinder->stage = KW_STAGE_NATIVE;
		return KW_STEP_AGAIN;
	}
	if (step != KW_STEP_SITE)
		return step;
	if (!site_was_sent(&unwinder->runtime))
		site_send(unwinder, target);
	return unwinder->runtime.site.id;
}
