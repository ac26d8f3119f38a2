/* Times, lists and names as people type and read them. */
#include "unit.h"
#include "util/cgroup_name.h"
#include "util/hash.h"
#include "util/ids.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"

#include <stdio.h>
#include <string.h>

static void times_are_read_as_typed(void **state)
{
	static const struct {
		const char *text;
		uint64_t ns;
	} cases[] = { { "5", 5000000000 },     { "1.5s", 1500000000 }, { "200ms", 200000000 },
		      { "2m", 120000000000 },  { ".1", 100000000 },    { "90 Sec", 90000000000 },
		      { "1h", 3600000000000 }, { "100us", 100000 } };
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(time_parse(cases[i].text, &ns), 0);
		assert_int_equal(ns, cases[i].ns);
	}
	assert_int_not_equal(time_parse("1.2.3", &ns), 0);
	assert_int_not_equal(time_parse("ms", &ns), 0);
}

static void times_and_counts_are_written_short(void **state)
{
	assert_string_equal(time_text(0).text, "0 ns");
	assert_string_equal(time_text(1500).text, "1.50 us");
	assert_string_equal(time_text(999499).text, "999 us");
	assert_string_equal(time_text(999500).text, "1.00 ms");
	assert_string_equal(time_text(99960000).text, "100 ms");
	assert_string_equal(time_text(7200 * NS_PER_S).text, "7200 s");
	assert_string_equal(count_text(999).text, "999");
	assert_string_equal(count_text(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(wall_text(1769860800123456789, WALL_DATE | WALL_UTC).text,
			    "2026-01-31T12:00:00.123Z");
}

static void lists_take_ranges_and_spaces(void **state)
{
	struct ids ids = { 0 };
	char *text;

	assert_int_equal(ids_parse(&ids, "0, 2-3 7\n"), 0);
	text = ids_text(&ids);
	assert_string_equal(text, "0,2-3,7");
	assert_true(ids_have(&ids, 3) && !ids_have(&ids, 1));
	assert_int_not_equal(ids_parse(&ids, ""), 0);
	assert_int_not_equal(ids_parse(&ids, "1-"), 0);
	assert_int_not_equal(ids_parse(&ids, "99999999999"), 0);
	free(text);
	ids_free(&ids);
}

/* Unescapes by the rule in docs/json.md, independently of text_unescape(). */
static void unescape(char *text)
{
	char *to = text;

	while (*text) {
		bool hex = !strncmp(text, "\\x", 2) && strspn(text + 2, "0123456789abcdef") >= 2;
		long byte = hex ? strtol((char[]){ text[2], text[3], 0 }, NULL, 16) : 'a';
		bool escape = byte < ' ' || byte > '~' || byte == '\\';

		*to++ = (char)(escape ? byte : *text);
		text += escape ? 4 : 1;
	}
	*to = '\0';
}

static void escaping_can_be_undone(void **state)
{
	static const char alphabet[] = "\\\\xx5c01f\033\n\xc3\xa9\xff\xe2\xae\x80";

	random_seed(1);
	for (int round = 0; round < 50000; round++) {
		char name[12] = { 0 }, *escaped;

		for (size_t i = 0; i + 1 < sizeof(name); i++)
			name[i] = alphabet[random_below(sizeof(alphabet) - 1)];
		escaped = text_escape(name);
		assert_null(strpbrk(escaped, "\033\n\xff"));
		unescape(escaped);
		assert_string_equal(escaped, name);
		free(escaped);
		escaped = text_escape(name);
		text_unescape(escaped);
		assert_string_equal(escaped, name);
		free(escaped);
	}
}

static void good_text_stays_and_controls_do_not(void **state)
{
	char *good = text_escape("caf\xc3\xa9 \xe6\x97\xa5 a\\x2db");
	char *bad = text_escape("\xc2\x9b\xed\xa0\x80\x7f");

	assert_string_equal(good, "caf\xc3\xa9 \xe6\x97\xa5 a\\x2db");
	assert_int_equal(text_width(good), 14);
	assert_int_equal(text_prefix(good, 4), 3);
	assert_string_equal(bad, "\\xc2\\x9b\\xed\\xa0\\x80\\x7f");
	free(good);
	free(bad);
}

static void a_cgroup_is_short_for_people(void **state)
{
#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	static const char *const names[][2] = {
		{ "/", "/" },
		{ "/system.slice", "/system.slice" },
		{ "/system.slice/nginx.service", "nginx.service" },
		{ "/system.slice/docker-" ID ".scope/init", "docker-0123456789ab.scope/init" },
		{ "/kubepods.slice/kubepods-pod1.slice/crio-" ID ".scope",
		  "crio-0123456789ab.scope" },
		{ "/user.slice/user-1.slice/user@1.service/app.slice/a.scope",
		  "user@1.service/app.slice/a.scope" },
		{ "/docker/" ID, "/docker/0123456789ab" },
		{ "/" ID "0", "/" ID "0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		autofree char *name = cgroup_short_name(names[i][0]);

		assert_string_equal(name, names[i][1]);
		assert_true(cgroup_matches_name(names[i][0], name));
	}
	assert_true(cgroup_matches_name("/a.slice/crio-" ID ".scope", ID));
	assert_false(cgroup_matches_name("/a.slice/crio-conmon-" ID ".scope", ID));
	assert_false(cgroup_matches_name("/docker/" ID, "0123"));
}

/* Reading a clock twice could turn a passed deadline into a pause of centuries. */
static void min_and_max_read_each_argument_once(void **state)
{
	int64_t left = 1;

	assert_int_equal(MAX(left -= 2, -1000), -1);
	assert_int_equal(MIN(1000, MIN(left += 5, 500)), 4);
}

struct keyed {
	UT_hash_handle hh;
	char key[17];
};

/* The names of a thread pool differ like this. By chance, only a few keys share a bucket. */
static void keys_that_differ_in_any_one_byte_spread_over_the_buckets(void **state)
{
	for (size_t size = 1; size <= 16; size++) {
		for (size_t at = 0; at < size; at++) {
			unsigned char in_bucket[4096] = { 0 };
			char key[] = "a-pool-of-worker";

			for (int byte = 0; byte < 128; byte++) {
				key[at] = (char)byte;
				assert_in_range(++in_bucket[hash_bytes(key, size) % 4096], 1, 4);
			}
		}
	}
}

/* Any user chooses the names of tasks. */
static void keys_that_collide_do_not_blow_up_a_table(void **state)
{
	static struct keyed items[500];
	struct keyed *table = NULL;

	for (unsigned int i = 0; i < ARRAY_SIZE(items); i++) {
		unsigned int hash = i < 340 ? i : i / 10 * 10;

		snprintf(items[i].key, sizeof(items[i].key), "%u", i);
		HASH_ADD_BYHASHVALUE(hh, table, key, sizeof(items[i].key), hash, &items[i]);
	}
	assert_in_range(table->hh.tbl->num_buckets, 1, 32 * ARRAY_SIZE(items));
	HASH_CLEAR(hh, table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_are_read_as_typed),
		cmocka_unit_test(times_and_counts_are_written_short),
		cmocka_unit_test(lists_take_ranges_and_spaces),
		cmocka_unit_test(escaping_can_be_undone),
		cmocka_unit_test(good_text_stays_and_controls_do_not),
		cmocka_unit_test(a_cgroup_is_short_for_people),
		cmocka_unit_test(min_and_max_read_each_argument_once),
		cmocka_unit_test(keys_that_differ_in_any_one_byte_spread_over_the_buckets),
		cmocka_unit_test(keys_that_collide_do_not_blow_up_a_table),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
