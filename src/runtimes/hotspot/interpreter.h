/* Leaves a frame of HotSpot's interpreter, which keeps a frame pointer. */
#pragma once

#include "runtimes/hotspot/code_cache.h"

/* Words below the frame pointer. The bytecode pointer is a word further down on arm64. */
#define HOTSPOT_SENDER_SP_SLOT 1
#define HOTSPOT_METHOD_SLOT 3
#define HOTSPOT_BYTECODE_SLOT 8
#define HOTSPOT_SLOTS 9

/* The interpreter's registers. In an entry on x86, that for bytecode has the sender's sp. */
#define HOTSPOT_X86_RETURN 0
#define HOTSPOT_X86_METHOD 3
#define HOTSPOT_X86_BYTECODE 13
#define HOTSPOT_ARM64_METHOD 12
#define HOTSPOT_ARM64_BYTECODE 22
#define HOTSPOT_ARM64_SENDER_SP(layout) ((layout)->major < 21 ? 13 : 19)

/* Enough for the counter in a lambda's class name, which an address follows. */
#define HOTSPOT_NAME_END_WORDS 4

/* A method has at most 65,535 locals. */
#define HOTSPOT_MAX_LOCALS_BYTES (1 << 19)

static __always_inline void hotspot_return_to(struct kw_frame *frame, __u64 pc, __u64 sp)
{
	frame->pc = pc & KW_ADDRESS_MASK;
	frame->sp = sp;
	frame->interrupted = frame->by_pointer = false;
	note_saves(frame, 0, KW_ALL_OTHERS);
}

/*
 * A symbol's random hash has only 16 bits, so among a few hundred classes two have the same.
 * The names of generated classes differ near their ends, so this adds the last bytes to `hash`.
 */
static __always_inline __u64 hotspot_hash_name_end(const struct kw_target *target,
						   const struct hotspot_layout *layout, __u64 hash,
						   __u64 symbol)
{
	__s64 end =
		layout->symbol_text + (__u16)target_word(target, symbol + layout->symbol_length);

	for (int i = 0; i < HOTSPOT_NAME_END_WORDS; i++) {
		end -= KW_WORD;
		if (end < HOTSPOT_SYMBOL_IDENTITY)
			end = HOTSPOT_SYMBOL_IDENTITY;
		hash = hash_step(hash, target_word(target, symbol + end));
	}
	return hash;
}

/*
 * A class that replaces an unloaded one may get all its addresses, so the id has the identities of
 * two symbols. `in_register` is the more recent bytecode pointer, if it is one.
 */
static __always_inline bool hotspot_method_site(struct kw_runtime_walk *walk,
						const struct kw_target *target,
						const struct hotspot_layout *layout, __u64 saved,
						__u64 in_register)
{
	struct kw_site *site = &walk->site;
	__u64 constant = target_word(target, site->subject + layout->method_const);
	__u64 code = constant + layout->const_bytes, pool, code_bytes, name, holder, hash;

	if (!buffer_fill(walk, target, constant, layout->const_bytes))
		return false;
	pool = buffer_word(walk, layout->const_pool);
	code_bytes = buffer_u16(walk, layout->const_code_bytes);
	name = target_word(target, pool + layout->pool_bytes +
					   buffer_u16(walk, layout->const_name) * KW_WORD);
	holder = target_word(target,
			     target_word(target, pool + layout->pool_holder) + layout->class_name);
	site->position = in_register - code < code_bytes ? in_register - code
			 : saved - code < code_bytes	 ? saved - code
							 : 0;
	if (!lines_are_wanted())
		site->position = KW_NO_POSITION;
	site->guards[0] = site->subject + layout->method_const;
	site->guards[1] = name + HOTSPOT_SYMBOL_IDENTITY;
	site->guards[2] = holder + HOTSPOT_SYMBOL_IDENTITY;
	hash = hash_step(walk->process, site->subject ^ site->position << 32);
	hash = hash_step(hash, name ^ target_word(target, site->guards[1]));
	hash = hash_step(hash, holder ^ target_word(target, site->guards[2]));
	site->id = site_id(hotspot_hash_name_end(target, layout, hash, holder));
	return name && holder;
}

/*
 * Only a garbage collection that starts after a method last ran can unload it. So until the next
 * one, a method that is on a stack keeps its id.
 */
static __always_inline bool hotspot_interpreted_site(struct kw_runtime_walk *walk,
						     const struct kw_target *target,
						     const struct hotspot_layout *layout,
						     __u64 saved, __u64 in_register)
{
	const struct hotspot_state *state = (const void *)walk->state;
	__u64 key = hash_step(hash_step(walk->process, walk->site.subject), state->collections);

	if (lines_are_wanted())
		key = hash_step(hash_step(key, saved), in_register);
	walk->site.id = cache_get(key);
	if (walk->site.id && site_was_sent(walk))
		return true;
	if (!hotspot_method_site(walk, target, layout, saved, in_register))
		return false;
	cache_put(key, walk->site.id);
	return true;
}

/*
 * While a method's entry makes room for the locals, the frame pointer is still the caller's, and
 * the rest is in registers. Returns false if the interrupted code is no entry.
 */
static __always_inline bool hotspot_leave_entry(struct kw_runtime_walk *walk,
						struct kw_frame *frame,
						const struct kw_target *target,
						const struct hotspot_layout *layout)
{
	const struct hotspot_state *state = (const void *)walk->state;
	bool arm64 = target_is_arm64(target);
	__u64 sender_sp = interrupted_register(
		frame, target, arm64 ? HOTSPOT_ARM64_SENDER_SP(layout) : HOTSPOT_X86_BYTECODE);
	__u64 fp = value_of(target, &frame->fp);
	__u64 pc = arm64 ? frame->link & KW_ADDRESS_MASK : target_word(target, frame->sp);

	if (sender_sp - frame->sp >= HOTSPOT_MAX_LOCALS_BYTES)
		return false;
	if (!arm64 && !hotspot_heap_of(state, pc))
		pc = interrupted_register(frame, target, HOTSPOT_X86_RETURN);
	/* On arm64 those registers keep their values, so only a compiled caller shows an entry. */
	if (!hotspot_heap_of(state, pc) ||
	    (arm64 && (pc - state->interpreter < state->interpreter_bytes ||
		       (target_word(target, fp + KW_WORD) & KW_ADDRESS_MASK) == pc)))
		return false;
	/* The entry's last steps have saved the frame pointer already. */
	if (!arm64 && fp >= frame->sp && fp < sender_sp)
		frame->fp = (struct kw_register){ fp, true };
	hotspot_return_to(frame, pc, sender_sp);
	return true;
}

static __always_inline bool hotspot_leave_interpreter(struct kw_runtime_walk *walk,
						      struct kw_frame *frame,
						      const struct kw_target *target,
						      const struct hotspot_layout *layout)
{
	bool arm64 = target_is_arm64(target), interrupted = frame->interrupted;
	__u64 fp = value_of(target, &frame->fp), sp = frame->sp, bytecode = 0, saved = 0;
	const __u64 *slots = walk->buffer + HOTSPOT_SLOTS;

	if (interrupted) {
		walk->site.subject = interrupted_register(
			frame, target, arm64 ? HOTSPOT_ARM64_METHOD : HOTSPOT_X86_METHOD);
		bytecode = interrupted_register(
			frame, target, arm64 ? HOTSPOT_ARM64_BYTECODE : HOTSPOT_X86_BYTECODE);
	}
	if (!interrupted || !hotspot_leave_entry(walk, frame, target, layout)) {
		if (fp < sp || !buffer_fill(walk, target, fp - HOTSPOT_SLOTS * KW_WORD,
					    (HOTSPOT_SLOTS + 2) * KW_WORD))
			return false;
		if (!interrupted || fp - sp >= HOTSPOT_METHOD_SLOT * KW_WORD)
			walk->site.subject = slots[-HOTSPOT_METHOD_SLOT];
		saved = arm64 ? slots[-HOTSPOT_BYTECODE_SLOT - 1] : slots[-HOTSPOT_BYTECODE_SLOT];
		frame->fp = (struct kw_register){ slots[0], false };
		hotspot_return_to(frame, slots[1], slots[-HOTSPOT_SENDER_SP_SLOT]);
	}
	return hotspot_interpreted_site(walk, target, layout, saved, bytecode);
}
