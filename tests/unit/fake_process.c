#include "fake_process.h"

#include "runtime_walks.h"
#include "util/mem.h"

#define NATIVE_FRAME_BYTES 64
#define NATIVE_FRAMES 16

struct kw_target {
	struct memory memory; /* first, so that read_fake() finds the rest */
	struct fake_head head;
	struct bytes bytes;
};

static bool wants_lines;

static size_t read_fake(const struct memory *memory, void *to, size_t size, uint64_t address)
{
	struct bytes rest = bytes_after(((const struct kw_target *)memory)->bytes, address);

	size = MIN(size, rest.left);
	bytes_copy(&rest, to, size);
	return size;
}

static __always_inline bool target_read(const struct kw_target *target, void *to, __u64 size,
					__u64 address)
{
	bool is_whole = read_fake(&target->memory, to, size, address) == size;

	if (!is_whole)
		memset(to, 0, size);
	return is_whole;
}

static __always_inline bool target_is_arm64(const struct kw_target *target)
{
	return target->head.flags & FAKE_ARM64;
}

static __always_inline __u64 target_word(const struct kw_target *target, __u64 address)
{
	return bytes_field(target->bytes, address, sizeof(uint64_t));
}

static __always_inline __u64 target_code(const struct kw_target *target, __u64 address)
{
	return target_word(target, address);
}

static __always_inline __u64 target_register(const struct kw_target *target, __u32 number)
{
	return target->head.registers[number];
}

__u64 buffer_hash(const struct kw_runtime_walk *walk, __u64 hash, __u64 start, __u64 end)
{
	return buffer_hash_in(walk, hash, start, end);
}

static __always_inline bool lines_are_wanted(void)
{
	return wants_lines;
}

static __always_inline bool site_was_sent(struct kw_runtime_walk *walk)
{
	return false;
}

static __always_inline __u64 cache_get(__u64 key)
{
	return 0;
}

static __always_inline void cache_put(__u64 key, __u64 value)
{
}

static enum kw_step take_step(struct kw_target *target, struct kw_runtime_walk *walk)
{
	const void *layout = target->head.layout;
	struct kw_frame *frame = &target->head.frame;

#define X(name)                                                                                    \
	if (target->head.kind == KW_RUNTIME_##name) {                                              \
		name##_home(frame, target);                                                        \
		name##_lock_holder(target, layout, frame->sp);                                     \
		return name##_step(walk, frame, target, layout);                                   \
	}
	RUNTIME_LIST(X)
#undef X
	return KW_STEP_NATIVE;
}

static void name_site(struct kw_target *target, const struct kw_site *site,
		      struct source_frames *all)
{
	autofree struct kw_name_request *request =
		mem_alloc(1, sizeof(*request) + KW_ALL_BLOCK_BYTES);
	struct source_frames frames = { 0 };

	request->site = *site;
	for (int i = 0; i < KW_GUARDS; i++)
		request->values[i] = target_word(target, site->guards[i]);
	for (int i = 0; i < KW_BLOCKS; i++) {
		if (!site->sizes[0] || !target_read(target, request->bytes + KW_BLOCK_AT(i),
						    site->sizes[i], site->blocks[i]))
			request->site.sizes[i] = 0;
	}
	target->memory.failed = false;
	if (runtimes[target->head.kind]->name(target->head.layout, request, &target->memory,
					      &frames)) {
		array_for_each(frame, frames.at, frames.count)
			source_frames_add(all, *frame);
		frames.count = 0;
	}
	source_frames_release(&frames);
}

struct source_frames fake_process_walk(const void *bytes, size_t size)
{
	struct kw_target target = { .memory.read = read_fake, .bytes = bytes_of(bytes, size) };
	struct kw_frame *frame = &target.head.frame;
	struct kw_runtime_walk walk = { 0 };
	struct source_frames frames = { 0 };
	int native_frames = 0;

	bytes_copy(&target.bytes, &target.head, sizeof(target.head));
	target.head.kind %= KW_RUNTIME_KINDS;
	*frame = (struct kw_frame){ frame->pc, frame->sp, frame->link, .fp.value = frame->fp.value,
				    .interrupted = true };
	wants_lines = target.head.flags & FAKE_LINES;
	walk.thread_pointer = target.head.thread_pointer;
	for (int i = 0; i < FAKE_MAX_STEPS; i++) {
		enum kw_step step = take_step(&target, &walk);

		if (step == KW_STEP_SITE)
			name_site(&target, &walk.site, &frames);
		if (step == KW_STEP_NATIVE && frame->end)
			break;
		if (step == KW_STEP_NATIVE) {
			frame->sp += NATIVE_FRAME_BYTES;
			frame->end = ++native_frames == NATIVE_FRAMES ? KW_END_WHOLE : 0;
		}
	}
	return frames;
}
