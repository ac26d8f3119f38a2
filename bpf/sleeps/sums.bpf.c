/* The slow path to an entry in the table of sleeps. */
#include "sleeps/sums.h"

#define KW_SLEEP_PROBES 12

__u64 sleeps_window_start;

KW_ARRAY(used_sums, __u64, BPF_F_MMAPABLE)

__noinline __u32 sleep_sum_claim(__u32 generation, __u64 key)
{
	__u32 size = config.sleeps.sums;

	for (__u32 probe = 0; probe < KW_SLEEP_PROBES; probe++) {
		__u32 index = sleep_sum_probe(generation, key, probe);
		struct kw_sleep_sum *sum = sleep_sums_at(index);

		if (!sum)
			break;
		if (!sum->key && !__sync_val_compare_and_swap(&sum->key, 0, key))
			generation_mark(
				used_sums_at(generation_bitmap_word(generation, size, index)), size,
				index);
		if (sum->key == key)
			return index + 1;
	}
	return 0;
}
