/* Dead code elimination: by reachability, and then by the liveness of registers. */
#include "live/loader/specialize/code.h"

#include "util/mem.h"

#include <stdint.h>

#define REGISTER(number) (1U << (number))
#define ARGUMENTS (REGISTER(BPF_REG_6) - REGISTER(BPF_REG_1))

/* What is known of one instruction. */
struct site {
	bool is_reached;
	bool is_kept;
	uint16_t live; /* the registers whose values before it are used */
	int position;  /* in the new program: its own, or that of the next one that is kept */
};

static void reach(const struct code *code, struct site *sites, int index)
{
	for (bool goes_on = true; goes_on && !sites[index].is_reached;) {
		const struct bpf_insn *at = &code->instructions[index];

		sites[index].is_reached = true;
		if (instruction_is_jump(at))
			reach(code, sites, index + 1 + at->off);
		else if (instruction_names_function(at))
			reach(code, sites, index + 1 + at->imm);
		goes_on = instruction_falls_through(at);
		index += instruction_length(at);
	}
}

/* These have no effect either. Without its prototype, any other callee may read five arguments. */
static bool calls_without_arguments(const struct bpf_insn *at)
{
	return at->code == OPCODE_CALL && !at->src_reg &&
	       (at->imm == BPF_FUNC_ktime_get_ns || at->imm == BPF_FUNC_get_smp_processor_id ||
		at->imm == BPF_FUNC_get_current_task_btf);
}

/* That register is `dst_reg`, which for a call is 0. */
static bool only_sets_register(const struct bpf_insn *at)
{
	return instruction_is_alu(at) || BPF_CLASS(at->code) == BPF_LDX ||
	       (at->code == OPCODE_LOAD_64 && !instruction_names_function(at)) ||
	       calls_without_arguments(at);
}

/* The registers that are live before an instruction, given those after it. */
static unsigned int live_before(const struct bpf_insn *at, unsigned int after)
{
	unsigned int source = REGISTER(at->src_reg), target = REGISTER(at->dst_reg);
	unsigned int operand = BPF_SRC(at->code) == BPF_X ? source : 0;

	if (at->code == OPCODE_CALL)
		return (after & ~(ARGUMENTS | REGISTER(BPF_REG_0))) |
		       (calls_without_arguments(at) ? 0 : ARGUMENTS);
	if (at->code == OPCODE_EXIT)
		return REGISTER(BPF_REG_0);
	if (at->code == OPCODE_GOTO)
		return after;
	if (at->code == OPCODE_LOAD_64)
		return after & ~target;
	switch (BPF_CLASS(at->code)) {
	case BPF_LDX:
		return (after & ~target) | source;
	case BPF_ST:
		return after | target;
	case BPF_STX:
		return after | target | source | (at->imm == BPF_CMPXCHG ? REGISTER(BPF_REG_0) : 0);
	default:
		return instruction_is_alu(at) && BPF_OP(at->code) == BPF_MOV
			       ? (after & ~target) | operand
			       : after | target | operand;
	}
}

static bool changes_nothing(const struct bpf_insn *at)
{
	return !at->imm && (at->code == (BPF_ALU64 | BPF_OR) || at->code == (BPF_ALU64 | BPF_ADD));
}

/* Returns whether anything more has become live. */
static bool sweep_backwards(const struct code *code, struct site *sites)
{
	bool changed = false;

	for (int i = code->count - 1; i >= 0; i--) {
		const struct bpf_insn *at = &code->instructions[i];
		unsigned int live = 0;

		if (!sites[i].is_reached)
			continue;
		if (instruction_falls_through(at))
			live |= sites[i + instruction_length(at)].live;
		if (instruction_is_jump(at))
			live |= sites[i + 1 + at->off].live;
		sites[i].is_kept = !only_sets_register(at) ||
				   (live & REGISTER(at->dst_reg) && !changes_nothing(at));
		if (sites[i].is_kept)
			live = live_before(at, live);
		changed |= live != sites[i].live;
		sites[i].live = live;
	}
	return changed;
}

static void keep_functions(struct code *code, const struct site *sites)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < code->nr_functions; i++) {
		const struct site *start = &sites[code->functions[i].insn_off];

		if (start->is_reached)
			code->functions[kept++] =
				(struct bpf_func_info){ start->position,
							code->functions[i].type_id };
	}
	code->nr_functions = kept;
}

/* Of the lines that now begin at one instruction, that instruction is the last one's. */
static void keep_lines(struct code *code, const struct site *sites)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < code->nr_lines; i++) {
		struct bpf_line_info line = code->lines[i];
		int end = i + 1 < code->nr_lines ? (int)code->lines[i + 1].insn_off : code->count;

		line.insn_off = sites[line.insn_off].position;
		if ((int)line.insn_off < sites[end].position)
			code->lines[kept++] = line;
	}
	code->nr_lines = kept;
}

static void keep_instructions(struct code *code, const struct site *sites)
{
	for (int i = 0; i < code->count; i++) {
		struct bpf_insn *at = &code->instructions[i];
		int next = sites[i].position + 1;

		if (!sites[i].is_kept)
			continue;
		if (instruction_is_jump(at))
			at->off = (short)(sites[i + 1 + at->off].position - next);
		else if (instruction_names_function(at))
			at->imm = sites[i + 1 + at->imm].position - next;
		memmove(code->instructions + sites[i].position, at,
			instruction_length(at) * sizeof(*at));
	}
	code->count = sites[code->count].position;
}

void code_prune(struct code *code)
{
	autofree struct site *sites = mem_alloc(code->count + 1, sizeof(*sites));

	reach(code, sites, 0);
	while (sweep_backwards(code, sites))
		;
	for (int i = 0; i < code->count; i++)
		sites[i + 1].position =
			sites[i].position +
			(sites[i].is_kept ? instruction_length(&code->instructions[i]) : 0);
	keep_functions(code, sites);
	keep_lines(code, sites);
	keep_instructions(code, sites);
}
