/*
 * Decodes machine instructions, but only their lengths, their effect on the stack, and where they
 * lead. A full disassembler would be larger than kwork, and far slower at this.
 */
#pragma once

#include "util/bytes.h"

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_BRANCH, /* conditional */
	FLOW_JUMP,
	FLOW_RETURN,
	FLOW_TRAP, /* or no valid instruction */
};

enum sp_change {
	SP_ADDS,    /* sp += sp_bytes */
	SP_FROM_FP, /* sp = fp + sp_bytes */
	SP_LOST,    /* any other write */
};

/* A register that goes to the stack, or comes from it. */
struct transfer {
	uint8_t number; /* DWARF's */
	bool is_load;
	int32_t at; /* in bytes from sp, before the instruction */
};

struct instruction {
	uint8_t length; /* at least 1 */
	bool is_padding;
	enum flow flow;
	bool is_tail_call; /* a jump through the GOT, so not that of a switch statement */
	bool has_target;
	int64_t target; /* from the instruction's start */

	enum sp_change sp;
	int64_t sp_bytes;
	bool sets_fp; /* fp = sp + fp_bytes */
	int64_t fp_bytes;
	struct transfer transfers[2];
	size_t nr_transfers;
};

struct instruction decode_x86(struct bytes code);
struct instruction decode_arm64(struct bytes code);

static inline struct instruction decode(struct bytes code, bool arm64)
{
	return arm64 ? decode_arm64(code) : decode_x86(code);
}

static inline void instruction_transfers(struct instruction *instruction, unsigned int number,
					 bool is_load, int64_t at)
{
	instruction->transfers[instruction->nr_transfers++] =
		(struct transfer){ number, is_load, (int32_t)at };
}

static inline void instruction_leads(struct instruction *instruction, enum flow flow,
				     int64_t target)
{
	instruction->flow = flow;
	instruction->has_target = true;
	instruction->target = target;
}

/* The lowest `bits` of a value, as a signed number. */
static inline int64_t sign_extend(uint64_t value, unsigned int bits)
{
	return bits ? (int64_t)(value << (64 - bits)) >> (64 - bits) : 0;
}
