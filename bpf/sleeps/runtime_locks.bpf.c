/* Finds a runtime's global lock from the address of a futex, and the thread that holds it. */
#include "sleeps/runtime_locks.h"
#include "stacks/runtime_cache.h"

#include "runtime_walks.h"

/* From a library's .bss to its code. */
#define KW_MAX_SEGMENTS_BACK 6
#define KW_MAX_SIBLINGS 2048

/* A program's segments may have gaps between them, but a library's do not. */
static __always_inline bool code_before(struct kw_mapping *mapping, __u64 mm, __u64 data)
{
	struct mm_struct *space = (void *)mm;

	if (data >= BPF_CORE_READ(space, start_data) && data < BPF_CORE_READ(space, start_brk))
		data = BPF_CORE_READ(space, start_code);
	for (int back = 0; back < KW_MAX_SEGMENTS_BACK; back++) {
		if (!mapping_find(mapping, mm, data) || (back && mapping->anonymous))
			break;
		if (mapping->executable)
			return !mapping->anonymous;
		data = mapping->start - 1;
	}
	return false;
}

__noinline int runtime_lock_find(__u32 index, __u64 mm, __u64 futex, __u32 pid)
{
	struct kw_sleeper *sleeper = sleepers_at(index);
	const struct kw_runtime_build *build;
	struct kw_mapping mapping = {};
	__u32 found = KW_NO_RUNTIME;

	if (!config.sleeps.runtime_locks || !sleeper)
		return false;
	if (code_before(&mapping, mm, futex))
		found = file_runtime(&mapping, pid);
	if (found == KW_UNKNOWN_FILE)
		return false;
	build = runtime_builds_at(found);
	if (!build || futex - runtime_bias(&mapping, found, mapping.start) - build->lock_start >=
			      build->lock_bytes) {
		sleeper->plain_futex = futex;
		return false;
	}
	sleeper->runtime_lock = futex;
	sleeper->lock_build = found;
	sleeper->has_runtime_lock = true;
	return true;
}

struct sibling_search {
	__u64 task;
	__u64 id;
	__u64 mm;
};

static __always_inline bool is_wanted_thread(const struct sibling_search *search)
{
	void *task = (void *)search->task;
	__u64 pointer =
		is_arm64() ? BPF_CORE_READ((struct task_struct___arm64 *)task, thread.uw.tp_value)
			   : BPF_CORE_READ((struct task_struct___x86 *)task, thread.fsbase);

	return thread_has_id(pointer, search->id) &&
	       (__u64)BPF_CORE_READ((struct task_struct *)task, mm) == search->mm;
}

/* The list also has a head that is no task, and may change meanwhile. Those match nothing. */
static long next_sibling(__u32 step, struct sibling_search *search)
{
	struct task_struct *task = (void *)search->task;

	search->task = (__u64)BPF_CORE_READ(task, thread_node.next) -
		       bpf_core_field_offset(struct task_struct, thread_node);
	return is_wanted_thread(search) || search->task == address_of(bpf_get_current_task_btf());
}

static __always_inline __u32 slot_of_sibling(struct task_struct *task)
{
	__u32 pid = BPF_CORE_READ(task, pid);

	return slot_search(home_for(pid, BPF_CORE_READ(task, self_exec_id)),
			   BPF_CORE_READ(task, start_time), tag_for((__u64)task, pid));
}

__noinline __u32 runtime_lock_holder(__u32 index, __u64 futex)
{
	const struct kw_runtime_build *build = runtime_builds_at(index);
	const struct task_struct *current = bpf_get_current_task_btf();
	struct sibling_search search = { .mm = address_of(current->mm) };
	__u64 key;

	if (!config.sleeps.runtime_locks || !build)
		return KW_WAKER_LOST;
#define X(name)                                                                                    \
	if (build->kind == KW_RUNTIME_##name)                                                      \
		search.id = name##_lock_holder(NULL, (const void *)build->layout, futex);
	RUNTIME_LIST(X)
#undef X
	key = hash_step(search.mm, search.id);
	search.task = cache_get(key);
	if (search.id && !is_wanted_thread(&search)) {
		search.task = address_of(current);
		bpf_loop(KW_MAX_SIBLINGS, next_sibling, &search, 0);
		cache_put(key, is_wanted_thread(&search) ? search.task : 0);
	}
	if (!search.id || !is_wanted_thread(&search) || search.task == address_of(current))
		return KW_WAKER_LOST;
	return slot_of_sibling((void *)search.task) ?: KW_WAKER_LOST;
}
