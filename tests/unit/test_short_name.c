/* Shortening the names of functions, on names of the shapes that compilers and runtimes give. */
#include "data/profile/short_name.h"
#include "unit.h"
#include "util/mem.h"
#include "util/text.h"

static void arguments_are_emptied_and_operators_are_not(void **state)
{
	static const char *const cases[][2] = {
		{ "std::map<int, std::pair<int, int> >::find", "std::map<>::find" },
		{ "std::operator< <char, traits<char> >", "std::operator< <>" },
		{ "std::operator<< <traits<char> >", "std::operator<< <>" },
		{ "a<b>::operator<<", "a<>::operator<<" },
		{ "a<b>::operator><c>", "a<>::operator><>" },
		{ "a<b>::operator->", "a<>::operator->" },
		{ "a<b>::operator<=>", "a<>::operator<=>" },
		{ "a<&b::operator<>::operator()<int>", "a<>::operator()<>" },
		{ "a<(1>2), void (*)(b<c>)>::f", "a<>::f" },
		{ "f(int, a<b>)::{lambda(auto:1&)#1}::operator()",
		  "f()::{lambda()#1}::operator()" },
		{ "(anonymous namespace)::f[abi:cxx11]<int>",
		  "(anonymous namespace)::f[abi:cxx11]<>" },
		{ "<alloc::vec::Vec<T,A> as core::cmp::Ord>::cmp", "alloc::vec::Vec<>::cmp" },
		{ "<a::B<fn() -> u8>>::new", "a::B<>::new" },
		{ "core::ptr::drop_in_place::<a::B>", "core::ptr::drop_in_place::<>" },
		{ "a::<impl b::C<T>>::f", "a::<impl b::C<>>::f" },
		{ "net/http.(*conn).serve", "net/http.(*conn).serve" },
		{ "<module> (main.py)", "<module> (main.py)" },
		{ "f.<locals>.g (<frozen site>)", "f.<locals>.g (<frozen site>)" },
		{ "java.util.HashMap.<init>", "java.util.HashMap.<init>" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		autofree char *shortened = short_name(cases[i][0], 0);

		assert_string_equal(shortened, cases[i][1]);
	}
}

static void a_name_gives_up_only_what_it_must(void **state)
{
	static const char nested[] = "outer::table<key<char>, value<long> >::insert";
	static const struct {
		const char *name;
		int columns;
		const char *wanted;
	} cases[] = {
		{ nested, 45, nested },
		{ nested, 44, "outer::table<key<>, value<> >::insert" },
		{ nested, 36, "outer::table<>::insert" },
		{ nested, 21, "...table<>::insert" },
		{ nested, 9, "...insert" },
		{ nested, 6, "insert" },
		{ nested, 5, "in..." },
		{ "JS:*parse /srv/node_modules/a/b.js:1:2", 20, "JS:*parse b.js:1:2" },
		{ "Encoder.encode (encoder.py)", 20, "Encoder.encode" },
		{ "github.com/a/b/store.(*DB).Get", 20, "...b/store.(*DB).Get" },
		{ "grow_the_table.constprop.0", 20, "grow_the_table" },
		{ "模块::函数名", 9, "...函数名" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		autofree char *fitted = short_name_fit(cases[i].name, cases[i].columns);

		assert_string_equal(fitted, cases[i].wanted);
	}
}

static void any_text_fits(void **state)
{
	static const char *const parts[] = { "<", ">",	  "(",	")",  "::", " as ", "operator",
					     " ", "name", "->", " /", ".",  "字",   "<impl " };

	random_seed(1);
	for (int round = 0; round < 20000; round++) {
		int columns = 3 + (int)random_below(30);
		autofree char *fitted = NULL;
		char name[256] = "";

		for (char *end = name; end < name + 200 && random_below(16);)
			end = stpcpy(end, parts[random_below(ARRAY_SIZE(parts))]);
		fitted = short_name_fit(name, columns);
		assert_in_range(text_width(fitted), 0, columns);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arguments_are_emptied_and_operators_are_not),
		cmocka_unit_test(a_name_gives_up_only_what_it_must),
		cmocka_unit_test(any_text_fits),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
