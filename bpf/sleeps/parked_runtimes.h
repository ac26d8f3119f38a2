/* The runtimes' steps for a task that is off the CPU. Only the loader's one thread takes them. */
#pragma once

#include "stacks/request_rings.h"
#include "stacks/runtime_step.h"

/* Reading the task may sleep, and a reserved record would hold up the ring meanwhile. */
struct kw_parked_request {
	__u64 words[(sizeof(struct kw_name_request) + KW_ALL_BLOCK_BYTES) / KW_WORD];
};

KW_ARRAY(parked_request, struct kw_parked_request, 0)

#define X(name)                                                                                    \
	static __noinline int name##_step_parked(struct kw_unwinder *unwinder,                     \
						 const struct kw_target *target,                   \
						 const struct name##_layout *layout)               \
	{                                                                                          \
		return name##_step(&unwinder->runtime, &unwinder->frame, target, layout);          \
	}
RUNTIME_LIST(X)
#undef X

static __always_inline enum kw_step runtime_dispatch(struct kw_unwinder *unwinder,
						     const struct kw_target *target)
{
	const struct kw_runtime_build *build = runtime_builds_at(unwinder->runtime.site.build);

#define X(name)                                                                                    \
	if (build && build->kind == KW_RUNTIME_##name)                                             \
		return name##_step_parked(unwinder, target, (const void *)build->layout);
	RUNTIME_LIST(X)
#undef X
	return KW_STEP_NATIVE;
}

static __always_inline void site_send(struct kw_unwinder *unwinder, const struct kw_target *target)
{
	struct kw_parked_request *request = parked_request_at(0);

	if (!request)
		return;
	request_fill((void *)request, unwinder, target, true);
	if (!request_begin()) {
		unwinder->is_incomplete = true;
		return;
	}
	if (bpf_ringbuf_output(&name_requests, request,
			       unwinder->runtime.site.sizes[0] ? sizeof(*request)
							       : sizeof(struct kw_name_request),
			       0))
		unwinder->is_incomplete = true;
	else
		site_mark_sent(unwinder->runtime.site.id);
	request_end();
}

static __noinline __u64 runtime_step_parked(struct kw_unwinder *unwinder,
					    const struct kw_target *target)
{
	return runtime_step_in(unwinder, target);
}
