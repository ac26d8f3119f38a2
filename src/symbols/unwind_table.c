#include "symbols/unwind_table.h"

#include "symbols/cfi.h"
#include "symbols/elf_file.h"
#include "util/hash.h"
#include "util/text.h"

/* A smaller gap between rules is padding or a stub, whose frame pointer is its caller's. */
#define MIN_GAP_FOR_POINTERS 256

#define PLT_ENTRY_BYTES 16
#define PLT_PUSH_ENDS 11
#define ENTRY_CODE_BYTES 128
#define MAX_SECTION_BYTES (256 << 20)

#define ARM64_RET 0xd65f03c0
#define ARM64_SUB_SP 0xd10003ff
#define ARM64_SUB_SP_MASK 0xff0003ff
#define ARM64_PUSH 0xa98003e0
#define ARM64_PUSH_MASK 0xffc003e0
#define ARM64_SIGRETURN_NUMBER 0xd2801168

struct known_rule {
	UT_hash_handle hh;
	struct kw_rule rule;
	uint32_t number;
};

struct builder {
	Elf *elf;
	GElf_Ehdr header;
	bool is_vdso;
	struct cfi_ranges ranges;
	struct cfi_ranges guesses; /* for code that has no rule of its own */
	union kw_unwind_word *words;
	size_t count;
	size_t capacity;
	struct known_rule *rules;
};

/* Some linkers write no rules for their own code. */
static void guess_plt(struct builder *builder, const GElf_Shdr *section, const char *name)
{
	uint64_t start = section->sh_addr, end = start + section->sh_size;
	bool is_lazy = strcmp(name, ".plt") == 0;

	if (builder->header.e_machine == EM_AARCH64)
		cfi_add(&builder->guesses, start + (is_lazy ? 2 * PLT_ENTRY_BYTES : 0), end,
			cfi_rule(KW_RULE_SP | KW_RULE_IN_LINK, 0));
	else if (is_lazy)
		cfi_add(&builder->guesses, start + PLT_ENTRY_BYTES, end,
			cfi_rule(KW_RULE_PLT, PLT_PUSH_ENDS));
	else
		cfi_add(&builder->guesses, start, end, cfi_rule(KW_RULE_SP, sizeof(uint64_t)));
}

/* Nor has the C library's _init or _fini, whose first instruction often takes a page fault. */
static void guess_call(struct builder *builder, uint64_t start)
{
	cfi_add(&builder->guesses, start, start + 1,
		builder->header.e_machine == EM_AARCH64 ? cfi_rule(KW_RULE_SP | KW_RULE_IN_LINK, 0)
							: cfi_rule(KW_RULE_SP, sizeof(uint64_t)));
}

/*
 * arm64's vDSO has no rules, and its clocks have no frames. A walk by frame pointer would pass over
 * their caller. They end before the first instruction that moves the stack or leaves a signal.
 */
static void guess_leaves(struct builder *builder, Elf_Scn *section, uint64_t start)
{
	const Elf_Data *code = elf_rawdata(section, NULL);
	size_t end = 0;
	uint32_t word;

	for (size_t at = 0; code && code->d_buf && at + sizeof(word) <= code->d_size;
	     at += sizeof(word)) {
		memcpy(&word, (const char *)code->d_buf + at, sizeof(word));
		if ((word & ARM64_SUB_SP_MASK) == ARM64_SUB_SP ||
		    (word & ARM64_PUSH_MASK) == ARM64_PUSH || word == ARM64_SIGRETURN_NUMBER)
			break;
		end = word == ARM64_RET ? at + sizeof(word) : end;
	}
	cfi_add(&builder->ranges, start, start + end, cfi_rule(KW_RULE_SP | KW_RULE_IN_LINK, 0));
}

static void read_sections(struct builder *builder)
{
	bool has_frames = false;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(builder->elf, &names))
		return;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(builder->elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(builder->elf, names, header.sh_name) ?: "";
		Elf_Data *data = !has_frames && strcmp(name, ".eh_frame") == 0 &&
						 header.sh_size <= MAX_SECTION_BYTES
					 ? elf_rawdata(section, NULL)
					 : NULL;

		has_frames |= data != NULL;
		if (data && data->d_buf)
			cfi_read(&builder->ranges, data, header.sh_addr,
				 builder->header.e_machine == EM_AARCH64);
		else if (text_starts_with(name, ".plt"))
			guess_plt(builder, &header, name);
		else if (strcmp(name, ".init") == 0 || strcmp(name, ".fini") == 0)
			guess_call(builder, header.sh_addr);
		else if (builder->is_vdso && builder->header.e_machine == EM_AARCH64 &&
			 strcmp(name, ".text") == 0)
			guess_leaves(builder, section, header.sh_addr);
	}
}

/* The ranges of a function are in order already, and so are most neighbours. */
struct aggregate {
	uint64_t start;
	size_t first;
	size_t count;
};

static int earliest_first(const void *left, const void *right)
{
	return COMPARE(((const struct aggregate *)left)->start,
		       ((const struct aggregate *)right)->start);
}

static void sort_ranges(struct cfi_ranges *ranges)
{
	autofree struct cfi_range *unsorted = ranges->at;
	autofree struct aggregate *aggregates = NULL;
	size_t count = 0, capacity = 0, done = 0;

	for (size_t i = 0; i < ranges->count; i++) {
		if (!count || unsorted[i].start != unsorted[i - 1].end)
			*array_push(aggregates, count, capacity) =
				(struct aggregate){ unsorted[i].start, i, 0 };
		aggregates[count - 1].count++;
	}
	mem_sort(aggregates, count, sizeof(*aggregates), earliest_first);
	ranges->capacity = ranges->count;
	ranges->at = mem_alloc(ranges->count, sizeof(*ranges->at));
	for (size_t i = 0; i < count; done += aggregates[i++].count)
		memcpy(ranges->at + done, unsorted + aggregates[i].first,
		       aggregates[i].count * sizeof(*unsorted));
}

/* Each reaches up to the next rule, and counts only if it begins where there is none. */
static void add_guesses(struct builder *builder)
{
	struct cfi_ranges *ranges = &builder->ranges;
	size_t count = ranges->count, next = 0;

	sort_ranges(ranges);
	sort_ranges(&builder->guesses);
	for (size_t i = 0; i < builder->guesses.count; i++) {
		const struct cfi_range *guess = &builder->guesses.at[i];

		while (next < count && ranges->at[next].end <= guess->start)
			next++;
		cfi_add(ranges, guess->start,
			next < count ? MIN(guess->end, ranges->at[next].start) : guess->end,
			guess->rule);
	}
	sort_ranges(ranges);
}

static uint32_t number_of(struct builder *builder, struct kw_rule rule)
{
	struct known_rule *known;

	HASH_FIND(hh, builder->rules, &rule, sizeof(rule), known);
	if (!known) {
		known = mem_alloc(1, sizeof(*known));
		*known = (struct known_rule){ .rule = rule, .number = HASH_COUNT(builder->rules) };
		HASH_ADD(hh, builder->rules, rule, sizeof(rule), known);
	}
	return known->number;
}

/* It takes the place of a row at the same offset. */
static void add_row(struct builder *builder, uint64_t offset, struct kw_rule rule)
{
	union kw_unwind_word *last = &builder->words[builder->count - 1];
	uint32_t number = number_of(builder, rule);

	if (builder->count > 1 && offset == last->row.offset)
		last->row.rule = number;
	else if (builder->count == 1 ||
		 (offset > last->row.offset && number != last->row.rule && offset <= UINT32_MAX &&
		  builder->count < KW_UNWIND_MAX_ROWS))
		array_push(builder->words, builder->count, builder->capacity)->row =
			(typeof(last->row)){ offset, number };
}

static void add_segment(struct builder *builder, const GElf_Phdr *segment, size_t *next)
{
	const struct cfi_range *ranges = builder->ranges.at;
	uint64_t shift = segment->p_offset - segment->p_vaddr;
	uint64_t reached = segment->p_vaddr, end = reached + segment->p_filesz;

	for (; reached < end; ++*next) {
		bool has_range = *next < builder->ranges.count && ranges[*next].start < end;
		uint64_t start = has_range ? ranges[*next].start : end;

		if (start < reached)
			continue;
		if (start > reached)
			add_row(builder, reached + shift,
				cfi_rule(start - reached < MIN_GAP_FOR_POINTERS
						 ? KW_RULE_NONE
						 : KW_RULE_FRAME_POINTER,
					 0));
		if (!has_range)
			break;
		add_row(builder, start + shift, ranges[*next].rule);
		reached = ranges[*next].end;
	}
}

static void add_elf(struct builder *builder)
{
	uint64_t entry = builder->header.e_entry;
	GElf_Phdr segment;
	size_t next = 0;

	read_sections(builder);
	if (entry)
		cfi_add(&builder->guesses, entry, entry + ENTRY_CODE_BYTES,
			cfi_rule(KW_RULE_ENTRY, 0));
	if (!builder->ranges.count)
		return;
	add_guesses(builder);
	for (int i = 0; gelf_getphdr(builder->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			add_segment(builder, &segment, &next);
	}
}

static void append_rules(struct builder *builder)
{
	size_t first = builder->count;

	builder->words->head.rows = first - 1;
	for (size_t i = 1; i < first; i++)
		builder->words[i].row.rule += first;
	for (const struct known_rule *known = builder->rules; known; known = known->hh.next)
		array_push(builder->words, builder->count, builder->capacity)->rule = known->rule;
}

struct unwind_table unwind_table_build(int fd, bool is_vdso)
{
	struct builder builder = { .is_vdso = is_vdso };

	*array_push(builder.words, builder.count, builder.capacity) = (union kw_unwind_word){ 0 };
	add_row(&builder, 0, cfi_rule(KW_RULE_FRAME_POINTER, 0));
	builder.elf = elf_file_begin(fd);
	if (builder.elf && gelf_getehdr(builder.elf, &builder.header) &&
	    gelf_getclass(builder.elf) == ELFCLASS64)
		add_elf(&builder);
	elf_end(builder.elf);
	append_rules(&builder);
	hash_free(builder.rules, free);
	free(builder.ranges.at);
	free(builder.guesses.at);
	return (struct unwind_table){ builder.words, builder.count };
}
