#include "runtimes/hotspot/scopes.h"

#include "symbols/unwind/decode.h"
#include "util/mem.h"

/* In a record's flags: the interpreter would start that bytecode again, as after a trap. */
#define REEXECUTE 1

#define MAX_INSTRUCTION_BYTES 15
#define WINDOW_BYTES 512
#define MAX_PATHS 8
#define MAX_PATH_INSTRUCTIONS 200
#define MAX_TRAP_INSTRUCTIONS 40

struct record {
	uint32_t scope; /* or 0 */
	bool reexecutes;
};

static int32_t member_of(const struct scope_search *search, size_t index, size_t offset)
{
	return (int32_t)bytes_field(search->records, index * search->layout->pc_bytes + offset,
				    sizeof(int32_t));
}

static struct record record_at(const struct scope_search *search, uint64_t address)
{
	const struct hotspot_layout *layout = search->layout;
	int64_t offset = (int64_t)(address - search->code);

	for (size_t first = 0, end = search->records.left / MAX(layout->pc_bytes, 1);
	     first < end;) {
		size_t middle = (first + end) / 2;
		int32_t found = member_of(search, middle, layout->pc_offset);

		if (found == offset)
			return (struct record){ member_of(search, middle, layout->pc_scope),
						member_of(search, middle, layout->pc_flags) &
							REEXECUTE };
		if (found < offset)
			first = middle + 1;
		else
			end = middle;
	}
	return (struct record){ 0 };
}

/* A position in the code, with a copy of the bytes around it. */
struct cursor {
	uint64_t pc;
	uint64_t start;
	size_t size;
	uint8_t window[WINDOW_BYTES];
};

/* Moves on to the next instruction, or to the target of a jump. `target` becomes an address. */
static struct instruction advance(const struct scope_search *search, struct cursor *cursor)
{
	struct instruction instruction;

	if (cursor->pc < cursor->start ||
	    cursor->pc - cursor->start + MAX_INSTRUCTION_BYTES > cursor->size) {
		cursor->start = cursor->pc;
		cursor->size = search->memory->read(search->memory, cursor->window, WINDOW_BYTES,
						    cursor->pc);
	}
	instruction = decode(
		bytes_after(bytes_of(cursor->window, cursor->size), cursor->pc - cursor->start),
		search->layout->is_arm64);
	instruction.target = (int64_t)(cursor->pc + instruction.target);
	if (!cursor->size || (instruction.flow == FLOW_JUMP && !instruction.has_target))
		instruction.flow = FLOW_TRAP;
	cursor->pc = instruction.flow == FLOW_JUMP ? (uint64_t)instruction.target
						   : cursor->pc + instruction.length;
	return instruction;
}

/* A check that fails leads straight to the call of a trap, which has the scope of that check. */
static uint32_t scope_of_trap(const struct scope_search *search, uint64_t pc)
{
	struct cursor cursor = { .pc = pc };
	enum flow flow = FLOW_NEXT;
	struct record record;

	for (int i = 0; i < MAX_TRAP_INSTRUCTIONS && (flow == FLOW_NEXT || flow == FLOW_JUMP); i++)
		flow = advance(search, &cursor).flow;
	record = record_at(search, cursor.pc);
	return flow == FLOW_CALL && record.reexecutes ? record.scope : 0;
}

struct paths {
	uint64_t starts[MAX_PATHS];
	size_t count;
};

/* Takes no branch, but adds its target to the paths. `returns` is set if the method ends first. */
static uint32_t follow(const struct scope_search *search, struct paths *paths, size_t index,
		       bool *returns)
{
	struct cursor cursor = { .pc = paths->starts[index] };
	uint32_t scope = record_at(search, cursor.pc).scope;

	for (int i = 0; i < MAX_PATH_INSTRUCTIONS && !scope; i++) {
		struct instruction instruction = advance(search, &cursor);

		*returns = instruction.flow == FLOW_RETURN;
		if (*returns || instruction.flow == FLOW_TRAP || cursor.pc == paths->starts[index])
			break;
		if (instruction.flow == FLOW_BRANCH) {
			scope = scope_of_trap(search, instruction.target);
			if (paths->count < MAX_PATHS)
				paths->starts[paths->count++] = instruction.target;
		}
		scope = scope ?: record_at(search, cursor.pc).scope;
	}
	return scope;
}

uint32_t scope_find(const struct scope_search *search, uint64_t pc)
{
	struct paths paths = { { pc }, 1 };
	bool returns = false;
	uint32_t scope = 0;

	for (size_t i = 0; i < paths.count && !scope && !returns; i++)
		scope = follow(search, &paths, i, &returns);
	return scope;
}
