/* Finds the unwind rule for an address, and steps through the current task's user stack. */
#include "stacks/request_rings.h"
#include "stacks/step.h"

#define KW_REQUEST_INTERVAL_NS 1000000000ULL

struct kw_table {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_INNER_MAP | BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(union kw_unwind_word));
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH_OF_MAPS);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(struct kw_file));
	__array(values, struct kw_table);
} unwind_tables SEC(".maps");

/* Each file that the loader has looked at. The value is the index of a build, or KW_NO_RUNTIME. */
KW_MAP(BPF_MAP_TYPE_HASH, BPF_F_NO_PREALLOC, struct kw_file, __u32) runtime_files SEC(".maps");

/* Limits requests, by a hash of the file. A hash map's update would take a lock, in an NMI. */
KW_ARRAY(last_requests, struct kw_last_request, 0)

__u64 mappings_replaced;
__u64 requests_under_way[KW_REQUEST_FLAGS];

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
} unwind_requests SEC(".maps");

static __always_inline void table_request(const struct kw_mapping *mapping, __u32 pid)
{
	__u64 hash = kw_file_hash(&mapping->file), now = bpf_ktime_get_ns();
	struct kw_last_request *asked = last_requests_at(hash % KW_UNWIND_FILES);
	struct kw_table_request request = { mapping->file, mapping->start, pid };

	if (!asked || (asked->hash == hash && now - asked->when < KW_REQUEST_INTERVAL_NS) ||
	    !request_begin())
		return;
	if (!bpf_ringbuf_output(&unwind_requests, &request, sizeof(request), 0))
		*asked = (struct kw_last_request){ hash, now };
	request_end();
}

static __always_inline union kw_unwind_word *word_at(void *table, __u32 index)
{
	return bpf_map_lookup_elem(table, &index);
}

/* A binary search; the first row is at offset 0. Returns whether the file has a table. */
__noinline int rule_find(const struct kw_mapping *mapping, __u64 address,
			 union kw_unwind_word *rule)
{
	__u64 first = 1, count, offset;
	union kw_unwind_word *word;
	struct kw_file file;
	void *table;

	if (!config.unwind || !mapping || !rule)
		return false;
	file = mapping->file; /* Linux 6.1 takes a key only from the stack */
	table = bpf_map_lookup_elem(&unwind_tables, &file);
	word = table ? word_at(table, 0) : NULL;
	if (!word)
		return false;
	if (!word->head.used)
		word->head.used = true;
	count = word->head.rows;
	offset = address - mapping->start + mapping->offset;
	for (int step = 0; step < KW_UNWIND_SEARCH_STEPS && count > 1; step++) {
		word = word_at(table, first + count / 2);
		if (!word)
			return false;
		/* A branch here would be unpredictable, and multiply the verifier's states. */
		first += count / 2 & (__s64)(word->row.offset - offset - 1) >> 63;
		count -= count / 2;
	}
	word = word_at(table, first);
	word = word ? word_at(table, word->row.rule) : NULL;
	if (word)
		rule->bits = word->bits;
	return word != NULL;
}

static __always_inline bool mapping_has(const struct kw_mapping *mapping, __u64 address)
{
	return address - mapping->start < mapping->end - mapping->start;
}

__noinline int is_on_fiber(struct kw_unwinder *unwinder)
{
	struct kw_mapping *mapping;

	if (!config.unwind || !unwinder)
		return false;
	mapping = &unwinder->mapping;
	return mapping_find(mapping, unwinder->mm, unwinder->frame.sp - 1) &&
	       !mapping_has(mapping, unwinder->own_stack);
}

__noinline __u32 file_runtime(const struct kw_mapping *mapping, __u32 pid)
{
	struct kw_file file;
	const __u32 *index;

	if (!config.finds_runtimes || !mapping)
		return KW_NO_RUNTIME;
	file = mapping->file;
	index = bpf_map_lookup_elem(&runtime_files, &file);
	if (index)
		return *index;
	table_request(mapping, pid);
	return KW_UNKNOWN_FILE;
}

static __always_inline int code_find_in(struct kw_unwinder *unwinder)
{
	struct kw_mapping *mapping = &unwinder->mapping;
	__u64 address = frame_rule_address(&unwinder->frame);
	const struct kw_runtime_build *build;
	__u32 index;

	if (!mapping_has(mapping, address) && mapping_find(mapping, unwinder->mm, address) &&
	    mapping->executable && mapping->anonymous)
		mapping_find_moved(mapping, unwinder->mm);
	if (!mapping->executable)
		return frame_dead_end(&unwinder->frame);
	unwinder->code = mapping->anonymous ? KW_CODE_ANONYMOUS : KW_CODE_PLAIN;
	if (!config.runtimes || mapping->anonymous)
		return 0;
	index = file_runtime(mapping, unwinder->pid);
	build = runtime_builds_at(index);
	if (build)
		unwinder->code = KW_CODE_RUNTIME + build->kind;
	return index == KW_UNKNOWN_FILE ? KW_END_NO_TABLE : 0;
}

__noinline int code_find(struct kw_unwinder *unwinder)
{
	return config.runtimes && unwinder ? code_find_in(unwinder) : KW_END_UNSURE;
}

__noinline int rule_search(struct kw_unwinder *unwinder)
{
	const struct kw_mapping *mapping;
	int end;

	if (!config.unwind || !unwinder)
		return KW_END_UNSURE;
	mapping = &unwinder->mapping;
	end = code_find_in(unwinder);
	unwinder->found.rule = (struct kw_rule){ .kind = KW_RULE_FRAME_POINTER };
	if (end || mapping->anonymous ||
	    rule_find(mapping, frame_rule_address(&unwinder->frame), &unwinder->found))
		return end;
	table_request(mapping, unwinder->pid);
	return KW_END_NO_TABLE;
}

__noinline int rule_check(struct kw_unwinder *unwinder)
{
	if (config.unwind && unwinder)
		rule_check_in(unwinder, NULL);
	return 0;
}

__noinline __u64 register_find(const struct kw_unwinder *unwinder)
{
	return config.unwind && unwinder ? register_find_in(unwinder, NULL) : 0;
}

__noinline int frame_leave(struct kw_unwinder *unwinder, __u64 base)
{
	if (config.unwind && unwinder)
		frame_leave_in(unwinder, NULL, base);
	return 0;
}

__noinline __u64 unwind_step(struct kw_unwinder *unwinder)
{
	return config.unwind && unwinder ? unwind_step_in(unwinder, NULL) : 0;
}
