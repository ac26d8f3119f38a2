/* Recognises CPython by its exported symbols, and knows the layout of each version. */
#include "runtimes/python/layout.h"
#include "runtimes/python/name.h"
#include "symbols/exports.h"
#include "symbols/unwind/fde.h"
#include "util/mem.h"

#include <dwarf.h>
#include <stdio.h>

#define LOOP "_PyEval_EvalFrameDefault"

/* As in PY_VERSION_HEX. Layouts change until the first release candidate. */
#define MINOR_OF(version) ((version) >> 16 & 0xff)
#define LEVEL_OF(version) ((version) >> 4 & 0xf)
#define LEVEL_CANDIDATE 0xc
#define RELEASE(minor) (3U << 24 | (minor) << 16 | 0xf0)

/* From 3.13, _PyRuntime starts with a table of offsets. These are places in that table. */
#define DEBUG_COOKIE "xdebugpy"
#define DEBUG_FREE_THREADED 16
#define DEBUG_INTERPRETERS 40
#define DEBUG_INTERPRETER_NEXT 64
#define DEBUG_INTERPRETER_THREADS 72

struct debug_places {
	uint16_t thread_id;
	uint16_t thread_frame;
	uint16_t frame_owner;
	uint16_t code_size;
};

#define BEFORE_3_11                                                                                \
	.interpreters = 32, .interpreter_threads = 8, .thread_id = 176, .thread_frame = 24,        \
	.frame_previous = 24, .frame_code = 32, .frame_size = 112, .code_size = 176,               \
	.code_first_line = 40, .code_parts = { 112, 104, 120 }, .ascii_text = 48,                  \
	.compact_text = 72

#define FROM_3_12                                                                                  \
	.frame_previous = 8, .frame_position = 56, .code_first_line = 68,                          \
	.code_parts = { 128, 112, 136 }, .ascii_text = 40, .compact_text = 56

/* `interpreters` is an offset in _PyRuntime here. */
static const struct version {
	struct python_layout layout;
	struct debug_places debug;
} versions[] = {
	{ .layout = { .minor = 9,
		      .anchor = PYTHON_BY_ADDRESS,
		      BEFORE_3_11,
		      .frame_position = 104,
		      .frame_stack_top = 72 } },
	{ .layout = { .minor = 10,
		      .anchor = PYTHON_BY_CFRAME,
		      BEFORE_3_11,
		      .frame_position = 96,
		      .frame_stack_top = 80,
		      .thread_cframe = 48,
		      .cframe_previous = 8 } },
	{ .layout = { .minor = 11,
		      .anchor = PYTHON_BY_CFRAMES,
		      .interpreters = 40,
		      .interpreter_threads = 16,
		      .thread_id = 152,
		      .thread_cframe = 56,
		      .cframe_previous = 16,
		      .cframe_frame = 8,
		      .frame_size = 64,
		      .frame_previous = 48,
		      .frame_code = 32,
		      .frame_position = 56,
		      .code_size = 184,
		      .code_first_line = 72,
		      .code_parts = { 128, 112, 136 },
		      .ascii_text = 48,
		      .compact_text = 72 } },
	{ .layout = { .minor = 12,
		      .anchor = PYTHON_BY_CFRAMES,
		      FROM_3_12,
		      .interpreters = 40,
		      .interpreter_threads = 72,
		      .thread_id = 136,
		      .thread_cframe = 56,
		      .cframe_previous = 8,
		      .frame_size = 72,
		      .frame_owner = 70,
		      .code_size = 192 } },
	{ { .minor = 13, .anchor = PYTHON_BY_ENTRY, FROM_3_12, .frame_size = 72 },
	  { 192, 184, 264, 344 } },
	{ { .minor = 14, .anchor = PYTHON_BY_ENTRY, FROM_3_12, .frame_size = 80 },
	  { 216, 208, 288, 384 } },
	{ { .minor = 15, .anchor = PYTHON_BY_ENTRY, FROM_3_12, .frame_size = 80 },
	  { 240, 208, 352, 448 } },
};

/* Before 3.11 no variable has the version, but each release exported something new. */
static uint32_t version_of(const struct image *image)
{
	static const struct {
		const char *symbol;
		uint32_t version;
	} firsts[] = {
		{ "Py_NewRef", RELEASE(10) },
		{ "PyFrame_GetBack", RELEASE(9) },
		{ "PyConfig_Read", RELEASE(8) },
		{ "PyContext_New", RELEASE(7) },
		{ LOOP, RELEASE(6) },
		{ "PyCoro_New", RELEASE(5) },
		{ "PyCapsule_New", 2 << 24 | 7 << 16 | 0xf0 },
	};
	struct export variable = export_find(image, "Py_Version");
	struct bytes value = image_at(image, variable.address);

	if (variable.address)
		return bytes_u32(&value);
	array_for_each(first, firsts, ARRAY_SIZE(firsts)) {
		if (export_find(image, first->symbol).address)
			return first->version;
	}
	return 0;
}

static uint64_t word_at(struct bytes table, size_t place)
{
	return bytes_field(table, place, sizeof(uint64_t));
}

/* Returns what is unusual about the build, or NULL. */
static const char *read_debug_offsets(struct python_layout *layout, struct bytes table,
				      struct debug_places places)
{
	if (table.left < strlen(DEBUG_COOKIE) ||
	    memcmp(table.at, DEBUG_COOKIE, strlen(DEBUG_COOKIE)) != 0)
		return " without its table of offsets";
	if (word_at(table, DEBUG_FREE_THREADED))
		return " without the GIL";
	layout->interpreters = word_at(table, DEBUG_INTERPRETERS);
	layout->interpreter_next = word_at(table, DEBUG_INTERPRETER_NEXT);
	layout->interpreter_threads = word_at(table, DEBUG_INTERPRETER_THREADS);
	layout->thread_id = word_at(table, places.thread_id);
	layout->thread_frame = word_at(table, places.thread_frame);
	layout->frame_owner = word_at(table, places.frame_owner);
	layout->code_size = word_at(table, places.code_size);
	return NULL;
}

/* A fork or a build option that changes the header of objects, or code objects, shows here. */
static const char *check_code_type(const struct image *image, const struct python_layout *layout)
{
	struct bytes type = image_at(image, export_find(image, "PyCode_Type").address);

	return word_at(type, PYTHON_TYPE_SIZE) == layout->code_size
		       ? NULL
		       : " with objects of another layout";
}

struct cold_search {
	const struct image *image;
	struct python_range *loop;
	bool follows_loop;
};

/* GCC describes a function's cold part right after it, with the frame set up from the start. */
static void find_cold_part(const struct fde *fde, void *context)
{
	struct cold_search *search = context;
	uint64_t address = image_address(search->image, fde->start);
	struct bytes instructions = fde->instructions;
	unsigned int first = bytes_uint(&instructions, 1);

	if (search->follows_loop && (first == DW_CFA_def_cfa || first == DW_CFA_def_cfa_offset))
		search->loop[1] = (struct python_range){ address, fde->end - fde->start };
	search->follows_loop = address == search->loop->start;
}

/* Returns NULL, or words to put after the version in the note. */
static const char *describe(const struct image *image, const struct version *version,
			    struct kw_runtime_build *build)
{
	struct python_layout *layout = (void *)build->layout;
	struct export state = export_find(image, "_PyRuntime"), loop = export_find(image, LOOP);
	const char *oddity = NULL;

	*layout = version->layout;
	if (!state.address || !loop.address)
		return " without its exported state";
	if (version->debug.thread_id)
		oddity = read_debug_offsets(layout, image_at(image, state.address), version->debug);
	layout->interpreters += state.address;
	/* The GIL is the only condition in there. */
	build->lock_start = state.address;
	build->lock_bytes = state.size;
	if (layout->anchor == PYTHON_BY_ADDRESS) {
		layout->loop[0] = (struct python_range){ loop.address, loop.size };
		fde_visit(image, find_cold_part,
			  &(struct cold_search){ image, layout->loop, false });
	}
	return oddity ?: check_code_type(image, layout);
}

static void detect(struct candidate *candidate, struct detection *detection)
{
	const struct image *image = candidate->image;
	const char *oddity = "";
	uint32_t number;

	if (!export_find(image, "PyEval_EvalFrameEx").address && !export_find(image, LOOP).address)
		return;
	number = version_of(image);
	array_for_each(version, versions, ARRAY_SIZE(versions)) {
		if (number >> 16 == RELEASE(version->layout.minor) >> 16)
			oddity = LEVEL_OF(number) < LEVEL_CANDIDATE
					 ? " before its release"
					 : describe(image, version, &detection->build);
	}
	detection->verdict = oddity ? VERDICT_UNKNOWN : VERDICT_KNOWN;
	snprintf(detection->version, sizeof(detection->version), "Python %u.%u%s", number >> 24,
		 MINOR_OF(number), oddity ?: "");
}

static const char *const interpreter[] = {
	"_PyEval_Eval*",
	"_PyEval_Vector*",
	"_PyEval_Frame*",
	"_PyEvalFramePush*",
	"_PyFrame_*",
	"PyEval_Eval*",
	"_TAIL_CALL_*",
	"*[vV]ector[cC]all*",
	"*PyObject_Call*",
	"_PyObject_FastCall*",
	"_PyObject_MakeTpCall*",
	"_Py*_StackRef*",
	"call_function*",
	"do_call_core*",
	"function_code_fastcall*",
	"cfunction_call*",
	"method_call*",
	"slot_tp_call*",
	"slot_tp_init*",
	"type_call*",
	"gen_send_ex*",
	"gen_iternext*",
	NULL,
};

const struct runtime python_runtime = {
	.language = "python",
	.versions = "3.9 to 3.15 with the GIL",
	.interpreter = interpreter,
	.detect = detect,
	.name = python_name,
};
