/*
 * The interface of a language runtime. Each folder here is one, and defines NAME_runtime. Its
 * walk.h runs in the kernel, and has the other half of the interface; see shared/runtime_walk.h.
 */
#pragma once

#include "runtimes/memory.h"
#include "symbols/image.h"

/* A file that may hold a runtime. */
struct candidate {
	const struct image *image;
	struct memory memory; /* of a process that has loaded it; the pid is 0 if there is none */
	uint64_t bias;	      /* in that process */
};

enum verdict {
	VERDICT_ABSENT,
	VERDICT_KNOWN,
	VERDICT_UNKNOWN, /* a version or build whose layout is not known */
	VERDICT_DENIED,	 /* the process may not be read */
	VERDICT_LATER,	 /* it takes a process that has started the runtime */
};

struct detection {
	enum verdict verdict;
	char version[128]; /* such as "Python 3.8" */
	struct kw_runtime_build build;
};

/* A frame of the language. */
struct source_frame {
	char *name;
	char *object; /* its file, or a name in brackets */
	char *line;   /* "file.py:12", or NULL */
};

struct source_frames {
	struct source_frame *at; /* the innermost first */
	size_t count;
};

struct runtime {
	const char *language; /* frames have this as their `runtime` */
	const char *versions; /* those that are known, for the note on others */

	/* Globs for the native functions that only run calls, which end in NULL; or NULL. */
	const char *const *interpreter;

	/* Sets the verdict. Of a known build it fills all but the kind and the segments. */
	void (*detect)(struct candidate *candidate, struct detection *detection);

	/* Adds the site's frames, if it has any. Returns false if they may be wrong. */
	bool (*name)(const void *layout, const struct kw_name_request *request,
		     struct memory *memory, struct source_frames *frames);
};

#define X(name) extern const struct runtime name##_runtime;
RUNTIME_LIST(X)
#undef X

extern const struct runtime *const runtimes[KW_RUNTIME_KINDS];

/* Where a process has mapped code of a file. */
struct loaded_code {
	int pid; /* or 0 */
	uint64_t start;
	uint64_t offset;
};

/* It waits for a runtime that is starting, and may block on the file or on the process. */
struct detection runtime_detect(int fd, struct loaded_code loaded);

/* Takes the strings, which are to be freed. */
void source_frames_add(struct source_frames *frames, struct source_frame frame);
void source_frames_release(struct source_frames *frames);
