#include "perfdata/attrs.h"

#include "util/hash.h"
#include "util/text.h"
#include "util/units.h"

#define WORD sizeof(uint64_t)
#define words_of(fields) ((size_t)__builtin_popcountll(fields))

/* The ledger's sums are signed, and no clock comes near this. */
#define MAX_TIME ((uint64_t)1 << 61)
#define TIME_SLACK_NS (10 * NS_PER_S)

/* The fields that follow each field of sample_id, the trailer of every record but a sample. */
#define AFTER_CPU PERF_SAMPLE_IDENTIFIER
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | AFTER_CPU)
#define AFTER_TIME (PERF_SAMPLE_ID | AFTER_ID)

/* PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8. */
#define BRANCH_COUNTERS (1U << 19)

/* The id of one of an event's file descriptors. */
struct attr_id {
	UT_hash_handle hh;
	uint64_t id;
	struct attr *attr;
	bool is_cpu_wide;
};

/* The value that a counter had at its last sample. */
struct reading {
	UT_hash_handle hh;
	struct reading_key {
		uint64_t id;
		int64_t tid; /* -1 if all threads share the counter */
	} key;
	uint64_t value;
};

static struct attr_id *find_id(const struct attrs *attrs, uint64_t id)
{
	return hash_find(attrs->ids, &id, sizeof(id));
}

static uint16_t place_field(struct offsets *offsets, uint64_t present)
{
	return present ? (offsets->end += WORD) - WORD : 0;
}

static struct offsets offsets_of(uint64_t fields)
{
	struct offsets at = { .end = sizeof(struct perf_event_header) };
	uint16_t late_id;

	at.id = place_field(&at, fields & PERF_SAMPLE_IDENTIFIER);
	at.ip = place_field(&at, fields & PERF_SAMPLE_IP);
	at.task = place_field(&at, fields & PERF_SAMPLE_TID);
	at.time = place_field(&at, fields & PERF_SAMPLE_TIME);
	place_field(&at, fields & PERF_SAMPLE_ADDR);
	late_id = place_field(&at, fields & PERF_SAMPLE_ID);
	place_field(&at, fields & PERF_SAMPLE_STREAM_ID);
	at.cpu = place_field(&at, fields & PERF_SAMPLE_CPU);
	at.period = place_field(&at, fields & PERF_SAMPLE_PERIOD);
	at.id = at.id ?: late_id;
	return at;
}

void attrs_add(struct attrs *attrs, struct bytes attr, struct bytes ids)
{
	struct attr *added = mem_alloc(1, sizeof(*added));

	bytes_copy(&attr, &added->perf, MIN(attr.left, sizeof(added->perf)));
	added->offsets = offsets_of(added->perf.sample_type);
	added->leader = attrs->count;
	*array_push(attrs->at, attrs->count) = added;
	attrs->id_offset = attrs->count > 1 ? attrs->at[0]->offsets.id : 0;
	while (ids.left >= WORD) {
		uint64_t id = bytes_u64(&ids);
		struct attr_id *entry = hash_get(attrs->ids, id, &id, sizeof(id));

		entry->attr = entry->attr ?: added;
		attrs->by_low_bits[id % ARRAY_SIZE(attrs->by_low_bits)] =
			(struct cached_id){ id, entry->attr };
	}
}

__attribute__((noinline)) struct attr *attrs_find(const struct attrs *attrs, uint64_t id)
{
	struct attr_id *entry = find_id(attrs, id);

	return entry ? entry->attr : NULL;
}

void attrs_mark_cpu_wide(struct attrs *attrs, uint64_t id)
{
	struct attr_id *entry = find_id(attrs, id);

	if (entry)
		entry->is_cpu_wide = true;
}

/* The assumption spares each read a test. */
static inline struct bytes record_bytes(const struct record *record)
{
	if (!record->start)
		__builtin_unreachable();
	return bytes_of(record->start, record->header.size);
}

static inline uint64_t word_of_sample(const struct record *record, uint16_t offset,
				      uint64_t otherwise)
{
	return offset ? bytes_field(record_bytes(record), offset, WORD) : otherwise;
}

static inline int id_of_sample(const struct record *record, uint16_t offset, size_t index)
{
	return offset ? (int)bytes_field(record_bytes(record), offset + index * sizeof(int),
					 sizeof(int))
		      : -1;
}

/* perf ensures that all events have their id at the same offset. */
static inline const struct attr *attr_of_sample(const struct attrs *attrs,
						const struct record *record)
{
	const struct cached_id *cached;
	uint64_t id;

	if (!attrs->id_offset)
		return attrs->count ? attrs->at[0] : NULL;
	id = word_of_sample(record, attrs->id_offset, 0);
	cached = &attrs->by_low_bits[id % ARRAY_SIZE(attrs->by_low_bits)];
	return cached->id == id && cached->attr ? cached->attr : attrs_find(attrs, id);
}

static struct bytes field_at_end(const struct record *record, uint64_t fields_after)
{
	struct bytes body = record_body(record);

	bytes_take(&body, body.left - WORD * (words_of(fields_after) + 1));
	return body;
}

/* The records that perf synthesizes have the id 0, and the sample_id of the first event. */
static uint64_t fields_at_end(const struct attrs *attrs, const struct record *record)
{
	const struct attr *attr = attrs->count ? attrs->at[0] : NULL;
	uint64_t fields = attr ? attr->perf.sample_type : 0;
	struct bytes id =
		field_at_end(record, fields & PERF_SAMPLE_IDENTIFIER ? 0 : fields & AFTER_ID);

	if (fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID))
		attr = attrs_find(attrs, bytes_u64(&id)) ?: attr;
	return attr && attr->perf.sample_id_all ? attr->perf.sample_type : 0;
}

/* Reads a field of a record's sample_id, given the fields that may follow it. */
static uint64_t word_at_end(const struct attrs *attrs, const struct record *record, uint64_t field,
			    uint64_t fields_after, uint64_t otherwise)
{
	uint64_t fields = fields_at_end(attrs, record);
	struct bytes value = field_at_end(record, fields & fields_after);

	return fields & field ? bytes_u64(&value) : otherwise;
}

/* One damaged time would stretch the whole window. Only samples have a known range. */
static inline bool is_plausible(const struct attrs *attrs, uint64_t time)
{
	if (!attrs->last_time || time >= MAX_TIME)
		return time < MAX_TIME;
	/* perf's off-CPU samples have a made-up time near 2^64, which it states as the last. */
	return time <= MIN(attrs->last_time, MAX_TIME) + TIME_SLACK_NS &&
	       time + TIME_SLACK_NS >= attrs->first_time;
}

static bool is_off_cpu_sum(const struct attr *attr, uint64_t time)
{
	return time >= MAX_TIME && attr_is_off_cpu(attr);
}

static struct stamp stamp_at_end(const struct attrs *attrs, const struct record *record)
{
	uint64_t time = word_at_end(attrs, record, PERF_SAMPLE_TIME, AFTER_TIME, 0);

	return (struct stamp){ time < MAX_TIME ? time : 0,
			       (int)word_at_end(attrs, record, PERF_SAMPLE_CPU, AFTER_CPU, -1) };
}

struct stamp attrs_stamp(const struct attrs *attrs, const struct record *record)
{
	const struct attr *attr;
	uint64_t time;

	if (record->header.type != PERF_RECORD_SAMPLE)
		return stamp_at_end(attrs, record);
	attr = attr_of_sample(attrs, record);
	if (!attr)
		return (struct stamp){ 0, -1 };
	time = word_of_sample(record, attr->offsets.time, 0);
	if (!is_plausible(attrs, time))
		time = is_off_cpu_sum(attr, time) ? TIME_AT_END : 0;
	return (struct stamp){ time, id_of_sample(record, attr->offsets.cpu, 0) };
}

bool attrs_are_monotonic(const struct attrs *attrs)
{
	const struct perf_event_attr *first = attrs->count ? &attrs->at[0]->perf : NULL;

	return first && first->use_clockid && first->clockid == CLOCK_MONOTONIC;
}

bool attrs_have_user_chains(const struct attrs *attrs)
{
	pointers_for_each(attr, attrs->at, attrs->count) {
		if (attr_has_chains(attr) && !attr->perf.exclude_callchain_user &&
		    !attr_is_dummy(attr))
			return true;
	}
	return false;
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

static inline struct bytes take_counts(struct bytes *body, uint64_t format)
{
	uint64_t count;

	if (!(format & PERF_FORMAT_GROUP))
		return take_words(body, 1, 1 + words_of(format & (READ_TIMES | READ_EXTRAS)));
	count = bytes_u64(body);
	skip_words(body, format & READ_TIMES);
	return take_words(body, count, 1 + words_of(format & READ_EXTRAS));
}

/*
 * Each thread that inherits an event has its own counter, under the same id. perf up to 6.12 also
 * sets `inherit` on a CPU-wide event, where it has no effect.
 */
static struct reading *last_reading(struct attrs *attrs, const struct attr_id *id, int tid)
{
	struct reading_key key = { id->id, id->attr->perf.inherit && !id->is_cpu_wide ? tid : -1 };

	return hash_get(attrs->readings, key, &key, sizeof(key));
}

const struct attr *sample_next_count(struct attrs *attrs, struct sample *sample)
{
	uint64_t format = sample->attr->perf.read_format;

	while (sample->counts.left) {
		uint64_t value = bytes_u64(&sample->counts);
		struct reading *last;
		struct attr_id *id;

		skip_words(&sample->counts, format & PERF_FORMAT_GROUP ? 0 : format & READ_TIMES);
		id = find_id(attrs, word_if(&sample->counts, format & PERF_FORMAT_ID, 0));
		skip_words(&sample->counts, format & PERF_FORMAT_LOST);
		if (!id)
			continue;
		last = last_reading(attrs, id, sample->tid);
		/* A lower value means that a new thread has reused the tid. */
		sample->period = value - (value < last->value ? 0 : last->value);
		last->value = value;
		if (sample->period)
			return id->attr;
	}
	return NULL;
}

/* Reads the fields from the raw data to the user stack. Registers and stacks may be empty. */
static void read_dump(struct bytes *body, struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->attr->perf;
	uint64_t fields = attr->sample_type, abi, used;
	struct bytes registers, stack;

	if (fields & PERF_SAMPLE_BRANCH_STACK) {
		uint64_t count = bytes_u64(body);

		skip_words(body, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
		take_words(body, count, 3 + words_of(attr->branch_sample_type & BRANCH_COUNTERS));
	}
	abi = word_if(body, fields & PERF_SAMPLE_REGS_USER, 0);
	registers = take_words(body, abi ? words_of(attr->sample_regs_user) : 0, 1);
	stack = bytes_part(body, word_if(body, fields & PERF_SAMPLE_STACK_USER, 0));
	used = word_if(body, stack.left, 0);
	sample->has_user_mode = abi;
	if (abi == PERF_SAMPLE_REGS_ABI_64 && fields & PERF_SAMPLE_STACK_USER) {
		sample->user_registers = registers;
		sample->user_stack = bytes_part(&stack, MIN(used, stack.left));
	}
}

static uint64_t read_cgroup(struct bytes *body, const struct perf_event_attr *attr)
{
	uint64_t fields = attr->sample_type;

	skip_words(body, fields & (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC |
				   PERF_SAMPLE_TRANSACTION));
	if (word_if(body, fields & PERF_SAMPLE_REGS_INTR, 0))
		skip_words(body, attr->sample_regs_intr);
	skip_words(body, fields & PERF_SAMPLE_PHYS_ADDR);
	return bytes_u64(body);
}

/* Returns false if the variable-size fields overrun the record. */
static inline bool read_varying_fields(struct bytes body, struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->attr->perf;
	uint64_t fields = attr->sample_type;
	const struct bytes none = { 0 };

	sample->counts = fields & PERF_SAMPLE_READ ? take_counts(&body, attr->read_format) : none;
	sample->chain =
		fields & PERF_SAMPLE_CALLCHAIN ? take_words(&body, bytes_u64(&body), 1) : none;
	sample->raw = fields & PERF_SAMPLE_RAW ? bytes_part(&body, bytes_u32(&body)) : none;
	sample->user_registers = none;
	sample->user_stack = none;
	sample->has_user_mode = false;
	sample->cgroup = 0;
	if (body.overrun)
		return false;
	if (fields & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CGROUP))
		read_dump(&body, sample);
	if (fields & PERF_SAMPLE_CGROUP)
		sample->cgroup = read_cgroup(&body, attr);
	return true;
}

/* From perf 6.16, the real fields are in the raw data. Neither layout says where the task slept. */
static bool read_off_cpu_fields(struct sample *sample)
{
	struct bytes raw = sample->raw, leaf;

	sample->cpu = -1;
	sample->mode = PERF_RECORD_MISC_USER;
	if (!(sample->attr->perf.sample_type & PERF_SAMPLE_RAW))
		return true;
	sample->pid = (int)bytes_u32(&raw);
	sample->tid = (int)bytes_u32(&raw);
	sample->period = bytes_u64(&raw);
	leaf = sample->chain = take_words(&raw, bytes_u64(&raw), 1);
	sample->cgroup = bytes_u64(&raw);
	bytes_take(&leaf, WORD); /* PERF_CONTEXT_USER */
	sample->ip = bytes_u64(&leaf);
	return !raw.overrun;
}

bool attrs_read_sample(const struct attrs *attrs, const struct record *record,
		       struct sample *sample)
{
	const struct attr *attr = sample->attr = attr_of_sample(attrs, record);

	if (!attr)
		return false;
	sample->mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->ip = word_of_sample(record, attr->offsets.ip, 0);
	sample->pid = id_of_sample(record, attr->offsets.task, 0);
	sample->tid = id_of_sample(record, attr->offsets.task, 1);
	sample->time = word_of_sample(record, attr->offsets.time, 0);
	sample->cpu = id_of_sample(record, attr->offsets.cpu, 0);
	sample->period = word_of_sample(record, attr->offsets.period, attr->perf.sample_period);
	return read_varying_fields(bytes_after(record_bytes(record), attr->offsets.end), sample) &&
	       (!attr_is_off_cpu(attr) || read_off_cpu_fields(sample)) &&
	       (!attr->offsets.time || is_plausible(attrs, sample->time) ||
		is_off_cpu_sum(attr, sample->time));
}

void attrs_release(struct attrs *attrs)
{
	for (size_t i = 0; i < attrs->count; i++)
		free(attrs->at[i]);
	free(attrs->at);
	hash_free(attrs->ids, free);
	hash_free(attrs->readings, free);
}

bool attr_is_dummy(const struct attr *attr)
{
	return attr->perf.type == PERF_TYPE_SOFTWARE && attr->perf.config == PERF_COUNT_SW_DUMMY;
}

/* If perf was killed, events have no names, and any bpf-output event may be offcpu-time. */
bool attr_is_off_cpu(const struct attr *attr)
{
	return attr->perf.config == PERF_COUNT_SW_BPF_OUTPUT &&
	       attr->perf.type == PERF_TYPE_SOFTWARE &&
	       (!*attr->name || text_starts_with(attr->name, "offcpu-time"));
}

bool attr_has_chains(const struct attr *attr)
{
	return (attr->perf.sample_type & PERF_SAMPLE_CALLCHAIN) || attr_is_off_cpu(attr);
}
