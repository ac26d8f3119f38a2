/* The index of JIT code, checked against a plain list of everything that was ever compiled. */
#include "symbols/jit/index.h"
#include "unit.h"
#include "util/mem.h"

#include <stdio.h>

#define SPAN 20000
#define FUNCTIONS 60

struct compiled {
	struct jit_function function;
	char name[16];
};

static bool covers(const struct jit_function *function, uint64_t address)
{
	return address - function->start < function->size;
}

/* The function that was alive at the address then, or else the next to come; or NULL. */
static const char *expected_name(const struct compiled *all, uint64_t address, uint64_t time_ns)
{
	const struct jit_function *alive = NULL;

	for (size_t i = 0; i < FUNCTIONS; i++) {
		const struct jit_function *each = &all[i].function;

		if (each->born_ns > time_ns && (alive || covers(each, address)))
			return (alive ?: each)->name;
		if (covers(each, address))
			alive = each;
		else if (alive && each->born_ns <= time_ns &&
			 (covers(alive, each->start) || covers(each, alive->start)))
			alive = NULL;
	}
	return alive ? alive->name : NULL;
}

static void compile(struct jit_index *index, struct compiled *compiled, size_t number)
{
	compiled->function = (struct jit_function){
		.start = random_below(SPAN),
		.size = random_duration(0, 13),
		.born_ns = 10 * (number + 1),
		.name = compiled->name,
		.name_length = snprintf(compiled->name, sizeof(compiled->name), "f%zu", number),
	};
	assert_true(jit_index_add(index, &compiled->function));
	jit_index_publish(index);
}

static void assert_named(struct jit_index *index, uint64_t site, uint64_t address, const char *name)
{
	uint64_t found_at;
	autofree char *found = jit_index_name(index, site, &found_at);

	assert_string_equal(found ?: "none", name ?: "none");
	assert_int_equal(found_at, address);
}

/* A site is taken when only the functions so far are known, and again when all are. */
static void a_site_gets_the_function_of_its_time_however_late_it_is_named(void **state)
{
	random_seed(11);
	for (int round = 0; round < 300; round++) {
		struct jit_index *index = jit_index_new();
		uint64_t addresses[FUNCTIONS], sites[FUNCTIONS];
		struct compiled all[FUNCTIONS];

		for (size_t i = 0; i < FUNCTIONS; i++) {
			addresses[i] = random_below(SPAN);
			sites[i] = jit_index_site(index, addresses[i], 10 * i + 5);
			compile(index, &all[i], i);
		}
		for (size_t i = 0; i < FUNCTIONS; i++) {
			const char *name = expected_name(all, addresses[i], 10 * i + 5);

			assert_named(index, sites[i], addresses[i], name);
			assert_named(index, jit_index_site(index, addresses[i], 10 * i + 5),
				     addresses[i], name);
		}
		jit_index_free(index);
	}
}

static void a_function_that_a_new_map_repeats_keeps_its_site(void **state)
{
	struct jit_function kept = { 100, 10, 1, "kept", 4 },
			    dropped = { 200, 10, 1, "dropped", 7 };
	struct jit_index *index = jit_index_new();
	uint64_t site;

	jit_index_add(index, &kept);
	jit_index_add(index, &dropped);
	jit_index_publish(index);
	site = jit_index_site(index, 105, 5);
	jit_index_end_all(index, kept.born_ns = 10);
	jit_index_add(index, &kept);
	jit_index_publish(index);
	assert_int_equal(jit_index_site(index, 105, 15), site);
	assert_named(index, jit_index_site(index, 205, 5), 205, "dropped");
	assert_named(index, jit_index_site(index, 205, 15), 205, NULL);
	jit_index_free(index);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_site_gets_the_function_of_its_time_however_late_it_is_named),
		cmocka_unit_test(a_function_that_a_new_map_repeats_keeps_its_site),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
