#include "perfdata/chain.h"

#define DEFAULT_MAX_STACK 127
#define OFF_CPU_MAX_STACK 32

/* From Linux 6.19: the user part comes in a later record. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

static uint16_t max_stack(const struct attr *attr)
{
	if (attr_is_off_cpu(attr))
		return OFF_CPU_MAX_STACK;
	return MIN(attr->perf.sample_max_stack ?: DEFAULT_MAX_STACK, CHAIN_MAX_PLACES / 2 - 2);
}

struct chain chain_of(struct perf_sideband *sideband, const struct thread *thread,
		      const struct sample *sample, bool with_callers)
{
	const struct attr *attr = sample->attr;
	struct chain chain = { .kernel = perf_sideband_layout(sideband, &sideband->kernel_space),
			       .user = perf_sideband_layout(sideband, thread->process),
			       .ip = sample->ip,
			       .mode = sample->mode };

	if (with_callers && attr_has_chains(attr)) {
		chain.addresses = sample->chain.at;
		chain.count = sample->chain.left / sizeof(uint64_t);
		chain.limit = max_stack(attr);
		chain.lacks_user = attr->perf.exclude_callchain_user && chain.user->space.count &&
				   !attr_is_off_cpu(attr);
	}
	return chain;
}

static inline uint16_t mode_of(uint64_t context)
{
	if (context == (uint64_t)PERF_CONTEXT_KERNEL)
		return PERF_RECORD_MISC_KERNEL;
	return context == (uint64_t)PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER
						      : PERF_RECORD_MISC_CPUMODE_UNKNOWN;
}

static inline void enter_mode(struct frame_resolver *resolver, const struct chain *chain,
			      uint16_t mode)
{
	if (mode == PERF_RECORD_MISC_KERNEL) {
		frame_resolver_enter(resolver, FRAME_KERNEL, &chain->kernel->space);
	} else if (mode == PERF_RECORD_MISC_USER) {
		frame_resolver_enter(resolver, FRAME_NATIVE, &chain->user->space);
		resolver->jit = chain->user->jit;
	} else {
		frame_resolver_enter(resolver, FRAME_NATIVE, NULL);
	}
}

size_t chain_places(const struct chain *chain, struct place places[CHAIN_MAX_PLACES])
{
	struct frame_resolver resolver = { .adjusts_kernel_callers = false, .places = places };
	bool truncated = chain->lacks_user, is_caller = false;
	uint16_t mode = chain->mode;
	size_t seen = 0;

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER) {
		frame_resolver_mark(&resolver, FRAME_GUEST);
		return resolver.depth;
	}
	enter_mode(&resolver, chain, mode);
	frame_resolver_add(&resolver, chain->ip, false);
	for (size_t i = 0; i < chain->count && seen < chain->limit; i++) {
		uint64_t address;

		memcpy(&address, chain->addresses + i * sizeof(address), sizeof(address));
		if (address == CONTEXT_USER_DEFERRED) {
			truncated = true;
			break;
		}
		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			mode = mode_of(address);
			enter_mode(&resolver, chain, mode);
			is_caller = false;
			continue;
		}
		/* The first address repeats the sample's IP, unless its mode differs. */
		if (seen++ || mode != chain->mode)
			frame_resolver_add(&resolver, address, is_caller);
		is_caller = true;
	}
	if (truncated || (chain->limit && seen == chain->limit && resolver.depth == resolver.count))
		frame_resolver_mark(&resolver, FRAME_TRUNCATED);
	return resolver.depth;
}

struct frame frame_prepare(struct perf_sideband *sideband, const struct frame *frame,
			   uint64_t lost[LOSSES])
{
	struct frame prepared = *frame;

	frame_name_program(&prepared);
	if (!prepared.name && frame->kind == FRAME_KERNEL) {
		prepared = kernel_frame(&sideband->kernel, frame->unsymbolized, frame->offset);
		lost[LOSS_KERNEL_SYMBOLS] += strcmp(prepared.name, ROW_UNKNOWN) == 0;
	} else if (!prepared.name) {
		recorded_open_object(&sideband->files, frame->unsymbolized);
	}
	return prepared;
}
