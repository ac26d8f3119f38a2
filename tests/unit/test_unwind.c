/* Unwind tables against libdw's own reading of the same file, and against damage. */
#include "live/stacks/unwinder.h"
#include "symbols/unwind/decode.h"
#include "symbols/unwind/infer.h"
#include "symbols/unwind/table.h"
#include "unit.h"
#include "util/mem.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#ifdef __aarch64__
enum {
	SP = 31,
	FP = 29
};
#else
enum {
	SP = 7,
	FP = 6
};
#endif

static int open_library_of(void *function)
{
	Dl_info library;

	assert_true(dladdr(function, &library));
	return open(library.dli_fname, O_RDONLY);
}

/* In words below the CFA; 0 if it is not on the stack. */
static int64_t saved_at(Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	assert_int_equal(dwarf_frame_register(frame, number, room, &ops, &count), 0);
	return count == 2 && ops[1].atom == DW_OP_plus_uconst ? -(int64_t)ops[1].number / 8 : 0;
}

/* Returns whether the CFA is a plain register plus offset, so that the two could be compared. */
static bool assert_agrees(struct kw_rule rule, Dwarf_Frame *frame)
{
	int kind = rule.kind;
	Dwarf_Op *cfa;
	size_t count;

	if (dwarf_frame_cfa(frame, &cfa, &count) || count != 1 || cfa->atom != DW_OP_bregx ||
	    (cfa->number != SP && cfa->number != FP) || kind <= KW_RULE_SIGNAL)
		return false;
	assert_int_equal(kind, cfa->number == SP ? KW_RULE_SP : KW_RULE_FP);
	assert_int_equal((int64_t)rule.offset * KW_WORD, cfa->number2);
	assert_int_equal(rule.fp_at == KW_SAVED_UNKNOWN ? 0 : rule.fp_at, saved_at(frame, FP));
	return true;
}

/* In these libraries an address is its own offset in the file. */
static void the_rules_of_real_libraries_are_those_that_libdw_finds(void **state)
{
	void *functions[] = { dlsym(RTLD_NEXT, "getpwnam_r"), dlsym(RTLD_NEXT, "dwarf_begin") };

	random_seed(8);
	elf_version(EV_CURRENT);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		int fd = open_library_of(functions[i]), found = 0, agreed = 0;
		struct unwind_table table = unwind_table_build(fd);
		Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
		Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);

		while (found < 5000) {
			uint64_t address = random_below(lseek(fd, 0, SEEK_END));
			Dwarf_Frame *frame;

			if (dwarf_cfi_addrframe(cfi, address, &frame))
				continue;
			found++;
			agreed += assert_agrees(unwind_table_find(&table, address), frame);
			free(frame);
		}
		assert_in_range(agreed, found * 97 / 100, found);
		dwarf_cfi_end(cfi);
		elf_end(elf);
		free(table.words);
		close(fd);
	}
}

struct comparison {
	struct unwind_table table; /* from the compiler's rules */
	uint64_t compared;	   /* bytes */
	uint64_t agreed;
};

/*
 * A compiler may go on naming the slot of a register that it has restored. It may also use sp as
 * the base although the frame pointer points at its own slot.
 */
static bool is_equivalent(struct kw_rule ours, struct kw_rule theirs)
{
	if (ours.kind == KW_RULE_FRAME_POINTER)
		return theirs.fp_at;
	if (ours.kind == KW_RULE_FP && theirs.kind == KW_RULE_SP)
		return ours.offset == theirs.fp_at;
	return ours.kind == theirs.kind && ours.offset == theirs.offset &&
	       (!ours.fp_at || !theirs.fp_at || ours.fp_at == theirs.fp_at);
}

static void compare_range(const struct rule_range *range, void *context)
{
	struct comparison *comparison = context;
	struct kw_rule theirs = unwind_table_find(&comparison->table, range->start);

	if (theirs.kind != KW_RULE_SP && theirs.kind != KW_RULE_FP)
		return;
	comparison->compared += range->end - range->start;
	comparison->agreed += is_equivalent(range->rule, theirs) ? range->end - range->start : 0;
}

static struct elf_section text_of(struct image *image, int fd)
{
	struct elf_section text;

	assert_true(image_open(image, fd));
	assert_true(elf_find_section(image->elf, ".text", &text));
	return text;
}

static void rules_inferred_from_real_code_are_those_that_its_compiler_wrote(void **state)
{
	const char *functions[] = { "getpwnam_r", "dwarf_begin", "ZSTD_compress" };

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		int fd = open_library_of(dlsym(RTLD_NEXT, functions[i]));
		struct comparison comparison = { .table = unwind_table_build(fd) };
		struct rules rules = { 0 };
		struct image image;
		GElf_Shdr text = text_of(&image, fd).header;

		infer_rules(&rules, &image,
			    &(struct gap){ text.sh_offset, text.sh_offset + text.sh_size }, 1);
		rules_visit(&rules, compare_range, &comparison);
		assert_in_range(comparison.compared, text.sh_size * 85 / 100, text.sh_size);
		assert_in_range(comparison.agreed, comparison.compared * 95 / 100,
				comparison.compared);
		image_close(&image);
		free(rules.at);
		free(comparison.table.words);
		close(fd);
	}
}

/* The C library has code for every vector extension. */
static void instructions_have_the_lengths_that_objdump_finds(void **state)
{
	int fd = open_library_of(dlsym(RTLD_NEXT, "getpwnam_r"));
	autofree char *command = mem_format(
		"objdump -d -z -j .text --no-show-raw-insn /proc/%d/fd/%d", getpid(), fd);
	FILE *listing = popen(command, "r"); /* NOLINT(cert-env33-c) */
	uint64_t expected = 0, count = 0;
	struct image image;
	char line[4096], *end;

	text_of(&image, fd);
	while (fgets(line, sizeof(line), listing)) {
		uint64_t address = strtoull(line, &end, 16);

		if (*line != ' ' || *end != ':')
			continue;
		/* objdump joins fwait, which is one byte, to the instruction after it. */
		if (count++)
			assert_int_equal(address, expected);
		address += !image.arm64 && *image_at(&image, address).at == 0x9b &&
			   !strstr(line, "wait");
		expected = address + decode(image_at(&image, address), image.arm64).length;
	}
	assert_int_equal(pclose(listing), 0);
	assert_in_range(count, 100000, UINT64_MAX);
	image_close(&image);
	close(fd);
}

/* The invariants that keep the BPF binary search finite and within the table. */
static void assert_valid(struct unwind_table table)
{
	size_t rows = table.words->head.rows;

	assert_in_range(rows, 1, table.count - 2);
	assert_int_equal(table.words[1].row.offset, 0);
	for (size_t row = 1; row <= rows; row++) {
		assert_true(row == 1 ||
			    table.words[row].row.offset > table.words[row - 1].row.offset);
		assert_in_range(table.words[row].row.rule, rows + 1, table.count - 1);
	}
}

static void a_damaged_or_cut_file_still_has_a_valid_table(void **state)
{
	int original = open_library_of(dlsym(RTLD_NEXT, "zlibVersion"));
	off_t size = lseek(original, 0, SEEK_END);

	random_seed(9);
	for (int round = 0; round < 1000; round++) {
		int copy = memfd_create("copy", 0);
		struct unwind_table table;

		assert_int_equal(sendfile(copy, original, &(off_t){ 0 }, size), size);
		/* Its headers are at both ends, and .eh_frame is in the last quarter. */
		for (uint64_t left = random_duration(0, 11); left; left--) {
			off_t at = (off_t)(left % 50 ? size - 1 - random_below(size / 4)
						     : random_below(1000));

			assert_int_equal(pwrite(copy, &(uint8_t){ random_below(256) }, 1, at), 1);
		}
		assert_int_equal(ftruncate(copy, round % 10 ? size : (off_t)random_below(size)), 0);
		table = unwind_table_build(copy);
		assert_valid(table);
		free(table.words);
		close(copy);
	}
	close(original);
}

static void kernels_that_a_read_can_freeze_are_told_by_their_versions(void **state)
{
	assert_false(unwinder_suits_kernel("6.1.0-9-amd64",
					   "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)"));
	assert_true(unwinder_suits_kernel("6.1.0-10-amd64",
					  "#1 SMP PREEMPT_DYNAMIC Debian 6.1.37-1 (2023-07-03)"));
	assert_true(unwinder_suits_kernel("6.6.51+rpt-rpi-v8",
					  "#1 SMP PREEMPT Debian 1:6.6.51-1+rpt3 (2024-10-08)"));
	assert_false(unwinder_suits_kernel("6.1.0-rpi1-rpi-v8", "#1 SMP Debian 1:6.1.21-1+rpt1"));
	assert_false(unwinder_suits_kernel("6.1.35", "#1 SMP"));
	assert_true(unwinder_suits_kernel("6.1.36", "#1 SMP"));
	assert_false(unwinder_suits_kernel("6.2.0-39-generic", "#40-Ubuntu SMP"));
	assert_true(unwinder_suits_kernel("6.4.0", "#1 SMP"));
	assert_true(unwinder_suits_kernel("7.0-rc1", "#1 SMP"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_rules_of_real_libraries_are_those_that_libdw_finds),
		cmocka_unit_test(rules_inferred_from_real_code_are_those_that_its_compiler_wrote),
		cmocka_unit_test(instructions_have_the_lengths_that_objdump_finds),
		cmocka_unit_test(a_damaged_or_cut_file_still_has_a_valid_table),
		cmocka_unit_test(kernels_that_a_read_can_freeze_are_told_by_their_versions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
