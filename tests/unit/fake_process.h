/* Runs a runtime's walk and its naming on bytes that stand for a process. */
#pragma once

#include "runtimes/runtime.h"
#include "shared/unwind_frame.h"

#define FAKE_MAX_STEPS 2000

/* The process's memory follows, from address 0. */
struct fake_head {
	uint8_t kind;
	uint8_t flags;
	struct kw_frame frame;
	uint64_t thread_pointer;
	uint64_t registers[32];
	uint64_t layout[KW_LAYOUT_WORDS];
};

#define FAKE_ARM64 1
#define FAKE_LINES 2

/* Returns the frames that got a name, to be released. Each native frame takes 64 bytes of stack. */
struct source_frames fake_process_walk(const void *bytes, size_t size);
