/* The `runtime` and the `latency` of a row: sums, a maximum and a histogram. */
#include "json/row.h"

#include <inttypes.h>

enum {
	HAS_SELF = 1 << 0,
	CAN_SLEEP = 1 << 1,
	HAS_HANDLED = 1 << 2,
	HAS_MAX = 1 << 3,
};

static struct bin get_bin(struct scan *scan)
{
	uint64_t low_high_count[3] = { 0 };
	size_t length = 0;

	scan_elements(scan)
		low_high_count[length++ % 3] = scan_number(scan);
	if (length != 3)
		scan_fail(scan, "a bucket is not [LOW, HIGH, COUNT]");
	return (struct bin){ bucket_of(low_high_count[0]), low_high_count[2] };
}

static void get_hist(struct scan *scan, void *stats)
{
	struct bin bins[KW_BUCKETS];
	uint32_t count = 0;

	scan_elements(scan) {
		struct bin bin = get_bin(scan);

		if (count && bin.bucket <= bins[count - 1].bucket)
			scan_fail(scan, "a histogram is not in rising order");
		else if (bin.count)
			bins[count++] = bin;
	}
	stats_set_bins(stats, bins, count);
}

/* JSON has the number of IRQs that were handled, and the model the number that were not. */
const struct json_field json_stats_fields[] = {
	FIELD("count", stats, count, 0),
	FIELD("total_ns", stats, total_ns, 0),
	FIELD("self_ns", stats, self_ns, HAS_SELF),
	FIELD("asleep_ns", stats, asleep_ns, CAN_SLEEP),
	FIELD("handled", stats, unhandled, HAS_HANDLED),
	FIELD("max_ns", stats, max_ns, HAS_MAX),
	FIELD("max_start_ns", stats, max_start_ns, HAS_MAX),
	{ JSON_KEY("hist"), JSON_CUSTOM, .get = get_hist },
	{},
};

static int print_hist(struct json_object *hist, struct printbuf *text, int level, int flags)
{
	const struct stats *stats = json_object_get_userdata(hist);

	array_for_each(bin, stats->bins, stats->nr_bins)
		sprintbuf(text, "%c[%llu,%" PRIu64 ",%" PRIu64 "]", bin == stats->bins ? '[' : ',',
			  bucket_low(bin->bucket), stats_bin_high(stats, bin),
			  (uint64_t)bin->count);
	return printbuf_strappend(text, "]");
}

/* Histograms are most of a window, and as a json-c tree would take four objects a bucket. */
static struct json_object *encode_hist(const struct stats *stats)
{
	struct json_object *hist = json_new_array();

	json_object_set_serializer(hist, print_hist, (void *)stats, NULL);
	return hist;
}

void json_put_stats(struct json_object *object, const struct stats *stats, const struct row *run_of)
{
	bool has_self = run_of && !stats->self_absent;
	bool can_sleep = has_self && (run_of->class == CLASS_WORKQUEUE || stats->asleep_ns);
	struct stats written = *stats;

	written.unhandled = stats->count - stats->unhandled;
	json_put_fields(
		object, &written, json_stats_fields,
		(has_self ? HAS_SELF : 0) | (can_sleep ? CAN_SLEEP : 0) |
			(run_of && run_of->class == CLASS_IRQ ? HAS_HANDLED : 0) |
			(stats->count && (stats->max_ns || !stats->total_ns) ? HAS_MAX : 0));
	if (stats_hist_is_whole(stats)) {
		json_put_number(object, "p50_ns", stats_percentile(stats, 500));
		json_put_number(object, "p90_ns", stats_percentile(stats, 900));
		json_put_number(object, "p99_ns", stats_percentile(stats, 990));
		json_put_number(object, "p999_ns", stats_percentile(stats, 999));
		json_put(object, "hist", encode_hist(stats));
	}
}

struct json_object *json_encode_stats(const struct stats *stats, const struct row *run_of)
{
	struct json_object *object = json_new_object();

	json_put_stats(object, stats, run_of);
	return object;
}

static void get_stats(struct scan *scan, struct stats **result, bool of_runs)
{
	struct stats *stats = mem_alloc(1, sizeof(*stats));
	unsigned int had = json_get_fields(scan, stats, json_stats_fields);

	stats->self_absent = of_runs && !(had & HAS_SELF);
	if (had & HAS_HANDLED)
		stats->unhandled = stats->count - MIN(stats->unhandled, stats->count);
	stats_free(*result);
	*result = stats->count ? stats : NULL;
	if (!*result)
		stats_free(stats);
}

void json_get_runtime(struct scan *scan, void *stats)
{
	get_stats(scan, stats, true);
}

void json_get_latency(struct scan *scan, void *stats)
{
	get_stats(scan, stats, false);
}
