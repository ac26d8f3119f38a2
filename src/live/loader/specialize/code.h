/*
 * Specializes a BPF program for the options of one run, just before it is loaded.
 *
 * The verifier would remove the branches that `config` turns off. But it analyses them first, which
 * is most of the time to load a hook, and it leaves in place the loads that decided them.
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>

#define OPCODE_LOAD_64 (BPF_LD | BPF_IMM | BPF_DW) /* takes two instructions */
#define OPCODE_GOTO (BPF_JMP | BPF_JA)
#define OPCODE_CALL (BPF_JMP | BPF_CALL)
#define OPCODE_EXIT (BPF_JMP | BPF_EXIT)

/* A program with its functions, after libbpf's relocations. The steps rewrite it in place. */
struct code {
	struct bpf_insn *instructions;
	int count;
	struct bpf_func_info *functions;
	unsigned int nr_functions;
	struct bpf_line_info *lines;
	unsigned int nr_lines;
};

/* The contents of a read-only map. */
struct constants {
	int fd;
	const void *bytes;
	size_t size;
};

/* Turns loads of constants into immediates, and the branches that those decide into gotos. */
void code_fold_constants(struct code *code, const struct constants *constants);

/* Removes the instructions that cannot be reached, or whose results nothing uses. */
void code_prune(struct code *code);

static inline bool instruction_is_alu(const struct bpf_insn *at)
{
	return BPF_CLASS(at->code) == BPF_ALU || BPF_CLASS(at->code) == BPF_ALU64;
}

static inline bool instruction_is_jump(const struct bpf_insn *at)
{
	return (BPF_CLASS(at->code) == BPF_JMP || BPF_CLASS(at->code) == BPF_JMP32) &&
	       at->code != OPCODE_CALL && at->code != OPCODE_EXIT;
}

static inline bool instruction_falls_through(const struct bpf_insn *at)
{
	return at->code != OPCODE_GOTO && at->code != OPCODE_EXIT;
}

/* A call of a function of the program, or the address of a callback. */
static inline bool instruction_names_function(const struct bpf_insn *at)
{
	return (at->code == OPCODE_CALL && at->src_reg == BPF_PSEUDO_CALL) ||
	       (at->code == OPCODE_LOAD_64 && at->src_reg == BPF_PSEUDO_FUNC);
}

static inline int instruction_length(const struct bpf_insn *at)
{
	return at->code == OPCODE_LOAD_64 ? 2 : 1;
}
