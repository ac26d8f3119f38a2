#include "perfdata/attrs.h"

#include "util/hash.h"

#define WORD sizeof(uint64_t)

/* The ledger's sums are signed, and no clock comes near this. */
#define MOST_TIME ((uint64_t)1 << 61)

#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_ID (BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_CPU PERF_SAMPLE_IDENTIFIER
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | AFTER_CPU)
#define AFTER_TIME (PERF_SAMPLE_ID | AFTER_ID)

/* Linux 6.8 added it. */
#define BRANCH_COUNTERS (1U << 19)

struct attr_id {
	UT_hash_handle hh;
	uint64_t id;
	struct attr *attr;
	uint64_t counted;
};

static struct attr_id *find_id(const struct attrs *attrs, uint64_t id)
{
	struct attr_id *entry;

	HASH_FIND(hh, attrs->ids, &id, sizeof(id), entry);
	return entry;
}

void attrs_add(struct attrs *attrs, struct bytes attr, struct bytes ids)
{
	struct attr *added = mem_alloc(1, sizeof(*added));

	bytes_copy(&attr, &added->perf, MIN(attr.left, sizeof(added->perf)));
	added->index = added->leader = attrs->count;
	*array_push(attrs->at, attrs->count, attrs->capacity) = added;
	while (ids.left >= WORD) {
		uint64_t id = bytes_u64(&ids);
		struct attr_id *entry;

		if (find_id(attrs, id))
			continue;
		entry = mem_alloc(1, sizeof(*entry));
		*entry = (struct attr_id){ .id = id, .attr = added };
		HASH_ADD(hh, attrs->ids, id, sizeof(id), entry);
	}
}

struct attr *attrs_find(const struct attrs *attrs, uint64_t id)
{
	struct attr_id *entry = find_id(attrs, id);

	return entry ? entry->attr : NULL;
}

static inline size_t words_of(uint64_t fields)
{
	size_t words = 0;

	for (; fields; fields &= fields - 1)
		words++;
	return words;
}

/* `before` and `after` are the fields that come first, in a sample and at any other record's end.
 */
static inline struct bytes field_at(const struct record *record, uint64_t before, uint64_t after)
{
	struct bytes body = record_body(record);

	if (record->header.type == PERF_RECORD_SAMPLE)
		bytes_take(&body, WORD * words_of(before));
	else
		bytes_take(&body, body.left - WORD * (words_of(after) + 1));
	return body;
}

/* perf sees to it that all events have their id in the same place. Its own records have id 0. */
static const struct attr *attr_of(const struct attrs *attrs, const struct record *record)
{
	struct bytes id;
	uint64_t fields;

	if (attrs->count < 2)
		return attrs->count ? attrs->at[0] : NULL;
	fields = attrs->at[0]->perf.sample_type;
	if (!(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return attrs->at[0];
	id = fields & PERF_SAMPLE_IDENTIFIER
		     ? field_at(record, 0, 0)
		     : field_at(record, fields & BEFORE_ID, fields & AFTER_ID);
	return attrs_find(attrs, bytes_u64(&id))
		       ?: record->header.type == PERF_RECORD_SAMPLE ? NULL
								    : attrs->at[0];
}

static uint64_t fields_of(const struct attrs *attrs, const struct record *record)
{
	const struct attr *attr = attr_of(attrs, record);

	if (!attr || (record->header.type != PERF_RECORD_SAMPLE && !attr->perf.sample_id_all))
		return 0;
	return attr->perf.sample_type;
}

uint64_t attrs_time(const struct attrs *attrs, const struct record *record)
{
	uint64_t fields = fields_of(attrs, record);
	struct bytes field = field_at(record, fields & BEFORE_TIME, fields & AFTER_TIME);
	uint64_t time = fields & PERF_SAMPLE_TIME ? bytes_u64(&field) : 0;

	return time < MOST_TIME ? time : 0;
}

int attrs_cpu(const struct attrs *attrs, const struct record *record)
{
	uint64_t fields = fields_of(attrs, record);
	struct bytes field = field_at(record, 0, fields & AFTER_CPU);

	return fields & PERF_SAMPLE_CPU ? (int)bytes_u32(&field) : -1;
}

static inline uint64_t word_if(struct bytes *body, uint64_t present, uint64_t otherwise)
{
	return present ? bytes_u64(body) : otherwise;
}

static inline void skip_words(struct bytes *body, uint64_t fields)
{
	bytes_take(body, WORD * words_of(fields));
}

static inline struct bytes take_words(struct bytes *body, uint64_t count, size_t words_each)
{
	const uint8_t *start = bytes_take_array(body, count, WORD * words_each);

	return bytes_of(start, start ? count * WORD * words_each : 0);
}

#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define READ_EXTRAS (PERF_FORMAT_ID | PERF_FORMAT_LOST)

static struct bytes take_counts(struct bytes *body, uint64_t format)
{
	uint64_t count;

	if (!(format & PERF_FORMAT_GROUP))
		return take_words(body, 1, 1 + words_of(format & (READ_TIMES | READ_EXTRAS)));
	count = bytes_u64(body);
	skip_words(body, format & READ_TIMES);
	return take_words(body, count, 1 + words_of(format & READ_EXTRAS));
}

const struct attr *sample_next_count(struct attrs *attrs, struct sample *sample)
{
	uint64_t format = sample->attr->perf.read_format;

	while (sample->counts.left) {
		uint64_t value = bytes_u64(&sample->counts);
		struct attr_id *id;

		skip_words(&sample->counts, format & PERF_FORMAT_GROUP ? 0 : format & READ_TIMES);
		id = find_id(attrs, word_if(&sample->counts, format & PERF_FORMAT_ID, 0));
		skip_words(&sample->counts, format & PERF_FORMAT_LOST);
		if (!id)
			continue;
		/* An inherited counter begins anew in each thread. */
		sample->period = value - (value < id->counted ? 0 : id->counted);
		id->counted = value;
		if (sample->period)
			return id->attr;
	}
	return NULL;
}

static void skip_branches(struct bytes *body, uint64_t kinds)
{
	uint64_t count = bytes_u64(body);

	skip_words(body, kinds & PERF_SAMPLE_BRANCH_HW_INDEX);
	take_words(body, count, 3 + words_of(kinds & BRANCH_COUNTERS));
}

/* From the end of the raw data to the cgroup. Registers and stacks begin with a word that may be 0.
 */
static void skip_to_cgroup(struct bytes *body, const struct perf_event_attr *attr)
{
	uint64_t fields = attr->sample_type, stack_bytes;

	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(body, attr->branch_sample_type);
	if (word_if(body, fields & PERF_SAMPLE_REGS_USER, 0))
		skip_words(body, attr->sample_regs_user);
	stack_bytes = word_if(body, fields & PERF_SAMPLE_STACK_USER, 0);
	if (stack_bytes && bytes_take(body, stack_bytes))
		bytes_u64(body);
	skip_words(body, fields & (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC |
				   PERF_SAMPLE_TRANSACTION));
	if (word_if(body, fields & PERF_SAMPLE_REGS_INTR, 0))
		skip_words(body, attr->sample_regs_intr);
	skip_words(body, fields & PERF_SAMPLE_PHYS_ADDR);
}

static void read_fields(struct bytes *body, const struct perf_event_attr *attr,
			struct sample *sample)
{
	uint64_t fields = attr->sample_type;

	skip_words(body, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(body, fields & PERF_SAMPLE_IP, 0);
	sample->pid = fields & PERF_SAMPLE_TID ? (int)bytes_u32(body) : -1;
	sample->tid = fields & PERF_SAMPLE_TID ? (int)bytes_u32(body) : -1;
	sample->time = word_if(body, fields & PERF_SAMPLE_TIME, 0);
	skip_words(body, fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	sample->cpu = fields & PERF_SAMPLE_CPU ? (int)bytes_u32(body) : -1;
	bytes_take(body, fields & PERF_SAMPLE_CPU ? sizeof(uint32_t) : 0);
	sample->period = word_if(body, fields & PERF_SAMPLE_PERIOD, attr->sample_period);
	if (fields & PERF_SAMPLE_READ)
		sample->counts = take_counts(body, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		sample->chain = take_words(body, bytes_u64(body), 1);
	if (fields & PERF_SAMPLE_RAW)
		sample->raw = bytes_part(body, bytes_u32(body));
	if (fields & PERF_SAMPLE_CGROUP) {
		skip_to_cgroup(body, attr);
		sample->cgroup = bytes_u64(body);
	}
}

bool attrs_read_sample(const struct attrs *attrs, const struct record *record,
		       struct sample *sample)
{
	struct bytes body = record_body(record);

	*sample = (struct sample){ .attr = attr_of(attrs, record),
				   .mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK };
	if (!sample->attr)
		return false;
	read_fields(&body, &sample->attr->perf, sample);
	return !body.overrun && sample->time < MOST_TIME;
}

void attrs_release(struct attrs *attrs)
{
	for (size_t i = 0; i < attrs->count; i++)
		free(attrs->at[i]);
	free(attrs->at);
	hash_free(attrs->ids, free);
}

bool attr_is_dummy(const struct attr *attr)
{
	return attr->perf.type == PERF_TYPE_SOFTWARE && attr->perf.config == PERF_COUNT_SW_DUMMY;
}
