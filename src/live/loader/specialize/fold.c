/* Constant propagation over the registers. Values on the stack are left to the verifier. */
#include "live/loader/specialize/code.h"

#include "util/mem.h"

#include <stdint.h>

struct value {
	enum {
		VALUE_UNKNOWN,
		VALUE_NUMBER,
		VALUE_ADDRESS
	} kind;
	uint64_t bits; /* an address is an offset into the constants */
};

struct registers {
	struct value at[MAX_BPF_REG];
};

enum outcome {
	MAY_JUMP = 1,
	MAY_FALL_THROUGH = 2
};

struct folder {
	struct code *code;
	const struct constants *constants;
	struct registers **arrivals; /* what holds whenever a jump or a call leads there */
	bool is_stale;		     /* an arrival has changed since the sweep passed it */
};

static struct value number(uint64_t bits)
{
	return (struct value){ VALUE_NUMBER, bits };
}

static bool is_zero(struct value value)
{
	return value.kind == VALUE_NUMBER && !value.bits;
}

static bool is_64_bit(const struct bpf_insn *at)
{
	return BPF_CLASS(at->code) == BPF_ALU64 || BPF_CLASS(at->code) == BPF_JMP;
}

static struct value operand_of(const struct bpf_insn *at, const struct registers *registers)
{
	return BPF_SRC(at->code) == BPF_X ? registers->at[at->src_reg] : number(at->imm);
}

static struct value compute_numbers(const struct bpf_insn *at, uint64_t a, uint64_t b)
{
	uint64_t mask = is_64_bit(at) ? UINT64_MAX : UINT32_MAX;
	uint64_t shift = b % (is_64_bit(at) ? 64 : 32);

	switch (BPF_OP(at->code)) {
	case BPF_MOV:
		return number(b & mask);
	case BPF_ADD:
		return number((a + b) & mask);
	case BPF_SUB:
		return number((a - b) & mask);
	case BPF_MUL:
		return number(a * b & mask);
	case BPF_AND:
		return number(a & b & mask);
	case BPF_OR:
		return number((a | b) & mask);
	case BPF_XOR:
		return number((a ^ b) & mask);
	case BPF_LSH:
		return number(a << shift & mask);
	case BPF_RSH:
		return number((a & mask) >> shift);
	default:
		return (struct value){ 0 };
	}
}

/* An offset marks the signed forms of some operations. */
static struct value compute(const struct bpf_insn *at, const struct registers *registers)
{
	struct value a = registers->at[at->dst_reg], b = operand_of(at, registers);
	int operation = BPF_OP(at->code);

	if (at->off)
		return (struct value){ 0 };
	if (operation == BPF_MOV && is_64_bit(at))
		return b;
	if (operation == BPF_AND && (is_zero(a) || is_zero(b)))
		return number(0);
	if (b.kind != VALUE_NUMBER)
		return (struct value){ 0 };
	if (a.kind == VALUE_NUMBER || operation == BPF_MOV)
		return compute_numbers(at, a.bits, b.bits);
	if (a.kind == VALUE_ADDRESS && operation == BPF_ADD && is_64_bit(at))
		return (struct value){ VALUE_ADDRESS, a.bits + b.bits };
	return (struct value){ 0 };
}

static struct value load(const struct folder *folder, const struct bpf_insn *at, struct value from)
{
	static const size_t sizes[] = { [BPF_B] = 1, [BPF_H] = 2, [BPF_W] = 4, [BPF_DW] = 8 };
	uint64_t offset = from.bits + at->off, bits = 0;
	size_t size = sizes[BPF_SIZE(at->code)];

	if (from.kind != VALUE_ADDRESS || BPF_MODE(at->code) != BPF_MEM ||
	    offset > folder->constants->size - size)
		return (struct value){ 0 };
	memcpy(&bits, (const char *)folder->constants->bytes + offset, size); /* little-endian */
	return number(bits);
}

static struct value load_64(const struct folder *folder, const struct bpf_insn *at)
{
	if (at->src_reg == BPF_PSEUDO_MAP_VALUE && at->imm == folder->constants->fd)
		return (struct value){ VALUE_ADDRESS, at[1].imm };
	return at->src_reg ? (struct value){ 0 }
			   : number((uint64_t)at[1].imm << 32 | (uint32_t)at->imm);
}

static void execute(const struct folder *folder, const struct bpf_insn *at,
		    struct registers *registers)
{
	if (instruction_is_alu(at)) {
		registers->at[at->dst_reg] = compute(at, registers);
	} else if (BPF_CLASS(at->code) == BPF_LDX) {
		registers->at[at->dst_reg] = load(folder, at, registers->at[at->src_reg]);
	} else if (at->code == OPCODE_LOAD_64) {
		registers->at[at->dst_reg] = load_64(folder, at);
	} else if (at->code == OPCODE_CALL) {
		memset(registers->at, 0, BPF_REG_6 * sizeof(*registers->at));
	} else if (BPF_CLASS(at->code) == BPF_STX && BPF_MODE(at->code) == BPF_ATOMIC &&
		   at->imm & BPF_FETCH) {
		registers->at[at->imm == BPF_CMPXCHG ? BPF_REG_0 : at->src_reg] =
			(struct value){ 0 };
	}
}

static bool compare(const struct bpf_insn *at, uint64_t a, uint64_t b)
{
	int unsigned_order = is_64_bit(at) ? COMPARE(a, b) : COMPARE((uint32_t)a, (uint32_t)b);
	int signed_order =
		is_64_bit(at) ? COMPARE((int64_t)a, (int64_t)b) : COMPARE((int32_t)a, (int32_t)b);
	const bool holds[] = {
		[BPF_JEQ >> 4] = unsigned_order == 0,
		[BPF_JNE >> 4] = unsigned_order != 0,
		[BPF_JGT >> 4] = unsigned_order > 0,
		[BPF_JGE >> 4] = unsigned_order >= 0,
		[BPF_JLT >> 4] = unsigned_order<0, [BPF_JLE >> 4] = unsigned_order <= 0,
						[BPF_JSGT >> 4] = signed_order> 0,
		[BPF_JSGE >> 4] = signed_order >= 0,
		[BPF_JSLT >> 4] = signed_order < 0,
		[BPF_JSLE >> 4] = signed_order <= 0,
		[BPF_JSET >> 4] = a & b & (is_64_bit(at) ? UINT64_MAX : UINT32_MAX),
	};

	return holds[BPF_OP(at->code) >> 4];
}

/* Returns a mask of enum outcome. */
static int outcomes_of(const struct bpf_insn *at, const struct registers *registers)
{
	struct value a, b;

	if (!instruction_is_jump(at))
		return instruction_falls_through(at) ? MAY_FALL_THROUGH : 0;
	if (at->code == OPCODE_GOTO)
		return MAY_JUMP;
	a = registers->at[at->dst_reg];
	b = operand_of(at, registers);
	if (a.kind != VALUE_NUMBER || b.kind != VALUE_NUMBER)
		return MAY_JUMP | MAY_FALL_THROUGH;
	return compare(at, a.bits, b.bits) ? MAY_JUMP : MAY_FALL_THROUGH;
}

/* Keeps in `into` what both agree on. Returns whether that changed it. */
static bool registers_meet(struct registers *into, const struct registers *other)
{
	bool changed = false;

	for (int i = 0; i < MAX_BPF_REG; i++) {
		struct value *value = &into->at[i];

		if (value->kind &&
		    (value->kind != other->at[i].kind || value->bits != other->at[i].bits)) {
			*value = (struct value){ 0 };
			changed = true;
		}
	}
	return changed;
}

static void arrive(struct folder *folder, int from, int to, const struct registers *registers)
{
	struct registers **arrival = &folder->arrivals[to];
	bool changed = !*arrival || registers_meet(*arrival, registers);

	if (!*arrival)
		*arrival = mem_dup(registers, sizeof(*registers));
	folder->is_stale |= changed && to <= from;
}

static bool fits_immediate(const struct bpf_insn *at, struct value value)
{
	return value.kind == VALUE_NUMBER &&
	       (!is_64_bit(at) || (int64_t)value.bits == (int32_t)value.bits);
}

/* The verifier refuses an immediate that is a divisor of zero, or too long a shift. */
static bool takes_any_immediate(const struct bpf_insn *at)
{
	int operation = BPF_OP(at->code);

	if (!instruction_is_alu(at))
		return instruction_is_jump(at);
	return operation == BPF_ADD || operation == BPF_SUB || operation == BPF_MUL ||
	       operation == BPF_AND || operation == BPF_OR || operation == BPF_XOR;
}

static struct bpf_insn with_operands_swapped(struct bpf_insn jump)
{
	static const __u8 mirrored[] = {
		[BPF_JGT >> 4] = BPF_JLT,   [BPF_JLT >> 4] = BPF_JGT,	[BPF_JGE >> 4] = BPF_JLE,
		[BPF_JLE >> 4] = BPF_JGE,   [BPF_JSGT >> 4] = BPF_JSLT, [BPF_JSLT >> 4] = BPF_JSGT,
		[BPF_JSGE >> 4] = BPF_JSLE, [BPF_JSLE >> 4] = BPF_JSGE,
	};
	int operation = mirrored[BPF_OP(jump.code) >> 4] ?: BPF_OP(jump.code);

	return (struct bpf_insn){ BPF_CLASS(jump.code) | operation | BPF_X, jump.src_reg,
				  jump.dst_reg, .off = jump.off };
}

/* A decided branch stays as a goto: 6.1 refuses a loop whose back edge is no jump. */
static struct bpf_insn rewritten(struct bpf_insn at, int outcomes, const struct registers *before,
				 struct value result)
{
	struct bpf_insn set = { BPF_ALU64 | BPF_MOV, at.dst_reg, .imm = (int32_t)result.bits };

	if (instruction_is_jump(&at) && outcomes != (MAY_JUMP | MAY_FALL_THROUGH))
		return (struct bpf_insn){ OPCODE_GOTO,
					  .off = (short)(outcomes == MAY_JUMP ? at.off : 0) };
	if ((instruction_is_alu(&at) || BPF_CLASS(at.code) == BPF_LDX) &&
	    fits_immediate(&set, result))
		return set;
	if (!takes_any_immediate(&at) || BPF_SRC(at.code) != BPF_X)
		return at;
	if (instruction_is_jump(&at) && fits_immediate(&at, before->at[at.dst_reg]))
		at = with_operands_swapped(at);
	if (!fits_immediate(&at, before->at[at.src_reg]))
		return at;
	return (struct bpf_insn){ at.code & ~BPF_X, at.dst_reg, 0, at.off,
				  (int32_t)before->at[at.src_reg].bits };
}

static void sweep(struct folder *folder, bool rewrites)
{
	struct bpf_insn *instructions = folder->code->instructions;
	struct registers registers = { 0 };
	int outcomes = MAY_FALL_THROUGH;

	for (int i = 0; i < folder->code->count; i += instruction_length(instructions + i)) {
		struct bpf_insn *at = instructions + i;
		struct registers before;

		if (folder->arrivals[i] && outcomes & MAY_FALL_THROUGH)
			registers_meet(&registers, folder->arrivals[i]);
		else if (folder->arrivals[i])
			registers = *folder->arrivals[i];
		else if (!(outcomes & MAY_FALL_THROUGH))
			continue;
		outcomes = outcomes_of(at, &registers);
		if (outcomes & MAY_JUMP)
			arrive(folder, i, i + 1 + at->off, &registers);
		if (instruction_names_function(at))
			arrive(folder, i, i + 1 + at->imm, &(struct registers){ 0 });
		if (rewrites)
			before = registers;
		execute(folder, at, &registers);
		if (rewrites)
			*at = rewritten(*at, outcomes, &before, registers.at[at->dst_reg]);
	}
}

void code_fold_constants(struct code *code, const struct constants *constants)
{
	struct folder folder = { code, constants,
				 .arrivals = mem_alloc(code->count, sizeof(struct registers *)) };

	do {
		folder.is_stale = false;
		sweep(&folder, false);
	} while (folder.is_stale);
	sweep(&folder, true);
	for (int i = 0; i < code->count; i++)
		free(folder.arrivals[i]);
	free(folder.arrivals);
}
