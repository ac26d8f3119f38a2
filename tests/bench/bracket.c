/*
 * bracket: waits for a line, then for the end of its input. Prints how long the switch hooks that
 * were attached before that line took: the 99.9th and 99.99th percentiles, in microseconds.
 */
#include "bracket.skel.h"
#include "shared/bucket.h"

#include <err.h>
#include <stdio.h>

static double one_in(const __u64 *buckets, __u64 rarity)
{
	__u64 count = 0, above = 0;
	int bucket = KW_BUCKETS;

	for (int i = 0; i < KW_BUCKETS; i++)
		count += buckets[i];
	while (bucket && above * rarity < count)
		above += buckets[--bucket];
	return (double)bucket_low(bucket + 1) / 1000;
}

int main(void)
{
	struct bracket *skel = bracket__open_and_load();

	if (!skel || !bpf_program__attach(skel->progs.before))
		err(1, "cannot load BPF programs");
	while (getchar() != '\n' && !feof(stdin))
		continue;
	if (!bpf_program__attach(skel->progs.after))
		err(1, "cannot attach");
	while (getchar() != EOF)
		continue;
	printf("%.1f %.1f\n", one_in(skel->bss->buckets, 1000), one_in(skel->bss->buckets, 10000));
	bracket__destroy(skel);
	return 0;
}
