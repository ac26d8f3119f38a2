/* The arm64 part of decode.h. */
#include "shared/unwind_rules.h"
#include "symbols/unwind/decode.h"

#define NOP 0xd503201f
#define BR_X17 0xd61f0220

static unsigned int field(uint32_t code, unsigned int first, unsigned int bits)
{
	return code >> first & ((1U << bits) - 1);
}

static int64_t signed_field(uint32_t code, unsigned int first, unsigned int bits)
{
	return sign_extend(code >> first, bits);
}

static void find_flow(struct instruction *instruction, uint32_t code)
{
	if ((code & 0x7c000000) == 0x14000000) /* b, bl */
		instruction_leads(instruction, code >> 31 ? FLOW_CALL : FLOW_JUMP,
				  4 * signed_field(code, 0, 26));
	else if (code >> 24 == 0x54 || (code & 0x7e000000) == 0x34000000) /* b.cond, cbz */
		instruction_leads(instruction, FLOW_BRANCH, 4 * signed_field(code, 5, 19));
	else if ((code & 0x7e000000) == 0x36000000) /* tbz */
		instruction_leads(instruction, FLOW_BRANCH, 4 * signed_field(code, 5, 14));
	else if ((code & 0xfedff000) == 0xd61f0000) /* br, blr */
		instruction->flow = field(code, 21, 1) ? FLOW_CALL : FLOW_JUMP;
	else if ((code & 0xfffff000) == 0xd65f0000)
		instruction->flow = FLOW_RETURN;
	else if ((code & 0xffe0001f) == 0xd4200000 || code >> 16 == 0) /* brk, udf */
		instruction->flow = FLOW_TRAP;
	instruction->is_tail_call = code == BR_X17;
	instruction->is_padding = code == NOP || code == 0;
}

static void find_arithmetic(struct instruction *instruction, uint32_t code)
{
	unsigned int to = field(code, 0, 5), from = field(code, 5, 5);
	int64_t bytes = (int64_t)field(code, 10, 12) << 12 * field(code, 22, 1);

	if ((code & 0xbf800000) != 0x91000000) { /* not an add or sub of a constant */
		bool adds_register = (code & 0xbfe00000) == 0x8b200000;
		bool masks = (code & 0x9f800000) == 0x92000000 && field(code, 29, 2) != 3;

		if (to == KW_ARM64_SP && (adds_register || masks))
			instruction->sp = SP_LOST;
		return;
	}
	bytes = field(code, 30, 1) ? -bytes : bytes;
	if (to == KW_ARM64_SP) {
		instruction->sp = from == KW_ARM64_SP	? SP_ADDS
				  : from == KW_ARM64_FP ? SP_FROM_FP
							: SP_LOST;
		instruction->sp_bytes = bytes;
	} else if (to == KW_ARM64_FP && from == KW_ARM64_SP) {
		instruction->sets_fp = true;
		instruction->fp_bytes = bytes;
	}
}

/* `mode` is 1 if sp changes after the access, 3 if before it, and otherwise sp stays. */
static void note_access(struct instruction *instruction, uint32_t code, unsigned int mode,
			int64_t bytes, bool is_pair)
{
	bool is_general = !field(code, 26, 1) && field(code, 30, 2) == (is_pair ? 2 : 3);
	int64_t at = mode == 1 ? 0 : bytes;

	instruction->sp_bytes = mode % 2 ? bytes : 0;
	if (is_general)
		instruction_transfers(instruction, field(code, 0, 5), field(code, 22, 1), at);
	if (is_general && is_pair)
		instruction_transfers(instruction, field(code, 10, 5), field(code, 22, 1),
				      at + KW_WORD);
}

/* For an instruction whose base register would be sp. */
static void find_access(struct instruction *instruction, uint32_t code)
{
	unsigned int size = field(code, 30, 2);

	if ((code & 0x3a000000) == 0x28000000) /* ldp, stp */
		note_access(instruction, code, field(code, 23, 2),
			    signed_field(code, 15, 7) *
				    (4 << (field(code, 26, 1) ? size : size / 2)),
			    true);
	else if ((code & 0x3b200000) == 0x38000000) /* ldr, str, with a signed offset */
		note_access(instruction, code, field(code, 10, 2), signed_field(code, 12, 9),
			    false);
	else if ((code & 0x3b000000) == 0x39000000) /* with a scaled one */
		note_access(instruction, code, 0, (int64_t)field(code, 10, 12) << size, false);
}

struct instruction decode_arm64(struct bytes code)
{
	struct instruction instruction = { .length = sizeof(uint32_t) };
	uint32_t word = bytes_u32(&code);

	find_flow(&instruction, word);
	find_arithmetic(&instruction, word);
	if (field(word, 5, 5) == KW_ARM64_SP)
		find_access(&instruction, word);
	return instruction;
}
