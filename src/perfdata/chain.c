#include "perfdata/chain.h"

#include "symbols/jit/jit.h"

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

static void take_dump(struct chain *chain, const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->attr->perf;
	struct stack_dump dump = { attr->sample_regs_user, sample->user_registers,
				   sample->user_stack };

	if (dump_is_usable(&dump))
		chain->dump = dump;
	else if (attr->sample_type & PERF_SAMPLE_REGS_USER && !sample->has_user_mode)
		chain->end = KW_END_NO_STACK;
	else
		chain->end = KW_END_DEPTH;
}

struct chain chain_of(struct perf_sideband *sideband, const struct thread *thread,
		      const struct sample *sample, bool with_callers)
{
	const struct attr *attr = sample->attr;
	struct chain chain = { .kernel = perf_sideband_layout(sideband, &sideband->kernel_space),
			       .user = perf_sideband_layout(sideband, thread->process),
			       .ip = sample->ip,
			       .time_ns = sample->time,
			       .mode = sample->mode };

	if (with_callers && attr_has_chains(attr)) {
		chain.addresses = sample->chain.at;
		chain.count = sample->chain.left / sizeof(uint64_t);
		chain.limit = max_stack(attr);
		if (attr->perf.exclude_callchain_user && chain.user->space.count &&
		    !attr_is_off_cpu(attr))
			take_dump(&chain, sample);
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

/* Returns whether the kernel's walk was cut short. */
static bool add_addresses(struct frame_resolver *resolver, const struct chain *chain)
{
	bool is_caller = false;
	uint16_t mode = chain->mode;
	size_t seen = 0;

	for (size_t i = 0; i < chain->count && seen < chain->limit; i++) {
		uint64_t address;

		memcpy(&address, chain->addresses + i * sizeof(address), sizeof(address));
		if (address == CONTEXT_USER_DEFERRED)
			return true;
		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			mode = mode_of(address);
			enter_mode(resolver, chain, mode);
			is_caller = false;
			continue;
		}
		/* The first address repeats the sample's IP, unless its mode differs. */
		if (seen++ || mode != chain->mode)
			frame_resolver_add(resolver, address, is_caller);
		is_caller = true;
	}
	return chain->limit && seen == chain->limit && resolver->depth == resolver->count;
}

/* Returns why the unwind stopped. A sample in user mode has its leaf already. */
static enum kw_unwind_end add_dump(struct frame_resolver *resolver, const struct chain *chain,
				   struct dump_tables *tables, struct dump_cache *cache)
{
	uint64_t addresses[CHAIN_MAX_PLACES / 2];
	struct dump_walk walk = { tables, cache, &chain->user->space, addresses,
				  .max = ARRAY_SIZE(addresses) - 1 };
	enum kw_unwind_end end = dump_unwind(&walk, &chain->dump);

	enter_mode(resolver, chain, PERF_RECORD_MISC_USER);
	for (size_t i = chain->mode == PERF_RECORD_MISC_USER; i < walk.count; i++)
		frame_resolver_add(resolver, addresses[i], i > 0);
	return end;
}

/* A jitdump says which function was at an address at the sample's time. */
static void find_jit_sites(const struct chain *chain, struct place *places, size_t count)
{
	array_for_each(place, places, count) {
		if (place->object == chain->user->jit)
			place->offset = jit_site(place->object->jit, place->offset, chain->time_ns);
	}
}

size_t chain_places(const struct chain *chain, struct dump_tables *tables, struct dump_cache *cache,
		    struct place places[CHAIN_MAX_PLACES])
{
	struct frame_resolver resolver = { .adjusts_kernel_callers = false, .places = places };
	enum kw_unwind_end end = chain->end;

	if (chain->mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    chain->mode == PERF_RECORD_MISC_GUEST_USER) {
		frame_resolver_mark(&resolver, FRAME_GUEST);
		return resolver.depth;
	}
	enter_mode(&resolver, chain, chain->mode);
	frame_resolver_add(&resolver, chain->ip, false);
	if (add_addresses(&resolver, chain))
		frame_resolver_mark(&resolver, FRAME_TRUNCATED);
	else if (chain->dump.registers.left)
		end = add_dump(&resolver, chain, tables, cache);
	if (frame_end_marker(end))
		frame_resolver_mark(&resolver, frame_end_marker(end));
	if (chain->user->has_jitdump)
		find_jit_sites(chain, places, resolver.depth);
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
