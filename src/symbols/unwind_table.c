#include "symbols/unwind_table.h"

#include "symbols/cfi.h"
#include "symbols/elf_file.h"
#include "util/hash.h"
#include "util/text.h"

/* A smaller gap between rules is padding or a stub, where the frame pointer is the caller's. */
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
	bool arm64;
	bool is_vdso;
	struct cfi_ranges ranges;
	struct cfi_ranges guesses; /* for code that .eh_frame does not cover */
	union kw_unwind_word *words;
	size_t count;
	struct known_rule *rules;
};

/* The rule at a function's first instruction, before it has touched the stack. */
static struct kw_rule call_rule(const struct builder *builder)
{
	return builder->arm64 ? cfi_rule(KW_RULE_SP | KW_RULE_IN_LINK, 0)
			      : cfi_rule(KW_RULE_SP, sizeof(uint64_t));
}

/* Some linkers write no rules for the PLT. A lazy PLT starts with the call of the resolver. */
static void guess_plt(struct builder *builder, const struct elf_section *plt)
{
	uint64_t start = plt->header.sh_addr, end = start + plt->header.sh_size;
	bool is_lazy = strcmp(plt->name, ".plt") == 0;

	if (is_lazy)
		start += (builder->arm64 ? 2 : 1) * PLT_ENTRY_BYTES;
	cfi_add(&builder->guesses, start, end,
		is_lazy && !builder->arm64 ? cfi_rule(KW_RULE_PLT, PLT_PUSH_ENDS)
					   : call_rule(builder));
}

/*
 * arm64's vDSO has no rules, and its clock functions have no frames, so a frame pointer walk would
 * skip their caller. They end at the last ret before code that moves the stack or calls sigreturn.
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
	cfi_add(&builder->ranges, start, start + end, call_rule(builder));
}

/* _init and _fini have no rules either, and their first instruction often takes a page fault. */
static void guess_section(struct builder *builder, const struct elf_section *section)
{
	uint64_t start = section->header.sh_addr;

	if (text_starts_with(section->name, ".plt"))
		guess_plt(builder, section);
	else if (strcmp(section->name, ".init") == 0 || strcmp(section->name, ".fini") == 0)
		cfi_add(&builder->guesses, start, start + 1, call_rule(builder));
	else if (builder->is_vdso && builder->arm64 && strcmp(section->name, ".text") == 0)
		guess_leaves(builder, section->scn, start);
}

/* Adjacent ranges. Most ranges follow on from the one before, so sorting chunks is much faster. */
struct chunk {
	uint64_t start;
	size_t first;
	size_t count;
};

DEFINE_ORDER(earliest_first, struct chunk, start)

static void sort_ranges(struct cfi_ranges *ranges)
{
	autofree struct cfi_range *unsorted = ranges->at;
	autofree struct chunk *chunks = NULL;
	size_t count = 0, done = 0;

	for (size_t i = 0; i < ranges->count; i++) {
		if (!count || unsorted[i].start != unsorted[i - 1].end)
			*array_push(chunks, count) = (struct chunk){ unsorted[i].start, i, 0 };
		chunks[count - 1].count++;
	}
	mem_sort(chunks, count, sizeof(*chunks), earliest_first);
	ranges->at = mem_alloc(ranges->count, sizeof(*ranges->at));
	for (size_t i = 0; i < count; done += chunks[i++].count)
		memcpy(ranges->at + done, unsorted + chunks[i].first,
		       chunks[i].count * sizeof(*unsorted));
}

/* A guess applies only if it starts in a gap between rules, and it ends where the gap does. */
static void add_guesses(struct builder *builder)
{
	struct cfi_ranges *ranges = &builder->ranges;
	size_t count = ranges->count, next = 0;

	sort_ranges(ranges);
	sort_ranges(&builder->guesses);
	array_for_each(guess, builder->guesses.at, builder->guesses.count) {
		while (next < count && ranges->at[next].end <= guess->start)
			next++;
		cfi_add(ranges, guess->start,
			next < count ? MIN(guess->end, ranges->at[next].start) : guess->end,
			guess->rule);
	}
	sort_ranges(ranges);
}

static uint32_t rule_index(struct builder *builder, struct kw_rule rule)
{
	size_t count = HASH_COUNT(builder->rules);
	struct known_rule *known = hash_get(builder->rules, rule, &rule, sizeof(rule));

	if (HASH_COUNT(builder->rules) > count)
		known->number = count;
	return known->number;
}

/* A row replaces an earlier row at the same offset. */
static void add_row(struct builder *builder, uint64_t offset, struct kw_rule rule)
{
	union kw_unwind_word *last = &builder->words[builder->count - 1];
	uint32_t number = rule_index(builder, rule);

	if (builder->count > 1 && offset == last->row.offset)
		last->row.rule = number;
	else if (builder->count == 1 ||
		 (offset > last->row.offset && number != last->row.rule && offset <= UINT32_MAX &&
		  builder->count < KW_UNWIND_MAX_ROWS))
		array_push(builder->words, builder->count)->row =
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

static void add_elf(struct builder *builder, const GElf_Ehdr *header)
{
	uint64_t entry = header->e_entry;
	struct elf_section section;
	GElf_Phdr segment;
	size_t next = 0;

	builder->arm64 = header->e_machine == EM_AARCH64;
	if (elf_find_section(builder->elf, ".eh_frame", &section) &&
	    section.header.sh_size <= MAX_SECTION_BYTES)
		cfi_read(&builder->ranges, elf_rawdata(section.scn, NULL), section.header.sh_addr,
			 builder->arm64);
	for (section.scn = NULL; elf_next_section(builder->elf, &section);)
		guess_section(builder, &section);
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
	hash_for_each(known, builder->rules)
		array_push(builder->words, builder->count)->rule = known->rule;
}

struct unwind_table unwind_table_build(int fd, bool is_vdso)
{
	struct builder builder = { .elf = elf_file_begin(fd), .is_vdso = is_vdso };
	GElf_Ehdr header;

	*array_push(builder.words, builder.count) = (union kw_unwind_word){ 0 };
	add_row(&builder, 0, cfi_rule(KW_RULE_FRAME_POINTER, 0));
	if (gelf_getehdr(builder.elf, &header) && gelf_getclass(builder.elf) == ELFCLASS64)
		add_elf(&builder, &header);
	elf_end(builder.elf);
	append_rules(&builder);
	hash_free(builder.rules, free);
	free(builder.ranges.at);
	free(builder.guesses.at);
	return (struct unwind_table){ builder.words, builder.count };
}
