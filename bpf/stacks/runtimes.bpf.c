/* Finds the runtime of a process, and runs the runtimes' steps for the current task. */
#include "stacks/request_rings.h"
#include "stacks/runtime_step.h"

/* A load bias is a multiple of the page size, which leaves room for 1 + the index of a build. */
#define KW_BUILD_MASK 0xfffULL

_Static_assert(KW_RUNTIME_BUILDS < KW_BUILD_MASK, "an index must fit below the bias");

#define KW_PAGE_SHIFT 12

static __always_inline int attach(struct kw_unwinder *unwinder, __u64 loaded)
{
	unwinder->runtime.bias = loaded & ~KW_BUILD_MASK;
	unwinder->runtime.site.build = (loaded & KW_BUILD_MASK) - 1;
	unwinder->runtime.state[0] = 0;
	unwinder->stage = KW_STAGE_ATTACHED;
	unwinder->tried = ~0;
	return true;
}

/* A runtime that compiles has anonymous code. An interpreter has frames after a failed walk. */
static __always_inline bool suits_frame(const struct kw_unwinder *unwinder,
					const struct kw_runtime_build *build, __u64 bias)
{
	if (unwinder->frame.end)
		return !build->compiles;
	if (unwinder->code == KW_CODE_ANONYMOUS)
		return build->compiles;
	return unwinder->code == KW_CODE_RUNTIME + build->kind &&
	       unwinder->frame.pc - bias < build->end;
}

__noinline int runtime_recall(struct kw_unwinder *unwinder)
{
	if (!config.runtimes || !unwinder)
		return false;
	for (__u32 kind = 0; kind < KW_RUNTIME_KINDS; kind++) {
		__u64 loaded = cache_get(hash_step(unwinder->runtime.process, kind));
		const struct kw_runtime_build *build =
			runtime_builds_at((loaded & KW_BUILD_MASK) - 1);

		if (build && suits_frame(unwinder, build, loaded & ~KW_BUILD_MASK))
			return attach(unwinder, loaded);
	}
	return false;
}

__noinline __u64 buffer_hash(const struct kw_runtime_walk *walk, __u64 hash, __u64 start, __u64 end)
{
	return config.runtimes && walk ? buffer_hash_in(walk, hash, start, end) : 0;
}

__noinline __u64 runtime_bias(const struct kw_mapping *mapping, __u32 index, __u64 address)
{
	const struct kw_runtime_build *build = runtime_builds_at(index);
	__u64 offset;

	if (!config.finds_runtimes || !mapping || !build)
		return KW_NO_BIAS;
	offset = address - mapping->start + mapping->offset;
	for (int i = 0; i < KW_RUNTIME_SEGMENTS; i++) {
		const struct kw_load_segment *segment = &build->segments[i];

		if (offset - segment->offset < segment->size)
			return address - (offset - segment->offset + segment->address);
	}
	return KW_NO_BIAS;
}

__noinline int runtime_find(struct kw_unwinder *unwinder, __u64 address)
{
	const struct kw_runtime_build *build;
	struct kw_mapping *mapping;
	__u64 bias;
	__u32 index;

	if (!config.runtimes || !unwinder)
		return false;
	mapping = &unwinder->mapping;
	if (!mapping_find(mapping, unwinder->mm, address) || !mapping->executable ||
	    mapping->anonymous)
		return false;
	index = file_runtime(mapping, unwinder->pid);
	if (index == KW_UNKNOWN_FILE)
		unwinder->is_incomplete = true;
	build = runtime_builds_at(index);
	bias = runtime_bias(mapping, index, address);
	if (!build || bias & KW_BUILD_MASK)
		return false;
	cache_put(hash_step(unwinder->runtime.process, build->kind), bias + index + 1);
	return attach(unwinder, bias + index + 1);
}

#define X(name)                                                                                    \
	__noinline int name##_step_current(struct kw_unwinder *unwinder,                           \
					   const struct name##_layout *layout)                     \
	{                                                                                          \
		_Static_assert(sizeof(struct name##_state) <= KW_STATE_WORDS * KW_WORD &&          \
				       sizeof(*layout) <= KW_LAYOUT_WORDS * KW_WORD,               \
			       "a struct of " #name " is too large");                              \
		return config.runtimes && unwinder && layout                                       \
			       ? name##_step(&unwinder->runtime, &unwinder->frame, NULL, layout)   \
			       : KW_STEP_NATIVE;                                                   \
	}
RUNTIME_LIST(X)
#undef X

static __always_inline enum kw_step runtime_dispatch(struct kw_unwinder *unwinder,
						     const struct kw_target *target)
{
	const struct kw_runtime_build *build = runtime_builds_at(unwinder->runtime.site.build);

#define X(name)                                                                                    \
	if (build && build->kind == KW_RUNTIME_##name)                                             \
		return name##_step_current(unwinder, (const void *)build->layout);
	RUNTIME_LIST(X)
#undef X
	return KW_STEP_NATIVE;
}

static __always_inline void request_send(const struct kw_unwinder *unwinder, bool has_blocks)
{
	struct kw_name_request *request = bpf_ringbuf_reserve(
		&name_requests, sizeof(*request) + (has_blocks ? KW_ALL_BLOCK_BYTES : 0), 0);

	if (!request)
		return;
	request_fill(request, unwinder, NULL, has_blocks);
	bpf_ringbuf_submit(request, 0);
	site_mark_sent(unwinder->runtime.site.id);
}

__noinline int site_send_current(const struct kw_unwinder *unwinder)
{
	if (!config.runtimes || !unwinder || !request_begin())
		return 0;
	if (unwinder->runtime.site.sizes[0])
		request_send(unwinder, true);
	else
		request_send(unwinder, false);
	request_end();
	return 0;
}

static __always_inline void site_send(struct kw_unwinder *unwinder, const struct kw_target *target)
{
	site_send_current(unwinder);
}

__noinline __u64 runtime_step(struct kw_unwinder *unwinder)
{
	return config.runtimes && unwinder ? runtime_step_in(unwinder, NULL) : KW_STEP_NATIVE;
}

/* The rule cache holds the answer for each page, under a key that no address has. */
__noinline int leaf_code(struct kw_unwinder *unwinder)
{
	struct kw_cache_entry *cached;
	__u64 hash, code;

	if (!config.runtimes || !unwinder)
		return KW_CODE_PLAIN;
	hash = hash_step(unwinder->space, ~(unwinder->frame.pc >> KW_PAGE_SHIFT));
	cached = rule_cache_at(hash & config.rule_cache_mask);
	if (!cached)
		return KW_CODE_PLAIN;
	code = kw_once(cached->check) ^ hash;
	if (code < KW_CODES)
		return unwinder->code = code;
	if (code_find(unwinder))
		return KW_CODE_PLAIN;
	*cached = (struct kw_cache_entry){ .check = hash ^ unwinder->code };
	return unwinder->code;
}
