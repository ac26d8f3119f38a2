/* One step of unwinding a user stack: from a frame to its caller. */
#include "stacks/unwind.h"

#define KW_WORD 8
#define KW_REQUEST_INTERVAL_NS 1000000000ULL

/* arm64 may sign a return address in the bits above these. */
#define KW_ADDRESS_MASK ((1ULL << 48) - 1)

/* The first bytes of the sigreturn trampoline, to recognise one that has no rule. */
#define KW_X86_SIGRETURN 0x0f0000000fc0c748ULL
#define KW_ARM64_SIGRETURN 0xd4000001d2801168ULL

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

/* Limits requests, by a hash of the file. A hash map's update would take a lock, in an NMI. */
KW_ARRAY(last_requests, struct kw_last_request, 0)

/*
 * A cache of rules, by a hash of the address and its address space. All CPUs and all nested
 * captures share it without a lock: `check` is that hash XOR the rule, so a torn entry is a miss.
 */
struct kw_cached_rule {
	__u64 check;
	__u64 rule;
};

KW_ARRAY(rule_cache, struct kw_cached_rule, 0)

__u64 mappings_replaced;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
} unwind_requests SEC(".maps");

/* Returns 0 if the address cannot be read. */
static __always_inline __u64 user_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_user(&word, sizeof(word), (const void *)address);
	return word;
}

static __always_inline __u64 value_of(const struct kw_register *saved)
{
	return saved->is_address ? user_word(saved->value) : saved->value;
}

static __always_inline void note_saved(struct kw_register *saved, __u64 cfa, __u16 at)
{
	if (at != KW_SAVED_NOWHERE)
		*saved = (struct kw_register){ at == KW_SAVED_UNKNOWN ? 0
								      : cfa - (__u64)at * KW_WORD,
					       true };
}

static __always_inline void table_request(const struct kw_unwinder *unwinder)
{
	const struct kw_mapping *mapping = &unwinder->mapping;
	__u64 hash = kw_file_hash(&mapping->file), now = bpf_ktime_get_ns();
	struct kw_last_request *asked = last_requests_at(hash % KW_UNWIND_FILES);
	struct kw_table_request request = { mapping->file, mapping->start, unwinder->pid };

	if (asked && (asked->hash != hash || now - asked->when >= KW_REQUEST_INTERVAL_NS) &&
	    !bpf_ringbuf_output(&unwind_requests, &request, sizeof(request), 0))
		*asked = (struct kw_last_request){ hash, now };
}

static __always_inline union kw_unwind_word *word_at(void *table, __u32 index)
{
	return bpf_map_lookup_elem(table, &index);
}

/* A binary search; the first row is at offset 0. Returns whether the file has a table. */
__noinline int rule_find(const struct kw_mapping *mapping, __u64 address, struct kw_rule *rule)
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
		*rule = word->rule;
	return word != NULL;
}

/* The kernel saved the interrupted registers in the signal frame, at these offsets. */
static __always_inline void leave_signal(struct kw_unwinder *unwinder)
{
	__u64 frame = unwinder->sp;

	unwinder->fp = (struct kw_register){ frame + (is_arm64() ? 544 : 120), true };
	unwinder->bx = (struct kw_register){ frame + 128, true };
	unwinder->link = user_word(frame + (is_arm64() ? 552 : 104));
	unwinder->sp = user_word(frame + (is_arm64() ? 560 : 160));
	unwinder->pc = user_word(frame + (is_arm64() ? 568 : 168));
	unwinder->interrupted = true;
	unwinder->by_pointer = false;
}

static __always_inline void follow_pointer(struct kw_unwinder *unwinder)
{
	__u64 fp = value_of(&unwinder->fp);

	if (fp < unwinder->sp || fp % KW_WORD)
		unwinder->end = KW_END_UNSURE;
	unwinder->pc = user_word(fp + KW_WORD) & KW_ADDRESS_MASK;
	unwinder->sp = fp + 2 * KW_WORD;
	unwinder->fp = (struct kw_register){ fp, true };
	unwinder->bx = (struct kw_register){ 0 };
	unwinder->by_pointer = true;
	unwinder->interrupted = false;
}

static __always_inline __u64 cfa_of(const struct kw_unwinder *unwinder, const struct kw_rule *rule)
{
	__s64 offset = rule->cfa >> KW_RULE_OFFSET_SHIFT;

	switch (rule->cfa & KW_RULE_KIND_MASK) {
	case KW_RULE_FP:
		return value_of(&unwinder->fp) + offset;
	case KW_RULE_BX:
		return value_of(&unwinder->bx) + offset;
	case KW_RULE_AT_FP:
		return user_word(value_of(&unwinder->fp) + offset);
	case KW_RULE_AT_SP:
		return user_word(unwinder->sp + offset) + KW_WORD;
	case KW_RULE_PLT:
		return unwinder->sp + ((__s64)(unwinder->pc % 16) >= offset ? 2 : 1) * KW_WORD;
	default:
		/* On arm64 fp points at its own save area, which can be anywhere in the frame. */
		if (is_arm64() && unwinder->by_pointer)
			return value_of(&unwinder->fp) + (__u64)rule->fp_at * KW_WORD;
		return unwinder->sp + offset;
	}
}

static __always_inline void follow_rule(struct kw_unwinder *unwinder, const struct kw_rule *rule)
{
	bool in_link = rule->cfa & KW_RULE_IN_LINK;
	__u64 cfa = cfa_of(unwinder, rule);

	if (cfa < unwinder->sp + !in_link || (in_link && !unwinder->interrupted))
		unwinder->end = KW_END_BAD_STACK;
	unwinder->pc =
		in_link ? unwinder->link
			: user_word(cfa - (is_arm64() ? (__u64)rule->other_at : 1) * KW_WORD);
	unwinder->pc &= KW_ADDRESS_MASK;
	if ((rule->cfa & KW_RULE_KIND_MASK) == KW_RULE_AT_FP)
		unwinder->fp = (struct kw_register){ value_of(&unwinder->fp), true };
	else
		note_saved(&unwinder->fp, cfa, rule->fp_at);
	note_saved(&unwinder->bx, cfa, rule->other_at);
	unwinder->sp = cfa;
	unwinder->interrupted = unwinder->by_pointer = false;
}

/* Returns whether this was a signal frame, whose address does not follow a call. */
__noinline int frame_leave(struct kw_unwinder *unwinder, const struct kw_rule *rule)
{
	enum kw_rule_kind kind;

	if (!config.unwind || !unwinder || !rule)
		return false;
	kind = rule->cfa & KW_RULE_KIND_MASK;
	if (kind <= KW_RULE_NONE &&
	    user_word(unwinder->pc) == (is_arm64() ? KW_ARM64_SIGRETURN : KW_X86_SIGRETURN))
		kind = KW_RULE_SIGNAL;
	if (kind == KW_RULE_FRAME_POINTER)
		follow_pointer(unwinder);
	else if (kind == KW_RULE_NONE)
		unwinder->end = KW_END_NO_RULE;
	else if (kind == KW_RULE_ENTRY)
		unwinder->end = KW_END_WHOLE;
	else if (kind == KW_RULE_SIGNAL)
		leave_signal(unwinder);
	else
		follow_rule(unwinder, rule);
	return kind == KW_RULE_SIGNAL;
}

/* Returns 0, or an enum kw_unwind_end if the address is not code or has no table yet. */
static __always_inline __u8 rule_search(struct kw_unwinder *unwinder, __u64 address,
					struct kw_rule *rule)
{
	if (address - unwinder->mapping.start >= unwinder->mapping.end - unwinder->mapping.start)
		mapping_find(&unwinder->mapping, unwinder->mm, address);
	/* If the leaf address is not code, the task is in an exec or is an io_uring worker. */
	if (!unwinder->mapping.executable)
		return !unwinder->begun || unwinder->by_pointer ? KW_END_UNSURE : KW_END_BAD_STACK;
	if (unwinder->mapping.anonymous || rule_find(&unwinder->mapping, address, rule))
		return 0;
	table_request(unwinder);
	return KW_END_NO_TABLE;
}

__noinline __u64 unwind_step(struct kw_unwinder *unwinder)
{
	union kw_unwind_word found;
	struct kw_cached_rule *cached;
	__u64 address, hash;
	bool is_return;

	if (!config.unwind || !unwinder)
		return 0;
	is_return = !unwinder->interrupted;
	address = unwinder->pc - is_return;
	hash = hash_step(unwinder->space, address);
	cached = rule_cache_at(hash & config.rule_cache_mask);
	if (!cached)
		return 0;
	found.bits = kw_once(cached->rule);
	if ((kw_once(cached->check) ^ found.bits) != hash) {
		found.rule = (struct kw_rule){ .cfa = KW_RULE_FRAME_POINTER };
		unwinder->end = rule_search(unwinder, address, &found.rule);
		if (unwinder->end)
			return unwinder->end == KW_END_NO_TABLE ? address + unwinder->begun : 0;
		*cached = (struct kw_cached_rule){ hash ^ found.bits, found.bits };
	}
	address += unwinder->begun;
	unwinder->begun = true;
	return address + (frame_leave(unwinder, &found.rule) & is_return);
}
