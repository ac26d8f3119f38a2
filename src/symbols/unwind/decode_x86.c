/* The x86-64 part of decode.h. */
#include "shared/unwind_rules.h"
#include "symbols/unwind/decode.h"

#define MAX_LENGTH 15
#define REX_W 8
#define REX_R 4
#define REX_B 1
#define ESCAPED 0x100 /* added to an opcode for each step in the numbers of the opcode maps */

/* Registers as instructions number them. */
#define SP 4
#define FP 5
#define NO_BASE 16

/*
 * What follows each opcode, 16 opcodes to a string.
 *
 *	.  nothing	m  a ModRM byte		p  it is a prefix	x  it is invalid
 *	b  1 byte	B  ModRM and 1 byte	r  it is REX		V  it is VEX or EVEX
 *	z  4 or 2 bytes	Z  ModRM, 4 or 2 bytes	w  2 bytes		d  4 bytes
 *	v  like z, or 8	g  ModRM; for test, b	e  3 bytes		a  8 bytes
 *			G  ModRM; for test, z	>  another opcode
 */
static const char operands[2][16][17] = {
	{ "mmmmbzxxmmmmbzx>", "mmmmbzxxmmmmbzxx", "mmmmbzpxmmmmbzpx", "mmmmbzpxmmmmbzpx",
	  "rrrrrrrrrrrrrrrr", "................", "xxVmppppzZbB....", "bbbbbbbbbbbbbbbb",
	  "BZxBmmmmmmmmmmmm", "..........x.....", "aaaa....bz......", "bbbbbbbbvvvvvvvv",
	  "BBw.VVBZe.w..bx.", "mmmmxxx.mmmmmmmm", "bbbbbbbbddxb....", "p.pp..gG......mm" },
	{ "mmmmx.....x.xm.B", "mmmmmmmmmmmmmmmm", "mmmmxxxxmmmmmmmm", "......x.>x>xxxxx",
	  "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.mmmmmmmm",
	  "dddddddddddddddd", "mmmmmmmmmmmmmmmm", "...mBmmm...mBmmm", "mmmmmmmmmmBmmmmm",
	  "mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm" },
};

struct fields {
	unsigned int opcode;
	uint8_t rex;
	bool is_narrow; /* has the prefix for 16-bit operands */
	bool is_vector;
	unsigned int reg;  /* of ModRM: a register, or part of the opcode */
	unsigned int base; /* the other register, or the base of an address that has no index */
	bool is_memory;
	bool is_relative; /* to the instruction pointer */
	int64_t displacement;
	int64_t immediate;
};

static char operands_of(unsigned int opcode)
{
	if (opcode >= 2 * ESCAPED)
		return opcode / ESCAPED == 3 ? 'B' : 'm';
	return operands[opcode / ESCAPED][opcode / 16 % 16][opcode % 16];
}

static int64_t read_signed(struct bytes *code, size_t size)
{
	return sign_extend(bytes_uint(code, size), 8 * size);
}

static unsigned int read_vector_opcode(struct bytes *code, unsigned int prefix)
{
	unsigned int first = bytes_uint(code, prefix == 0xc5 ? 1 : prefix == 0xc4 ? 2 : 3);

	return (prefix == 0xc5 ? 1 : first & 7) * ESCAPED + bytes_uint(code, 1);
}

static void read_opcode(struct bytes *code, struct fields *fields)
{
	unsigned int opcode;

	while (strchr("pr", operands_of(opcode = bytes_uint(code, 1)))) {
		fields->rex = operands_of(opcode) == 'r' ? opcode : 0;
		fields->is_narrow |= opcode == 0x66;
	}
	fields->is_vector = operands_of(opcode) == 'V';
	if (fields->is_vector)
		opcode = read_vector_opcode(code, opcode);
	else if (operands_of(opcode) == '>')
		opcode = ESCAPED + bytes_uint(code, 1);
	if (!fields->is_vector && operands_of(opcode) == '>')
		opcode = (opcode == ESCAPED + 0x38 ? 2 : 3) * ESCAPED + bytes_uint(code, 1);
	fields->opcode = opcode;
}

static void read_modrm(struct bytes *code, struct fields *fields)
{
	unsigned int modrm = bytes_uint(code, 1), mod = modrm >> 6, base = modrm & 7;
	bool has_sib = mod != 3 && base == SP;
	unsigned int sib = has_sib ? bytes_uint(code, 1) : 0;

	base = has_sib ? sib & 7 : base;
	fields->reg = (modrm >> 3 & 7) + (fields->rex & REX_R ? 8 : 0);
	fields->base = base + (fields->rex & REX_B ? 8 : 0);
	fields->is_memory = mod != 3;
	fields->is_relative = !mod && !has_sib && base == FP;
	if ((has_sib && (sib >> 3 & 7) != SP) || (!mod && base == FP))
		fields->base = NO_BASE;
	if (mod == 1 || mod == 2 || (!mod && base == FP))
		fields->displacement = read_signed(code, mod == 1 ? 1 : 4);
}

static size_t immediate_size(char kind, const struct fields *fields)
{
	size_t full = fields->is_narrow && !(fields->rex & REX_W) ? 2 : 4;

	if ((kind == 'g' || kind == 'G') && fields->reg % 8 > 1)
		return 0;
	if (kind == 'a' || (kind == 'v' && fields->rex & REX_W))
		return 8;
	if (strchr("zZvG", kind))
		return full;
	return strchr("bBg", kind) ? 1 : kind == 'w' ? 2 : kind == 'e' ? 3 : kind == 'd' ? 4 : 0;
}

static bool read_fields(struct bytes *code, struct fields *fields)
{
	char kind;

	read_opcode(code, fields);
	kind = operands_of(fields->opcode);
	if (strchr("mBZgG", kind))
		read_modrm(code, fields);
	fields->immediate = read_signed(code, immediate_size(kind, fields));
	return kind != 'x' && !code->overrun;
}

static unsigned int dwarf_number(unsigned int reg)
{
	static const uint8_t low[] = { 0, 2, 1, KW_X86_BX, KW_X86_SP, KW_X86_FP, 4, KW_X86_DI };

	return reg < 8 ? low[reg] : reg;
}

static void find_flow(struct instruction *instruction, const struct fields *fields)
{
	unsigned int opcode = fields->opcode;
	int64_t end = instruction->length;

	if (opcode / 16 == 0x7 || opcode / 16 == 0x18 || opcode / 4 == 0xe0 / 4)
		instruction_leads(instruction, FLOW_BRANCH, end + fields->immediate);
	else if (opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb)
		instruction_leads(instruction, opcode == 0xe8 ? FLOW_CALL : FLOW_JUMP,
				  end + fields->immediate);
	else if (opcode == 0xff && (fields->reg % 8 == 2 || fields->reg % 8 == 4))
		instruction->flow = fields->reg % 8 == 2 ? FLOW_CALL : FLOW_JUMP;
	else if (opcode == 0xc2 || opcode == 0xc3)
		instruction->flow = FLOW_RETURN;
	else if (opcode == 0xcc || opcode == 0xf4 || opcode == ESCAPED + 0x0b) /* int3, hlt, ud2 */
		instruction->flow = FLOW_TRAP;
	instruction->is_tail_call = instruction->flow == FLOW_JUMP && fields->is_relative;
	instruction->is_padding = opcode == 0x90 || opcode == 0xcc || opcode == ESCAPED + 0x1f ||
				  (!opcode && !fields->reg && !fields->base);
}

/* Returns false if it is not a push, a pop or a leave. */
static bool find_push(struct instruction *instruction, const struct fields *fields)
{
	unsigned int opcode = fields->opcode;
	unsigned int number = dwarf_number(opcode % 8 + (fields->rex & REX_B ? 8 : 0));
	bool pushes = opcode / 8 == 0x50 / 8 || opcode == 0x68 || opcode == 0x6a ||
		      opcode == 0x9c || (opcode == 0xff && fields->reg % 8 == 6);
	bool pops = opcode / 8 == 0x58 / 8 || opcode == 0x8f || opcode == 0x9d || opcode == 0xc9;

	if (!pushes && !pops)
		return false;
	instruction->sp_bytes = pushes ? -KW_WORD : KW_WORD;
	if (opcode / 16 == 0x5)
		instruction_transfers(instruction, number, pops, pushes ? -KW_WORD : 0);
	if (opcode == 0xc9) {
		instruction->sp = SP_FROM_FP;
		instruction_transfers(instruction, KW_X86_FP, true, 0);
	}
	return true;
}

/* to = from + bytes */
static void note_move(struct instruction *instruction, unsigned int to, unsigned int from,
		      int64_t bytes)
{
	if (to == SP) {
		instruction->sp = from == SP ? SP_ADDS : from == FP ? SP_FROM_FP : SP_LOST;
		instruction->sp_bytes = bytes;
	} else if (to == FP && from == SP) {
		instruction->sets_fp = true;
		instruction->fp_bytes = bytes;
	}
}

/* For an instruction on 64 bits. */
static void find_move(struct instruction *instruction, const struct fields *fields)
{
	unsigned int opcode = fields->opcode, reg = fields->reg, base = fields->base;
	unsigned int rm = fields->is_memory ? NO_BASE : base;
	bool has_immediate = opcode == 0x81 || opcode == 0x83;
	bool is_arithmetic = opcode < 0x38 && (opcode % 8 == 1 || opcode % 8 == 3);

	if ((opcode == 0x89 || opcode == 0x8b) && fields->is_memory && base == SP && reg != SP)
		instruction_transfers(instruction, dwarf_number(reg), opcode == 0x8b,
				      fields->displacement);
	else if (opcode == 0x89)
		note_move(instruction, rm, reg, 0);
	else if (opcode == 0x8b || opcode == 0x8d) /* mov, lea */
		note_move(instruction, reg, opcode == 0x8d ? base : rm, fields->displacement);
	else if (has_immediate && rm == SP && (reg == 0 || reg == 5)) /* add, sub */
		note_move(instruction, SP, SP, reg ? -fields->immediate : fields->immediate);
	else if ((has_immediate && rm == SP && reg != 7) || /* not cmp */
		 (is_arithmetic && (opcode % 8 == 1 ? rm : reg) == SP) ||
		 (opcode == 0x87 && (rm == SP || reg == SP))) /* xchg */
		instruction->sp = SP_LOST;
}

struct instruction decode_x86(struct bytes code)
{
	struct instruction instruction = { 0 };
	struct fields fields = { 0 };
	size_t available = code.left = code.left < MAX_LENGTH ? code.left : MAX_LENGTH;

	if (!read_fields(&code, &fields))
		return (struct instruction){ .length = 1, .flow = FLOW_TRAP, .is_padding = true };
	instruction.length = available - code.left;
	if (fields.is_vector)
		return instruction;
	find_flow(&instruction, &fields);
	if (!find_push(&instruction, &fields) && fields.rex & REX_W)
		find_move(&instruction, &fields);
	return instruction;
}
