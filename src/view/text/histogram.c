#include "view/text/histogram.h"

#include "util/mem.h"
#include "util/units.h"

#define LINES (KW_BUCKETS / KW_BUCKET_STEPS)

static const char bar[] = "########################################";

void histogram_print(FILE *out, const struct stats *stats)
{
	const int width = sizeof(bar) - 1;
	uint64_t counts[LINES] = { 0 };
	const struct bin *top;
	uint64_t max = 1;

	if (!stats || !stats_hist_is_whole(stats))
		return;
	top = &stats->bins[stats->nr_bins - 1];
	for (const struct bin *bin = stats->bins; bin <= top; bin++) {
		counts[bin->bucket / KW_BUCKET_STEPS] += bin->count;
		max = MAX(max, counts[bin->bucket / KW_BUCKET_STEPS]);
	}
	for (int line = stats->bins->bucket / KW_BUCKET_STEPS;
	     line <= top->bucket / KW_BUCKET_STEPS; line++) {
		uint64_t high = bucket_low((line + 1) * KW_BUCKET_STEPS);

		fprintf(out, "  %7s .. %7s  %11s |%-*.*s|\n",
			time_text(bucket_low(line * KW_BUCKET_STEPS)).text,
			time_text(line == LINES - 1 ? MAX(high, stats->max_ns) : high).text,
			count_text(counts[line]).text, width,
			(int)((counts[line] * width + max - 1) / max), bar);
	}
	fputc('\n', out);
}
