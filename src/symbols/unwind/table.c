#include "symbols/unwind/table.h"

#include "symbols/unwind/cfi.h"
#include "symbols/unwind/go_rules.h"
#include "symbols/unwind/infer.h"
#include "util/hash.h"

/* Code without rules beyond this much is unwound by frame pointer. */
#define MAX_INFERRED_BYTES (16 << 20)

/* A shorter gap is nearly always padding, and to look at each would read all of a large file. */
#define MIN_GAP_BYTES 16
#define LARGE_FILE_BYTES (4 << 20)

/* The code that no rule covers. */
struct gap_finder {
	const struct gap *code; /* the stretches that are left, in order */
	const struct gap *code_end;
	uint64_t reached;
	uint64_t min_bytes;
	struct gap *gaps;
	size_t count;
	uint64_t bytes;
	struct rules beyond_limit;
};

struct known_rule {
	UT_hash_handle hh;
	struct kw_rule rule;
	uint32_t number;
};

struct builder {
	struct unwind_table table;
	struct known_rule *rules;
	uint32_t reached;
};

DEFINE_ORDER(earliest_first, struct gap, start)

static void add_code(const struct image *image, struct gap **code, size_t *count, uint64_t offset,
		     uint64_t size)
{
	if (size && image_part(image, offset, size).at)
		*array_push(*code, *count) = (struct gap){ offset, offset + size };
}

/* An executable segment may hold data too, so sections are better. The caller frees the result. */
static struct gap *find_code(const struct image *image, size_t *count)
{
	struct elf_section section = { 0 };
	struct gap *code = NULL;

	while (elf_next_section(image->elf, &section)) {
		if (section.header.sh_type == SHT_PROGBITS &&
		    section.header.sh_flags & SHF_EXECINSTR)
			add_code(image, &code, count, section.header.sh_offset,
				 section.header.sh_size);
	}
	for (size_t i = 0, from_sections = *count; !from_sections && i < image->nr_segments; i++) {
		const GElf_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			add_code(image, &code, count, segment->p_offset, segment->p_filesz);
	}
	mem_sort(code, *count, sizeof(*code), earliest_first);
	return code;
}

static void add_gap(struct gap_finder *finder, uint64_t start, uint64_t end)
{
	if (start >= end || end - start < finder->min_bytes)
		return;
	if (finder->bytes + (end - start) > MAX_INFERRED_BYTES) {
		rules_add(&finder->beyond_limit, start, end,
			  (struct kw_rule){ .kind = KW_RULE_FRAME_POINTER });
		return;
	}
	finder->bytes += end - start;
	*array_push(finder->gaps, finder->count) = (struct gap){ start, end };
}

static void find_gaps_before(const struct rule_range *range, void *context)
{
	struct gap_finder *finder = context;

	for (; finder->code < finder->code_end; finder->code++) {
		add_gap(finder, MAX(finder->reached, finder->code->start),
			MIN(range->start, finder->code->end));
		if (finder->code->end > range->start)
			break;
		finder->reached = MAX(finder->reached, finder->code->end);
	}
	finder->reached = range->end;
}

static void fill_gaps(struct rules *rules, const struct image *image)
{
	size_t count = 0;
	autofree struct gap *code = find_code(image, &count);
	struct gap_finder finder = { code, code + count,
				     .min_bytes = image->file.left < LARGE_FILE_BYTES
							  ? 0
							  : MIN_GAP_BYTES };

	rules_visit(rules, find_gaps_before, &finder);
	find_gaps_before(&(struct rule_range){ .start = UINT32_MAX }, &finder);
	infer_rules(rules, image, finder.gaps, finder.count);
	array_for_each(range, finder.beyond_limit.at, finder.beyond_limit.count)
		rules_add(rules, range->start, range->end, range->rule);
	free(finder.beyond_limit.at);
	free(finder.gaps);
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
static void add_row(struct builder *builder, uint32_t offset, struct kw_rule rule)
{
	struct unwind_table *table = &builder->table;
	union kw_unwind_word *last = &table->words[table->count - 1];
	uint32_t number = rule_index(builder, rule);

	if (table->count > 1 && offset == last->row.offset)
		last->row.rule = number;
	else if (table->count == 1 ||
		 (number != last->row.rule && table->count < KW_UNWIND_MAX_ROWS))
		array_push(table->words, table->count)->row = (typeof(last->row)){ offset, number };
}

static void add_range(const struct rule_range *range, void *context)
{
	struct builder *builder = context;

	if (range->start > builder->reached)
		add_row(builder, builder->reached, (struct kw_rule){ .kind = KW_RULE_NONE });
	add_row(builder, range->start, range->rule);
	builder->reached = range->end;
}

static struct unwind_table table_from(const struct rules *rules)
{
	struct builder builder = { .table = { mem_alloc(1, sizeof(union kw_unwind_word)), 1 } };
	struct unwind_table *table = &builder.table;
	size_t first;

	rules_visit(rules, add_range, &builder);
	add_row(&builder, builder.reached,
		(struct kw_rule){ .kind = rules->count ? KW_RULE_NONE : KW_RULE_FRAME_POINTER });
	first = table->count;
	table->words->head.rows = first - 1;
	for (size_t i = 1; i < first; i++)
		table->words[i].row.rule += first;
	hash_for_each(known, builder.rules)
		array_push(table->words, table->count)->rule = known->rule;
	hash_free(builder.rules, free);
	return *table;
}

struct unwind_table unwind_table_build(int fd)
{
	struct rules rules = { 0 };
	struct unwind_table table;
	struct image image;

	if (image_open(&image, fd)) {
		go_add_rules(&rules, &image);
		cfi_add_rules(&rules, &image);
		fill_gaps(&rules, &image);
	}
	if (!image_close(&image))
		rules.count = 0;
	table = table_from(&rules);
	free(rules.at);
	return table;
}

struct kw_rule unwind_table_find(const struct unwind_table *table, uint64_t offset)
{
	const union kw_unwind_word *first = table->words + 1;

	for (size_t count = table->words->head.rows; count > 1; count -= count / 2)
		first += first[count / 2].row.offset <= offset ? count / 2 : 0;
	return table->words[first->row.rule].rule;
}
