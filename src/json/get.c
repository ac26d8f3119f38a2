#include "json/get.h"

#include "util/span.h"

uint64_t json_get_date(struct scan *scan)
{
	uint64_t wall_ns = 0;

	if (date_parse(scan_text(scan), &wall_ns))
		scan_fail(scan, "a time is not a date");
	return wall_ns;
}

unsigned int json_get_bits(struct scan *scan, const char *const *names)
{
	unsigned int bits = 0;

	scan_elements(scan) {
		struct word word = scan_word(scan);

		for (unsigned int i = 0; names[i]; i++)
			bits |= word_is(word, names[i]) << i;
	}
	return bits;
}

unsigned int json_get_dimensions(struct scan *scan, enum dimension_use use)
{
	struct dimension_list list = dimension_list(use);
	unsigned int positions = json_get_bits(scan, list.words), set = 0;

	for (size_t i = 0; i < list.count; i++)
		set |= (positions >> i & 1) << list.at[i];
	return set;
}

size_t json_word_index(struct word word, const char *const *names, size_t count)
{
	size_t index = 0;

	while (index < count && !word_is(word, names[index]))
		index++;
	return index;
}
