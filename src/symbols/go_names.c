#include "symbols/go_names.h"

#include "symbols/go_table.h"
#include "symbols/unwind/decode.h"
#include "util/mem.h"

/* The indexes of the inlining tree in a function's data, and of its table among the values. */
#define DATA_INLINE_TREE 3
#define VALUES_INLINE_INDEX 2

#define MAX_PATH_BYTES 4096
#define X86_CALL_BYTES 5
#define ARM64_CALL_BYTES 4

/* A node of a function's inlining tree. */
struct inlined_call {
	uint32_t name;
	uint32_t call_site; /* from the entry, to an instruction that has the call's line */
};

static uint32_t u32_or(struct bytes array, uint64_t index, uint32_t otherwise)
{
	uint32_t value;

	array = bytes_after(array, index * sizeof(value));
	value = bytes_u32(&array);
	return array.overrun ? otherwise : value;
}

/* "file.go:12", to be freed; or NULL. */
static char *line_at(const struct go_table *table, const struct go_function *function,
		     uint64_t address)
{
	int32_t file = go_value_at(table, function, function->files, address);
	int32_t line = go_value_at(table, function, function->lines, address);
	struct bytes rest = bytes_after(
		table->files, u32_or(table->units, (uint64_t)function->unit + file, UINT32_MAX));
	const char *path;

	rest.left = MIN(rest.left, MAX_PATH_BYTES);
	path = bytes_text(&rest);
	return file >= 0 && line >= 0 && *path ? mem_format("%s:%d", basename(path), line) : NULL;
}

/* Returns false if the address is in no inlined call. */
static bool find_call(const struct go_table *table, const struct go_function *function,
		      uint64_t address, struct inlined_call *call)
{
	uint32_t tree = u32_or(function->data, DATA_INLINE_TREE, UINT32_MAX);
	int32_t index = go_value_at(table, function,
				    u32_or(function->more_values, VALUES_INLINE_INDEX, 0), address);
	struct bytes nodes = image_at(table->image, table->at.funcdata + tree);
	uint64_t name_word = table->is_go_1_18 ? 5ULL * index + 3 : 4ULL * index + 1;

	if (tree == UINT32_MAX || index < 0)
		return false;
	call->name = u32_or(nodes, name_word, UINT32_MAX);
	call->call_site = u32_or(nodes, name_word + 1, UINT32_MAX);
	/* If a later Go moves the trees, what is read is unlikely to be the start of a name. */
	return call->call_site < function->end - function->entry && *go_name(table, call->name) &&
	       !*go_name(table, call->name - 1);
}

/* A caller's offset is that of the last byte of its call. */
static void find_callee(struct symbol_query *query, const struct go_table *table, uint64_t address)
{
	uint64_t length = table->image->arm64 ? ARM64_CALL_BYTES : X86_CALL_BYTES;
	uint64_t start = address + 1 - length;
	struct instruction call = decode(image_at(table->image, start), table->image->arm64);
	struct go_function callee;

	if (call.flow != FLOW_CALL || !call.has_target || call.length != length ||
	    !go_function_find(table, start + call.target, &callee))
		return;
	query->callee = mem_strdup(go_name(table, callee.name));
	query->callee_offset = image_offset(table->image, callee.entry);
}

static void answer(struct symbol_query *query, const struct go_table *table,
		   const struct go_function *function, struct resolve_options options)
{
	uint64_t address = image_address(table->image, query->offset);
	struct inlined_call call;

	query->name = mem_strdup(go_name(table, function->name));
	if (options.by_frame_pointer) {
		query->lacks_frame = !go_value_at(table, function, function->depths, address) &&
				     !(function->flags & (GO_TOP_FRAME | GO_WRITES_SP));
		find_callee(query, table, address);
	}
	query->line = options.lines ? line_at(table, function, address) : NULL;
	while (options.inlines && query->nr_inlines < MAX_INLINES &&
	       find_call(table, function, address, &call)) {
		*array_push(query->inlines, query->nr_inlines) =
			(struct inlined){ mem_strdup(go_name(table, call.name)), query->line };
		address = function->entry + call.call_site;
		query->line = options.lines ? line_at(table, function, address) : NULL;
	}
}

void go_resolve(const struct query_batch *batch, const struct image *image)
{
	struct go_function function;
	struct go_table table;

	if (!go_table_open(&table, image, batch->object->go))
		return;
	batch->object->go = table.at;
	array_for_each(query, batch->queries, batch->count) {
		if (go_function_find(&table, image_address(image, query->offset), &function) &&
		    *go_name(&table, function.name))
			answer(query, &table, &function, batch->options);
	}
}
