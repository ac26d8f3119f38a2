#include "runtimes/runtime.h"

#include "symbols/proc.h"
#include "util/mem.h"
#include "util/units.h"



/* A JVM takes some milliseconds from being loaded to having its first code. */
#define START_STEP_NS (2 * NS_PER_MS)
#define START_STEPS 500

const struct runtime *const runtimes[KW_RUNTIME_KINDS] = {
#define X(name) &name##_runtime,
	RUNTIME_LIST(X)
#undef X
};

static void add_segments(struct kw_runtime_build *build, const struct image *image)
{
	size_t count = 0;

	array_for_each(segment, image->segments, image->nr_segments) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & (PF_X | PF_W)) ||
		    count == KW_RUNTIME_SEGMENTS)
			continue;
		build->segments[count++] =
			(struct kw_load_segment){ segment->p_offset, segment->p_memsz,
						  segment->p_vaddr, segment->p_flags & PF_X };
		build->end = MAX(build->end, segment->p_vaddr + segment->p_memsz);
	}
}

/* A mapping starts at a page, which may be before the start of its segment. */
static uint64_t bias_of(const struct image *image, struct loaded_code loaded)
{
	array_for_each(segment, image->segments, image->nr_segments) {
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    loaded.offset < segment->p_offset + segment->p_filesz)
			return loaded.start - loaded.offset + segment->p_offset - segment->p_vaddr;
	}
	return 0;
}

static struct detection detect_once(const struct image *image, struct loaded_code loaded)
{
	for (unsigned int kind = 0; kind < KW_RUNTIME_KINDS; kind++) {
		struct candidate candidate = { image, memory_of(loaded.pid), bias_of(image, loaded) };
		struct detection detection = { .build.kind = kind };

		runtimes[kind]->detect(&candidate, &detection);
		if (detection.verdict == VERDICT_ABSENT)
			continue;
		add_segments(&detection.build, image);
		return detection;
	}
	return (struct detection){ VERDICT_ABSENT };
}

struct detection runtime_detect(int fd, struct loaded_code loaded)
{
	struct timespec step = timespec_from_ns(START_STEP_NS);
	struct detection detection = { VERDICT_ABSENT };
	struct image image;
	bool is_open = image_open(&image, fd);

	for (int i = 0; is_open && i < START_STEPS; i++) {
		detection = detect_once(&image, loaded);
		if (detection.verdict != VERDICT_LATER || !loaded.pid || process_is_gone(loaded.pid))
			break;
		nanosleep(&step, NULL);
	}
	return image_close(&image) ? detection : (struct detection){ VERDICT_ABSENT };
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
