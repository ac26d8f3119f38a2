/* Address spaces and symbol tables, checked against a plain array indexed by address. */
#include "symbols/records.h"
#include "symbols/shrink.h"
#include "symbols/spaces.h"
#include "unit.h"

#include "util/mem.h"
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdio.h>

#define SPAN 200

static void a_mapping_replaces_what_it_overlaps_and_a_fork_keeps_its_own(void **state)
{
	random_seed(5);
	for (int round = 0; round < 200; round++) {
		struct spaces spaces = { 0 };
		uint64_t offsets[SPAN] = { 0 }; /* in the file; 0 where nothing is mapped */

		for (uint64_t i = 1; i <= 12; i++) {
			struct mapping mapping = { .start = random_below(SPAN),
						   .offset = 1000 * i };

			mapping.end =
				mapping.start + 1 + random_below(MIN(SPAN - mapping.start, 50));
			spaces_map(&spaces, 1, mapping, "/file", &(struct file_id){ 0 });
			for (uint64_t at = mapping.start; at < mapping.end; at++)
				offsets[at] = mapping.offset + at - mapping.start;
		}
		spaces_fork(&spaces, 1, 2);
		space_clear(spaces_get(&spaces, 1));
		for (uint64_t at = 0; at < SPAN; at++) {
			const struct mapping *found = space_find(spaces_get(&spaces, 2), at);

			assert_int_equal(found ? found->offset + at - found->start : 0,
					 offsets[at]);
			assert_null(space_find(spaces_get(&spaces, 1), at));
		}
		spaces_release(&spaces);
	}
}

static void an_address_gets_the_highest_symbol_that_covers_it_or_none(void **state)
{
	random_seed(6);
	for (int round = 0; round < 200; round++) {
		struct symtab table = { 0 };
		uint32_t ranks[SPAN] = { 0 };

		for (uint32_t rank = 1; rank <= 20; rank++) {
			struct symbol symbol = { random_below(SPAN - 20), random_below(20), rank,
						 0 };
			char name[8];

			symtab_add(&table, symbol, name, snprintf(name, sizeof(name), "%u", rank));
			for (uint64_t at = 0; at < symbol.size; at++)
				ranks[symbol.start + at] = rank;
		}
		symtab_sort(&table);
		for (uint64_t at = 0; at < SPAN; at++)
			assert_int_equal(strtoul(symtab_find(&table, at) ?: "0", NULL, 10),
					 ranks[at]);
		symtab_release(&table);
	}
}

/* It runs in a child, since cmocka has handlers of its own. */
static void a_file_may_shrink_while_it_is_mapped(void **state)
{
	int status;

	if (!fork()) {
		int fd = memfd_create("shrinks", 0);
		const volatile char *bytes = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
		bool fine = write(fd, "x", 1) == 1;

		shrink_guard_init();
		shrink_guard_begin();
		fine &= *bytes == 'x' && !shrink_guard_end();
		shrink_guard_begin();
		fine &= !ftruncate(fd, 0) && *bytes == 0 && shrink_guard_end();
		_exit(!fine);
	}
	wait(&status);
	assert_int_equal(status, 0);
}

static void apply_ksymbol(struct spaces *spaces, char name, uint32_t length, uint16_t flags)
{
	const struct {
		struct perf_event_header header;
		uint64_t start;
		uint32_t length;
		uint16_t type, flags;
		char name[8];
	} record = {
		{ PERF_RECORD_KSYMBOL, 0, sizeof(record) }, 0x1000, length, 0, flags, { name }
	};

	record_apply(spaces, &record.header, 0);
}

/* Live, the records have no times, and all loads of one drain come before its unloads. */
static void an_unloaded_program_leaves_the_next_one_at_its_address(void **state)
{
	struct spaces spaces = { 0 };
	const struct space *kernel = spaces_get(&spaces, KERNEL_PID);

	apply_ksymbol(&spaces, 'a', 0x80, 0);
	apply_ksymbol(&spaces, 'b', 0x40, 0);
	apply_ksymbol(&spaces, 'a', 0x80, PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
	assert_non_null(space_find(kernel, 0x1000)->object);
	assert_string_equal(space_find(kernel, 0x1000)->object->path, "b");
	assert_null(space_find(kernel, 0x1040)->object);
	spaces_release(&spaces);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_mapping_replaces_what_it_overlaps_and_a_fork_keeps_its_own),
		cmocka_unit_test(an_address_gets_the_highest_symbol_that_covers_it_or_none),
		cmocka_unit_test(an_unloaded_program_leaves_the_next_one_at_its_address),
		cmocka_unit_test(a_file_may_shrink_while_it_is_mapped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
