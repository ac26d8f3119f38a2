#include "live/tables/used_entries.h"

#include "shared/generation.h"
#include "util/mem.h"

void *used_entries_take(const struct used_entries *used, unsigned int generation, void *array,
			size_t *count)
{
	char *table = (char *)used->table + generation * used->capacity * used->entry_size;
	size_t words = generation_bitmap_words(used->capacity), size = used->entry_size;
	__u64 *bits = used->bits + generation * words;

	for (size_t word = 0; word < words; word++) {
		for (; bits[word]; bits[word] &= bits[word] - 1) {
			char *entry = table + (word * 64 + __builtin_ctzll(bits[word])) * size;

			array = mem_grow(array, *count, size);
			memcpy((char *)array + (*count)++ * size, entry, size);
			memset(entry, 0, size);
		}
	}
	return array;
}
