#include "runtimes/runtime.h"

#include "symbols/proc.h"
#include "util/mem.h"
#include "util/units.h"

/* A JVM takes some milliseconds from being loaded to having its first code. */
#define START_STEP_NS (2 * NS_PER_MS)
#define START_WAIT_NS NS_PER_S

const struct runtime *const runtimes[KW_RUNTIME_KINDS] = {
#define X(name) &name##_runtime,
	RUNTIME_LIST(X)
#undef X
};

static void add_segments(struct kw_runtime_build *build, const struct image *image)
{
	size_t count = 0;

	array_for_each(segment, image->segments, image->nr_segments) {
		/* A mapping starts at a page, which may be before the start of its segment. */
		uint64_t before = segment->p_offset % getpagesize();

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
		    count == KW_RUNTIME_SEGMENTS)
			continue;
		build->segments[count++] = (struct kw_load_segment){ segment->p_offset - before,
								     segment->p_memsz + before,
								     segment->p_vaddr - before };
		build->end = MAX(build->end, segment->p_vaddr + segment->p_memsz);
	}
}

static uint64_t bias_of(const struct kw_runtime_build *build, struct loaded_code loaded)
{
	array_for_each(segment, build->segments, KW_RUNTIME_SEGMENTS) {
		if (loaded.offset - segment->offset < segment->size)
			return loaded.start - loaded.offset + segment->offset - segment->address;
	}
	return 0;
}

static struct detection detect_once(const struct image *image, struct loaded_code loaded)
{
	for (unsigned int kind = 0; kind < KW_RUNTIME_KINDS; kind++) {
		struct candidate candidate = { .image = image, .memory = memory_of(loaded.pid) };
		struct detection detection = { .build.kind = kind };

		add_segments(&detection.build, image);
		candidate.bias = bias_of(&detection.build, loaded);
		runtimes[kind]->detect(&candidate, &detection);
		if (detection.verdict != VERDICT_ABSENT)
			return detection;
	}
	return (struct detection){ .verdict = VERDICT_ABSENT };
}

struct detection runtime_detect(int fd, struct loaded_code loaded)
{
	struct timespec step = timespec_from_ns(START_STEP_NS);
	struct detection detection = { .verdict = VERDICT_ABSENT };
	struct image image;
	bool is_open = image_open(&image, fd);
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + START_WAIT_NS;

	while (is_open) {
		detection = detect_once(&image, loaded);
		if (detection.verdict != VERDICT_LATER || !loaded.pid ||
		    process_is_gone(loaded.pid) || clock_ns(CLOCK_MONOTONIC) > deadline_ns)
			break;
		nanosleep(&step, NULL);
	}
	return image_close(&image) ? detection : (struct detection){ .verdict = VERDICT_ABSENT };
}

void source_frames_add(struct source_frames *frames, struct source_frame frame)
{
	*array_push(frames->at, frames->count) = frame;
}

void source_frames_release(struct source_frames *frames)
{
	array_for_each(frame, frames->at, frames->count) {
		free(frame->name);
		free(frame->object);
		free(frame->line);
	}
	free(frames->at);
}
