#include "symbols/unwind/dump.h"

#include "shared/unwind_step.h"
#include "util/cleanup.h"
#include "util/hash.h"

/* perf's numbers for registers. On arm64 they are DWARF's. */
#define PERF_X86_SP 7
#define PERF_X86_PC 8
#define PERF_ARM64_PC 32

struct dump_table {
	UT_hash_handle hh;
	const struct object *object;
	pthread_mutex_t lock;
	struct unwind_table table; /* empty if the object has no file */
	bool is_built;
};

struct kw_target {
	const struct stack_dump *dump;
	const struct dump_walk *walk;
	bool arm64;
	uint64_t stack_start;
	bool *ran_out; /* set by a read of memory that is not in the dump */
};

static bool has_register(const struct stack_dump *dump, unsigned int number)
{
	return dump->mask >> number & 1;
}

bool dump_is_usable(const struct stack_dump *dump)
{
	return dump->registers.left &&
	       (has_register(dump, PERF_ARM64_PC)
			? has_register(dump, KW_ARM64_SP)
			: has_register(dump, PERF_X86_PC) && has_register(dump, PERF_X86_SP));
}

static uint64_t perf_register(const struct stack_dump *dump, unsigned int number)
{
	uint64_t before = __builtin_popcountll(dump->mask & ((1ULL << number) - 1));
	struct bytes value = bytes_after(dump->registers, before * sizeof(uint64_t));

	return has_register(dump, number) ? bytes_u64(&value) : 0;
}

/* If the file hangs, this is left to the job. */
struct build {
	struct job job;
	int fd;
	struct unwind_table table;
};

static void run_build(void *argument)
{
	struct build *build = argument;

	build->table = unwind_table_build(build->fd);
}

static void build_table(struct dump_table *entry, const struct object *object)
{
	struct build *build;

	if (object->fd < 0)
		return;
	build = mem_new(struct build, .fd = object->fd);
	job_start(&build->job, run_build, build, JOB_NORMAL);
	if (!job_wait(&build->job, UINT64_MAX))
		return;
	entry->table = build->table;
	free(build);
}

static const struct unwind_table *table_of(struct dump_tables *tables, struct object *object)
{
	struct dump_table *entry;

	pthread_mutex_lock(&tables->lock);
	entry = hash_get(tables->tables, object, &object, sizeof(struct object *));
	pthread_mutex_unlock(&tables->lock);
	guard(&entry->lock);
	if (!entry->is_built) {
		tables->open(object, tables->context);
		build_table(entry, object);
		entry->is_built = true;
	}
	return entry->table.words ? &entry->table : NULL;
}

static __always_inline bool target_is_arm64(const struct kw_target *target)
{
	return target->arm64;
}

static __always_inline __u64 target_word(const struct kw_target *target, __u64 address)
{
	struct bytes rest = bytes_after(target->dump->stack, address - target->stack_start);
	uint64_t word = bytes_u64(&rest);

	*target->ran_out |= rest.overrun;
	return word;
}

/* A JIT's code is not in any file. */
static __always_inline __u64 target_code(const struct kw_target *target, __u64 address)
{
	const struct mapping *mapping = space_find(target->walk->space, address);
	uint64_t word;

	if (!mapping || !mapping->object || !table_of(target->walk->tables, mapping->object) ||
	    pread(mapping->object->fd, &word, sizeof(word),
		  (off_t)(address - mapping->start + mapping->offset)) != sizeof(word))
		return 0;
	return word;
}

static __always_inline __u64 target_register(const struct kw_target *target, __u32 number)
{
	static const uint8_t x86[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23 };

	return perf_register(target->dump, target->arm64 ? number : x86[number % sizeof(x86)]);
}

static struct kw_frame first_frame(const struct kw_target *target)
{
	bool arm64 = target->arm64;

	return (struct kw_frame){
		.pc = perf_register(target->dump, arm64 ? PERF_ARM64_PC : PERF_X86_PC),
		.sp = target_register(target, arm64 ? KW_ARM64_SP : KW_X86_SP),
		.link = target_register(target, arm64 ? KW_ARM64_LR : KW_X86_DI),
		.fp.value = target_register(target, arm64 ? KW_ARM64_FP : KW_X86_FP),
		.interrupted = true,
	};
}

/* Returns false if the mapping's file is not to be had. */
static bool find_rule(const struct kw_target *target, const struct kw_frame *frame,
		      const struct mapping *mapping, struct kw_rule *rule)
{
	uint64_t offset = frame_rule_address(frame) - mapping->start + mapping->offset;
	uint64_t key = 2 * offset + frame->interrupted;
	struct cached_rule *cached =
		&target->walk->cache
			 ->at[hash_mix(key ^ (uintptr_t)mapping->object) >> (64 - DUMP_CACHE_BITS)];
	const struct unwind_table *table;

	*rule = (struct kw_rule){ .kind = KW_RULE_FRAME_POINTER };
	if (!mapping->object)
		return true;
	if (cached->object != mapping->object || cached->key != key) {
		table = table_of(target->walk->tables, mapping->object);
		if (!table)
			return false;
		*cached = (struct cached_rule){ mapping->object, key,
						rule_checked(frame, target,
							     unwind_table_find(table, offset)) };
	}
	*rule = cached->rule;
	return true;
}

/* If the frame pointer leads to JIT code, there is no call to compare with, so it is trusted. */
static struct kw_rule rule_for_leaf(const struct kw_target *target, const struct kw_frame *frame)
{
	uint64_t fp = value_of(target, &frame->fp);
	const struct mapping *caller = space_find(
		target->walk->space, target_word(target, fp + KW_WORD) & KW_ADDRESS_MASK);
	struct kw_rule rule = caller && !caller->object
				      ? (struct kw_rule){ .kind = KW_RULE_FRAME_POINTER }
				      : rule_without_table(frame, target, fp);

	*target->ran_out = false;
	return rule;
}

static void leave(const struct kw_target *target, struct kw_frame *frame, struct kw_rule rule)
{
	if (rule.kind == KW_RULE_FRAME_POINTER && frame->interrupted)
		rule = rule_for_leaf(target, frame);
	if (rule.kind == KW_RULE_UNCALLED)
		frame->end = frame->by_pointer ? KW_END_UNSURE : KW_END_WHOLE;
	else if (rule_is_common(rule))
		leave_common(frame, target, rule);
	else
		leave_unusual(frame, target, rule, register_for(frame, target, rule));
	if (*target->ran_out && frame->end != KW_END_UNSURE)
		frame->end = KW_END_DEPTH;
}

/* A dump does not say whose stack it is of, so any stack that starts as a fiber does is whole. */
enum kw_unwind_end dump_unwind(struct dump_walk *walk, const struct stack_dump *dump)
{
	struct kw_target target = { dump, walk, has_register(dump, PERF_ARM64_PC),
				    .ran_out = &(bool){ false } };
	struct kw_frame frame = first_frame(&target);
	const struct mapping *mapping = NULL;

	target.stack_start = frame.sp;
	for (walk->count = 0; !frame.end && walk->count < walk->max; frame.begun = true) {
		uint64_t address = frame_rule_address(&frame);
		struct kw_rule rule;
		bool has_rule;

		if (!mapping || address < mapping->start || address >= mapping->end)
			mapping = space_find(walk->space, address);
		if (!mapping)
			return !frame.pc && frame.begun && !frame.by_pointer
				       ? KW_END_WHOLE
				       : frame_dead_end(&frame);
		has_rule = find_rule(&target, &frame, mapping, &rule);
		walk->addresses[walk->count++] = frame_address(&frame, rule);
		if (!has_rule)
			return KW_END_NO_TABLE;
		leave(&target, &frame, rule);
	}
	return frame.end ?: KW_END_DEPTH;
}

static void table_free(struct dump_table *entry)
{
	free(entry->table.words);
	free(entry);
}

void dump_tables_release(struct dump_tables *tables)
{
	hash_free(tables->tables, table_free);
}
