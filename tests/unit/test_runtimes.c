/*
 * The readers of runtimes on small processes that are built here, whole and then damaged; and the
 * generations of sites. With a directory as its argument, it saves those processes for the fuzzer.
 */
#include "fake_process.h"
#include "live/stacks/sites.h"
#include "runtimes/hotspot/layout.h"
#include "runtimes/python/layout.h"
#include "unit.h"
#include "util/mem.h"

#include <stdio.h>

#define MEMORY_BYTES 4096
#define DAMAGED_COPIES 3000

struct process {
	struct fake_head head;
	uint8_t memory[MEMORY_BYTES];
};

static const char *seed_directory;

#define PUT(process, address, ...)                                                                 \
	memcpy((process)->memory + (address), (uint64_t[]){ __VA_ARGS__ },                         \
	       sizeof((uint64_t[]){ __VA_ARGS__ }))

#define PUT_TEXT(process, address, text)                                                           \
	memcpy((process)->memory + (address), text, sizeof(text) - 1)

static void put_string(struct process *process, size_t address, const char *text)
{
	PUT(process, address + PYTHON_LENGTH, strlen(text), ~0ULL,
	    PYTHON_COMPACT | PYTHON_ASCII | 1 << 2);
	memcpy(process->memory + address + 40, text, strlen(text) + 1);
}

/* One thread, with a frame at 400 that an entry frame at 2000 has called. */
static void make_python(struct process *process)
{
	*process = (struct process){ .head = { KW_RUNTIME_python, FAKE_LINES, .frame.sp = 1900,
					       .thread_pointer = 77777 } };
	*(struct python_layout *)process->head.layout =
		(struct python_layout){ .interpreters = 8,
					.interpreter_threads = 8,
					.thread_id = 16,
					.thread_frame = 24,
					.minor = 13,
					.anchor = PYTHON_BY_ENTRY,
					.frame_size = 32,
					.frame_previous = 8,
					.frame_position = 16,
					.frame_owner = 24,
					.code_size = 200,
					.code_first_line = 16,
					.code_parts = { 24, 32, 40 },
					.ascii_text = 40,
					.compact_text = 56 };
	PUT(process, 8, 96);
	PUT(process, 96, 0, 200);
	PUT(process, 200, 0, 0, 77777, 400);
	PUT(process, 400, 600, 2000, 600 + 200 + 6, 0);
	PUT(process, 2000, 0, 0, 0, 3);
	PUT(process, 600, 1, 1000, 10, 1104, 1200, 1304);
	PUT(process, 1000 + PYTHON_TYPE_SIZE, 200);
	put_string(process, 1104, "Shop.order");
	put_string(process, 1200, "/srv/shop.py");
	/* Two units on the next line, then two that are 5 lines further on. */
	PUT(process, 1304 + PYTHON_LENGTH, 5, ~0ULL);
	PUT_TEXT(process, 1304 + PYTHON_BYTES_DATA, "\xd9\x00\x00\xe9\x0a");
}

static const struct hotspot_layout small_jvm = { .heaps = 8,
						 .interpreter = 16,
						 .major = 17,
						 .array_data = 8,
						 .heap_segment_map = 16,
						 .heap_segment_shift = 32,
						 .space_high = 8,
						 .queue_limit = 8,
						 .block_bytes = 8,
						 .blob_bytes = 96,
						 .blob_header_bytes = 8,
						 .blob_frame_words = 12,
						 .blob_code = 16,
						 .nmethod_bytes = 96,
						 .nmethod_method = 24,
						 .nmethod_entry = 32,
						 .nmethod_deopt = 40,
						 .nmethod_scopes = 48,
						 .nmethod_metadata = 56,
						 .nmethod_pcs = 64,
						 .nmethod_pcs_end = 72,
						 .nmethod_id = 92,
						 .pc_bytes = 16,
						 .pc_scope = 4,
						 .pc_flags = 8,
						 .const_bytes = 32,
						 .const_words = 8,
						 .const_flags = 12,
						 .const_code_bytes = 16,
						 .const_name = 24,
						 .pool_bytes = 16,
						 .pool_source = 8,
						 .symbol_length = 4,
						 .symbol_text = 6 };

/* The pc is in a compiled `a.B.outer`, in the inlined `inner`. The interpreter has called it. */
static void make_java(struct process *process)
{
	*process = (struct process){ .head = { KW_RUNTIME_hotspot, FAKE_LINES, .frame.pc = 2200,
					       .frame.sp = 3000 } };
	*(struct hotspot_layout *)process->head.layout = small_jvm;
	PUT(process, 8, 32, 48);
	PUT(process, 32, 1, 64, 2800, 64, 72);
	PUT(process, 72, 2048, 2944, 120, 0, 7);
	PUT_TEXT(process, 120, "\0\1\2\3");
	PUT(process, 2056, 0, 96 | 4ULL << 32, 2160, 400, 2160, 0, 2400, 2448 - 2056, 2320 - 2056,
	    2336 - 2056);
	PUT_TEXT(process, 2200, "\x90\x74\x00\xff\xd0"); /* nop; je; call rax */
	PUT(process, 2320, (2205 - 2160) | 4ULL << 32);
	PUT_TEXT(process, 2400, "\0\0\1\1\1\2\3");
	PUT(process, 2448, 400, 408);
	PUT(process, 3016, 3200, 2810);
	PUT(process, 3200 - 3 * 8, 400);
	PUT(process, 400, 504, 600);
	PUT(process, 504, 704, 6 | 1ULL << 32, 8, 1, 0, 3);
	PUT(process, 600, 704, 6 | 1ULL << 32, 8, 2, 0, 4 | (2 << 3 | 1) << 8);
	PUT(process, 704, 800, 3, 0, 904, 920, 936);
	PUT(process, 800, 952);
	PUT_TEXT(process, 904, "\0\0\0\0\5\0outer");
	PUT_TEXT(process, 920, "\0\0\0\0\5\0inner");
	PUT_TEXT(process, 936, "\0\0\0\0\6\0B.java");
	PUT_TEXT(process, 952, "\0\0\0\0\3\0a/B");
}

static void assert_frames(const struct process *process, const char *wanted)
{
	struct source_frames frames = fake_process_walk(process, sizeof(*process));
	char text[256] = "";

	array_for_each(frame, frames.at, frames.count)
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s %s;", frame->name,
			 frame->line);
	source_frames_release(&frames);
	assert_string_equal(text, wanted);
}

static void save_seed(const struct process *process, const char *name)
{
	autofree char *path = mem_format("%s/%s", seed_directory, name);
	FILE *file = mem_check(fopen(path, "w"));

	assert_int_equal(fwrite(process, sizeof(*process), 1, file), 1);
	fclose(file);
}

/* The sanitizers judge each walk. Some damage must show, or the walks read nothing. */
static void damage(const struct process *whole, const char *name)
{
	size_t changed = 0;

	if (seed_directory)
		save_seed(whole, name);
	random_seed(20);
	for (int i = 0; i < DAMAGED_COPIES; i++) {
		struct process copy = *whole;
		uint64_t *words = (uint64_t *)&copy;
		struct source_frames frames;

		for (int hits = 0; hits < 8; hits++)
			words[1 + random_below(sizeof(copy) / sizeof(*words) - 1)] =
				random_below(2) ? random_below(MEMORY_BYTES / 8) * 8
						: random_duration(0, 63);
		frames = fake_process_walk(&copy, sizeof(copy));
		changed += !frames.count;
		source_frames_release(&frames);
	}
	assert_in_range(changed, 1, DAMAGED_COPIES / 2);
}

static void a_python_process_is_read_whole_and_safely_when_damaged(void **state)
{
	struct process process;

	make_python(&process);
	assert_frames(&process, "Shop.order shop.py:16;");
	damage(&process, "python");
}

static void a_jvm_is_read_whole_and_safely_when_damaged(void **state)
{
	struct process process;

	make_java(&process);
	assert_frames(&process, "a.B.inner B.java:5;a.B.outer B.java:3;a.B.outer B.java:3;");
	damage(&process, "java");
}

static void a_site_outlives_two_generations_only_if_it_is_used(void **state)
{
	struct source_frame frame = { "order", "shop.py", NULL };
	struct sites sites = { 0 };

	sites_name(&sites, 1, "python", &(struct source_frames){ &frame, 1 });
	sites_name(&sites, 2, "python", &(struct source_frames){ &frame, 1 });
	assert_false(sites_age(&sites, 1 << 20));
	assert_true(sites_age(&sites, 0));
	assert_non_null(sites_find(&sites, 1));
	assert_true(sites_age(&sites, 0));
	assert_null(sites_find(&sites, 2));
	assert_string_equal(sites_find(&sites, 1)->frames->name, "order");
	sites_release(&sites);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_python_process_is_read_whole_and_safely_when_damaged),
		cmocka_unit_test(a_jvm_is_read_whole_and_safely_when_damaged),
		cmocka_unit_test(a_site_outlives_two_generations_only_if_it_is_used),
	};

	seed_directory = argc > 1 ? argv[1] : NULL;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
