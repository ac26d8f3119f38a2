#include "perfdata/chain.h"

#define DEFAULT_LIMIT 127

/* From Linux 6.19: the user part comes in a later record. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* They stand for the frames that are in no file. */
static struct object unknown, truncated, guest;

struct chain chain_of(struct sideband *sideband, const struct thread *thread,
		      const struct sample *sample, bool with_callers)
{
	const struct perf_event_attr *attr = &sample->attr->perf;
	struct chain chain = { .kernel = sideband_layout(sideband, &sideband->kernel_space),
			       .user = sideband_layout(sideband, thread->process),
			       .ip = sample->ip,
			       .mode = sample->mode };

	if (with_callers && (attr->sample_type & PERF_SAMPLE_CALLCHAIN)) {
		chain.addresses = sample->chain.at;
		chain.count = sample->chain.left / sizeof(uint64_t);
		chain.limit =
			MIN(attr->sample_max_stack ?: DEFAULT_LIMIT, CHAIN_MAX_PLACES / 2 - 2);
		chain.lacks_user = attr->exclude_callchain_user && chain.user->space.count;
	}
	return chain;
}

static inline uint16_t mode_of(uint64_t context)
{
	if (context == (uint64_t)PERF_CONTEXT_KERNEL)
		return PERF_RECORD_MISC_KERNEL;
	return context == (uint64_t)PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER
						      : PERF_RECORD_MISC_CPUMODE_UNKNOWN;
}

/* `last` is the mapping of the frame before, which mostly holds this one too. */
static inline struct place place_of(const struct chain *chain, uint16_t mode, uint64_t address,
				    const struct mapping **last)
{
	const struct layout *layout = mode == PERF_RECORD_MISC_KERNEL ? chain->kernel : chain->user;
	const struct mapping *mapping = *last;

	if (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER)
		return (struct place){ &unknown, 0 };
	if (!mapping || address < mapping->start || address >= mapping->end)
		mapping = *last = space_find(&layout->space, address);
	if (mapping && mapping->object)
		return (struct place){ mapping->object,
				       address - mapping->start + mapping->offset };
	if (mode == PERF_RECORD_MISC_KERNEL)
		return (struct place){ NULL, address };
	return mapping ? (struct place){ layout->jit, address } : (struct place){ &unknown, 0 };
}

/*
 * A return address is after its call, and perhaps already in the next function or line. In the
 * kernel an address may also be where an interrupt came, so those stay as they are.
 *
 * Addresses that are not code make one frame, or none at the end, where they are only the data that
 * a walk by frame pointers strayed into.
 */
size_t chain_places(const struct chain *chain, struct place places[CHAIN_MAX_PLACES])
{
	const struct mapping *last = NULL;
	size_t count = 1, sure = 1, seen = 0, seen_in_mode = 0;
	bool cut = chain->lacks_user;
	uint16_t mode = chain->mode;

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER) {
		places[0] = (struct place){ &guest, 0 };
		return 1;
	}
	places[0] = place_of(chain, mode, chain->ip, &last);
	for (size_t i = 0; i < chain->count && seen < chain->limit; i++) {
		bool is_call = mode == PERF_RECORD_MISC_USER && seen_in_mode;
		uint64_t address;

		memcpy(&address, chain->addresses + i * sizeof(address), sizeof(address));
		if (address == CONTEXT_USER_DEFERRED) {
			cut = true;
			break;
		}
		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			mode = mode_of(address);
			seen_in_mode = 0;
			last = NULL;
			continue;
		}
		seen_in_mode++;
		if (!seen++ && mode == chain->mode)
			continue;
		places[count] = place_of(chain, mode, address - is_call, &last);
		if (places[count].object != &unknown || seen_in_mode == 1)
			sure = ++count;
		else
			count += places[count - 1].object != &unknown;
	}
	if (cut || (chain->limit && seen == chain->limit && sure == count))
		places[sure++] = (struct place){ &truncated, 0 };
	return sure;
}

struct frame place_frame(struct place place)
{
	if (place.object == &guest)
		return (struct frame){ .name = FRAME_GUEST, .object = FRAME_GUEST };
	if (place.object == &unknown || place.object == &truncated)
		return (struct frame){ .name = place.object == &unknown ? ROW_UNKNOWN
									: FRAME_TRUNCATED };
	return (struct frame){ .offset = place.offset, .unnamed = place.object };
}

struct frame frame_prepare(struct sideband *sideband, const struct frame *frame,
			   uint64_t lost[LOSSES])
{
	struct object *object = frame->unnamed;
	struct frame named = *frame;

	if (frame->name)
		return named;
	if (object && object->kind == OBJECT_PROGRAM) {
		named = (struct frame){ .name = object->path,
					.object = BPF_OBJECT,
					.offset = frame->offset,
					.kind = FRAME_KERNEL };
	} else if (!object || object->kind == OBJECT_MODULE) {
		named = kernel_frame(&sideband->kernel, object, frame->offset);
		lost[LOSS_KERNEL_SYMBOLS] += strcmp(named.name, ROW_UNKNOWN) == 0;
	} else {
		recorded_hold(&sideband->files, object);
	}
	return named;
}
