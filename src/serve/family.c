#include "serve/family.h"

#include "util/hash.h"
#include "util/text.h"
#include "util/units.h"

#include <inttypes.h>

/* Powers of four from 256 ns. Each is an edge of the kernel's buckets too, so counts are exact. */
#define FIRST_EDGE_NS 256ULL
#define EDGES 13

static const char *const edges[EDGES + 1] = {
	"2.56e-07",    "1.024e-06",   "4.096e-06",   "1.6384e-05",  "6.5536e-05",
	"0.000262144", "0.001048576", "0.004194304", "0.016777216", "0.067108864",
	"0.268435456", "1.073741824", "4.294967296", "+Inf",
};

struct series {
	UT_hash_handle hh;
	double sum;
	uint64_t counts[EDGES + 1];
	char labels[]; /* as they are printed */
};

static void print_value(FILE *out, const char *value)
{
	autofree char *escaped = text_escape(value);

	fputs("=\"", out);
	for (const char *at = escaped; *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', out);
		fputc(*at, out);
	}
	fputc('"', out);
}

/* To be freed. */
static char *labels_text(const struct family *family, struct label_values values)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < MAX_LABELS && values.at[i]; i++) {
		fprintf(out, "%s%s", i ? "," : "", family->labels[i]);
		print_value(out, values.at[i]);
	}
	return text_end(&builder);
}

static struct series *find_or_add(struct family *family, struct label_values values)
{
	autofree char *labels = labels_text(family, values);

	return hash_get_str(family->all, labels, labels);
}

bool family_has(const struct family *family, struct label_values values)
{
	autofree char *labels = labels_text(family, values);
	return hash_find_str(family->all, labels);
}

size_t family_size(const struct family *family)
{
	return HASH_COUNT(family->all);
}

void family_add(struct family *family, struct label_values values, double amount)
{
	find_or_add(family, values)->sum += amount;
}

static size_t edge_above(uint64_t ns)
{
	size_t edge = 0;

	while (edge < EDGES && ns >= FIRST_EDGE_NS << 2 * edge)
		edge++;
	return edge;
}

/* Durations that the kernel had no histogram for are counted in the bucket of the maximum. */
void family_observe(struct family *family, struct label_values values,
		    const struct stats *durations)
{
	struct series *series = durations ? find_or_add(family, values) : NULL;
	uint64_t binned = 0;

	if (!series)
		return;
	series->sum += (double)durations->total_ns / NS_PER_S;
	array_for_each(bin, durations->bins, durations->nr_bins) {
		series->counts[edge_above(bucket_low(bin->bucket))] += bin->count;
		binned += bin->count;
	}
	series->counts[edge_above(durations->max_ns)] +=
		durations->count - MIN(binned, durations->count);
}

void family_drop(struct family *family, const char *value)
{
	struct text_builder builder;
	autofree char *text = NULL;

	print_value(text_begin(&builder), value);
	text = text_end(&builder);
	hash_for_each(series, family->all) {
		if (strstr(series->labels, text))
			hash_delete(family->all, series, free);
	}
}

static void print_histogram(const char *name, const struct series *series, FILE *out)
{
	uint64_t count = 0;

	for (size_t edge = 0; edge <= EDGES; edge++) {
		count += series->counts[edge];
		fprintf(out, "%s_bucket{%s,le=\"%s\"} %" PRIu64 "\n", name, series->labels,
			edges[edge], count);
	}
	fprintf(out, "%s_sum{%s} %.15g\n%s_count{%s} %" PRIu64 "\n", name, series->labels,
		series->sum, name, series->labels, count);
}

void family_print(const struct family *family, FILE *out)
{
	if (family->all)
		fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
			family->name,
			family->is_histogram ? "histogram"
			: family->is_info    ? "gauge"
					     : "counter");
	hash_for_each(series, family->all) {
		if (family->is_histogram)
			print_histogram(family->name, series, out);
		else
			fprintf(out, *series->labels ? "%s{%s} %.15g\n" : "%s%s %.15g\n",
				family->name, series->labels, series->sum);
	}
}

void family_release(struct family *family)
{
	hash_free(family->all, free);
}
