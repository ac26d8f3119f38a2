/* A profile in pprof's format: a protocol buffer, in gzip. */
#include "data/profile/states.h"
#include "pprof.pb-c.h"
#include "util/gzip.h"
#include "util/hash.h"
#include "util/text.h"
#include "view/text/notes.h"

#include <obstack.h>
#include <zlib.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

#define MAX_LABELS 12

/* The id of a string, a mapping or a function. The key is pointers to the profile's strings. */
struct id_entry {
	UT_hash_handle hh;
	const void *key[2];
	uint64_t number;
};

struct encoder {
	Pprof__Profile message;
	struct obstack memory; /* holds the message's parts, except its strings */
	struct id_entry *strings, *mappings, *functions;
};

#define parts_new(encoder, type, count)                                                            \
	((type *)obstack_alloc(&(encoder)->memory, (count) * sizeof(type)))

/* Adds a copy of a message to a list that has room. */
#define list_add(encoder, list, count, part)                                                       \
	((list)[(count)++] = obstack_copy(&(encoder)->memory, &(part), sizeof(part)))

/* Finds or adds the key, and returns a pointer to its id, which is 0 for a new key. */
static uint64_t *id_of(struct id_entry **table, const void *first, const void *second)
{
	const void *key[2] = { first, second };

	return &hash_get(*table, key, key, sizeof(key))->number;
}

static int64_t add_string(struct encoder *encoder, const char *text)
{
	Pprof__Profile *message = &encoder->message;

	*array_push(message->string_table, message->n_string_table) = text_escape(text);
	return (int64_t)message->n_string_table - 1;
}

/* Deduplicates by address, so `text` must outlive the encoder. */
static int64_t string_of(struct encoder *encoder, const char *text)
{
	uint64_t *number = id_of(&encoder->strings, text, NULL);

	if (text && !*number)
		*number = add_string(encoder, text);
	return (int64_t)*number;
}

static uint64_t mapping_of(struct encoder *encoder, const struct frame *frame)
{
	uint64_t *id = id_of(&encoder->mappings, frame->object, frame->build_id);
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	if (frame->object && !*id) {
		*id = mapping.id = encoder->message.n_mapping + 1;
		mapping.memory_limit = INT64_MAX;
		mapping.filename = string_of(encoder, frame->object);
		mapping.build_id = string_of(encoder, frame->build_id);
		mapping.has_functions = true;
		list_add(encoder, encoder->message.mapping, encoder->message.n_mapping, mapping);
	}
	return *id;
}

static uint64_t function_of(struct encoder *encoder, const struct frame *frame)
{
	const char *script = frame_is_in_script(frame) ? frame->object : NULL;
	uint64_t *id = id_of(&encoder->functions, frame->name, script ?: frame->srcline);
	const char *colon = frame->srcline && !script ? strrchr(frame->srcline, ':') : NULL;
	autofree char *file =
		colon ? mem_format("%.*s", (int)(colon - frame->srcline), frame->srcline) : NULL;
	Pprof__Function function = PPROF__FUNCTION__INIT;

	if (!*id) {
		*id = function.id = encoder->message.n_function + 1;
		function.name = string_of(encoder, frame->name);
		function.filename = file ? add_string(encoder, file) : string_of(encoder, script);
		list_add(encoder, encoder->message.function, encoder->message.n_function, function);
	}
	return *id;
}

static void add_location(struct encoder *encoder, const struct frame *frame)
{
	const char *colon = frame->srcline ? strrchr(frame->srcline, ':') : NULL;
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT;

	line.function_id = function_of(encoder, frame);
	line.line = colon ? strtol(colon + 1, NULL, 10) : 0;
	location.id = encoder->message.n_location + 1;
	location.mapping_id = mapping_of(encoder, frame);
	location.address = frame->offset;
	location.line = parts_new(encoder, Pprof__Line *, 1);
	list_add(encoder, location.line, location.n_line, line);
	list_add(encoder, encoder->message.location, encoder->message.n_location, location);
}

static void add_label(struct encoder *encoder, Pprof__Sample *sample, const char *key,
		      const char *text, int id)
{
	Pprof__Label label = PPROF__LABEL__INIT;

	label.key = string_of(encoder, key);
	label.str = string_of(encoder, text);
	label.num = MAX(id, 0);
	/* pprof drops a 0 that has no unit. The key is the unit that it would assume. */
	label.num_unit = text ? 0 : label.key;
	if (text || id != NO_ID)
		list_add(encoder, sample->label, sample->n_label, label);
}

static void write_message(FILE *out, const Pprof__Profile *message)
{
	autofree uint8_t *packed = mem_alloc(pprof__profile__get_packed_size(message), 1);

	fwrite(packed, 1, pprof__profile__pack(message, packed), out);
}

/* Concatenated protocol buffers parse as one message, so each sample is written at once. */
static void write_sample(struct encoder *encoder, FILE *out, const struct stack *stack,
			 const struct profile *profile)
{
	size_t nr_events = profile->events.count;
	Pprof__Profile message = PPROF__PROFILE__INIT;
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	sample.location_id = parts_new(encoder, uint64_t, stack->depth);
	for (size_t i = 0; i < stack->depth; i++)
		sample.location_id[sample.n_location_id++] = stack->frames[i] + 1;
	sample.value = parts_new(encoder, int64_t, 2 * nr_events);
	for (size_t i = 0; i < nr_events; i++) {
		sample.value[sample.n_value++] = (int64_t)stack->counts[i].samples;
		sample.value[sample.n_value++] = (int64_t)stack->counts[i].period;
	}
	sample.label = parts_new(encoder, Pprof__Label *, MAX_LABELS);
	add_label(encoder, &sample, "comm", stack->comm, NO_ID);
	add_label(encoder, &sample, "host", stack->host, NO_ID);
	add_label(encoder, &sample, "context", stack->context, NO_ID);
	add_label(encoder, &sample, "cgroup", stack->task.cgroup.path, NO_ID);
	add_label(encoder, &sample, "container", stack->task.cgroup.container, NO_ID);
	add_label(encoder, &sample, "pod", stack->task.cgroup.pod, NO_ID);
	add_label(encoder, &sample, "namespace", stack->task.cgroup.namespace, NO_ID);
	add_label(encoder, &sample, "user", stack->task.user, NO_ID);
	if (profile_states(profile) & STATES_OFF_CPU)
		add_label(encoder, &sample, "state", state_names[stack->state], NO_ID);
	add_label(encoder, &sample, "pid", NULL, stack->task.id.pid);
	add_label(encoder, &sample, "tid", NULL, stack->task.id.tid);
	add_label(encoder, &sample, "cpu", NULL, stack->cpu);
	message.sample = &(Pprof__Sample *){ &sample };
	message.n_sample = 1;
	write_message(out, &message);
	obstack_free(&encoder->memory, sample.location_id);
}

static void add_value_type(struct encoder *encoder, const char *name, const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = add_string(encoder, name);
	type.unit = string_of(encoder, unit);
	list_add(encoder, encoder->message.sample_type, encoder->message.n_sample_type, type);
}

/* A single clock event gets the names of Go's CPU profiles, which continuous profilers expect. */
static void add_events(struct encoder *encoder, const struct perf_events *events)
{
	Pprof__Profile *message = &encoder->message;
	bool single = events->count == 1;

	message->sample_type = parts_new(encoder, Pprof__ValueType *, 2 * events->count);
	array_for_each(event, events->at, events->count) {
		autofree char *samples = mem_format("%s_samples", event->name);
		bool clock = perf_event_is_clock(event);

		add_value_type(encoder, single ? "samples" : samples, "count");
		add_value_type(encoder,
			       single && clock && !perf_event_has_sleeps(event) ? "cpu"
										: event->name,
			       clock ? "nanoseconds" : "count");
	}
	message->period_type = message->sample_type[1];
	message->period = (int64_t)events->at->period;
	message->default_sample_type = message->period_type->type;
}

static void add_losses(struct encoder *encoder, const struct snapshot *snapshot)
{
	Pprof__Profile *message = &encoder->message;

	message->comment = parts_new(encoder, int64_t, LOSSES);
	for (enum loss loss = 0; loss < LOSSES; loss++) {
		autofree char *text = notes_loss_text(snapshot, loss);

		if (text)
			message->comment[message->n_comment++] = add_string(encoder, text);
	}
}

static void encode(struct encoder *encoder, FILE *out, const struct snapshot *snapshot)
{
	const struct profile *profile = snapshot->profile;
	Pprof__Profile *message = &encoder->message;

	add_string(encoder, "");
	add_events(encoder, &profile->events);
	add_losses(encoder, snapshot);
	message->time_nanos = (int64_t)snapshot->wall_ns;
	message->duration_nanos = (int64_t)snapshot_length(snapshot);
	message->mapping = parts_new(encoder, Pprof__Mapping *, profile->nr_frames);
	message->function = parts_new(encoder, Pprof__Function *, profile->nr_frames);
	message->location = parts_new(encoder, Pprof__Location *, profile->nr_frames);
	for (size_t i = 0; i < profile->nr_frames; i++)
		add_location(encoder, profile->frames[i]);
	for (size_t i = 0; i < profile->nr_stacks; i++)
		write_sample(encoder, out, profile->stacks[i], profile);
	write_message(out, message);
}

static void print(const struct view *view, const struct page *page)
{
	struct encoder encoder = { .message = PPROF__PROFILE__INIT };
	FILE *out = gzip_begin(view->out, Z_DEFAULT_COMPRESSION, NULL);

	obstack_init(&encoder.memory);
	encode(&encoder, out, page->snapshot);
	fclose(out);
	notes_print_losses(stderr, page->snapshot);
	for (size_t i = 0; i < encoder.message.n_string_table; i++)
		free(encoder.message.string_table[i]);
	free(encoder.message.string_table);
	hash_free(encoder.strings, free);
	hash_free(encoder.mappings, free);
	hash_free(encoder.functions, free);
	obstack_free(&encoder.memory, NULL);
}

const struct format format_pprof = {
	.name = "pprof",
	.extension = ".pb.gz",
	.one_document = true,
	.is_binary = true,
	.every_stack = true,
	.print = print,
};
