#include "symbols/cfi.h"

#include "util/bytes.h"
#include "util/mem.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define WORD 8
#define MAX_REMEMBERED 8
#define MAX_CFA_OFFSET (1 << 25)

/* DWARF's numbers. */
enum {
	X86_BX = 3,
	X86_DI = 5,
	X86_FP = 6,
	X86_SP = 7,
	ARM64_FP = 29,
	ARM64_SP = 31,
};

/* Where a register is, besides KW_SAVED_NOWHERE, KW_SAVED_UNKNOWN and a number of words. */
#define IS_UNDEFINED (-1)
#define IN_DI (-2)

enum tracked {
	TRACKED_FP,
	TRACKED_BX,
	TRACKED_RETURN,
	TRACKED_OTHER,
};

struct state {
	enum kw_rule_kind kind;
	int64_t offset;
	int32_t saved[TRACKED_OTHER + 1];
};

/* What a CIE says for all its FDEs. */
struct common {
	Dwarf_Off offset;
	Dwarf_CIE entry;
	uint8_t encoding;
	bool is_signal;
	bool is_sound;
	struct state initial;
};

struct machine {
	struct cfi_ranges *ranges;
	const Elf_Data *section;
	uint64_t section_address;
	bool arm64;

	struct common common;
	struct state state;
	struct state remembered[MAX_REMEMBERED];
	size_t nr_remembered;
	uint64_t address;
	uint64_t end;
};

static uint64_t read_sized(struct bytes *bytes, size_t size)
{
	uint64_t value = 0;

	bytes_copy(bytes, &value, size);
	return value;
}

static uint64_t read_leb(struct bytes *bytes, bool is_signed)
{
	uint64_t value = 0, byte;
	unsigned int shift = 0;

	do {
		byte = read_sized(bytes, 1);
		value |= shift < 64 ? (byte & 0x7f) << shift : 0;
		shift += shift < 64 ? 7 : 0;
	} while (byte & 0x80);
	return is_signed && shift < 64 && (byte & 0x40) ? value | UINT64_MAX << shift : value;
}

static uint64_t read_encoded(struct bytes *bytes, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return read_leb(bytes, encoding & DW_EH_PE_signed);
	case DW_EH_PE_udata2:
		return read_sized(bytes, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)read_sized(bytes, 2);
	case DW_EH_PE_udata4:
		return bytes_u32(bytes);
	case DW_EH_PE_sdata4:
		return (int32_t)bytes_u32(bytes);
	default:
		return bytes_u64(bytes);
	}
}

void cfi_add(struct cfi_ranges *ranges, uint64_t start, uint64_t end, struct kw_rule rule)
{
	if (start < end && ranges->count < KW_UNWIND_MAX_ROWS)
		*array_push(ranges->at, ranges->count, ranges->capacity) =
			(struct cfi_range){ start, end, rule };
}

static uint16_t place_of(int32_t saved)
{
	return saved < 0 ? KW_SAVED_UNKNOWN : saved;
}

static struct kw_rule rule_of(const struct machine *machine)
{
	const struct state *state = &machine->state;
	int32_t returns = state->saved[TRACKED_RETURN];
	bool in_link = returns == (machine->arm64 ? KW_SAVED_NOWHERE : IN_DI);
	bool on_stack = machine->arm64 ? returns > 0 && returns != KW_SAVED_UNKNOWN : returns == 1;
	struct kw_rule rule;

	if (machine->common.is_signal || returns == IS_UNDEFINED)
		return cfi_rule(machine->common.is_signal ? KW_RULE_SIGNAL : KW_RULE_ENTRY, 0);
	if (state->kind == KW_RULE_NONE || (!in_link && !on_stack) ||
	    state->offset >= MAX_CFA_OFFSET || state->offset <= -MAX_CFA_OFFSET)
		return cfi_rule(KW_RULE_NONE, 0);
	rule = cfi_rule(state->kind | (in_link ? KW_RULE_IN_LINK : 0), state->offset);
	rule.fp_at = place_of(state->saved[TRACKED_FP]);
	rule.other_at = place_of(state->saved[machine->arm64 ? TRACKED_RETURN : TRACKED_BX]);
	return rule;
}

static void advance(struct machine *machine, uint64_t steps)
{
	uint64_t distance = steps * machine->common.entry.code_alignment_factor;
	uint64_t to = machine->address + MIN(distance, machine->end - machine->address);

	cfi_add(machine->ranges, machine->address, to, rule_of(machine));
	machine->address = to;
}

static enum tracked read_register(const struct machine *machine, uint64_t number)
{
	if (number == machine->common.entry.return_address_register)
		return TRACKED_RETURN;
	if (number == (machine->arm64 ? ARM64_FP : X86_FP))
		return TRACKED_FP;
	return !machine->arm64 && number == X86_BX ? TRACKED_BX : TRACKED_OTHER;
}

static int32_t *next_register(struct machine *machine, struct bytes *code)
{
	return &machine->state.saved[read_register(machine, read_leb(code, false))];
}

static int64_t factored(const struct machine *machine, struct bytes *code, bool is_signed)
{
	return (int64_t)(read_leb(code, is_signed) *
			 (uint64_t)machine->common.entry.data_alignment_factor);
}

static int32_t words_below(int64_t offset)
{
	return offset < 0 && offset > -WORD * KW_SAVED_UNKNOWN && offset % WORD == 0
		       ? (int32_t)(-offset / WORD)
		       : KW_SAVED_UNKNOWN;
}

static enum kw_rule_kind kind_of_base(const struct machine *machine, uint64_t number)
{
	static const enum kw_rule_kind kinds[] = { KW_RULE_FP, KW_RULE_BX, KW_RULE_NONE,
						   KW_RULE_NONE };

	return number == (machine->arm64 ? ARM64_SP : X86_SP)
		       ? KW_RULE_SP
		       : kinds[read_register(machine, number)];
}

static bool is_just(struct bytes bytes, const uint8_t *wanted, size_t size)
{
	return bytes.at && bytes.left == size && memcmp(bytes.at, wanted, size) == 0;
}

/* Linkers, GCC and assembly for x86 use three expressions. */
static void set_cfa_expression(struct state *state, struct bytes code)
{
	uint64_t base = read_sized(&code, 1);
	int64_t offset = (int64_t)read_leb(&code, true);
	uint8_t plt[] = { DW_OP_breg16, 0,	    DW_OP_lit15, DW_OP_and, 0,
			  DW_OP_ge,	DW_OP_lit3, DW_OP_shl,	 DW_OP_plus };

	plt[4] = code.at && code.left == sizeof(plt) ? code.at[4] : 0;
	state->kind = KW_RULE_NONE;
	state->offset = offset;
	if (base == DW_OP_breg0 + X86_FP && is_just(code, (uint8_t[]){ DW_OP_deref }, 1)) {
		state->kind = KW_RULE_AT_FP;
	} else if (base == DW_OP_breg0 + X86_SP &&
		   is_just(code, (uint8_t[]){ DW_OP_deref, DW_OP_plus_uconst, WORD }, 3)) {
		state->kind = KW_RULE_AT_SP;
	} else if (base == DW_OP_breg0 + X86_SP && offset == WORD &&
		   is_just(code, plt, sizeof(plt))) {
		state->kind = KW_RULE_PLT;
		state->offset = plt[4] - DW_OP_lit0;
	}
}

static bool defines_cfa(struct machine *machine, uint8_t op, struct bytes *code)
{
	struct state *state = &machine->state;

	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_register)
		state->kind = kind_of_base(machine, read_leb(code, false));
	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_offset)
		state->offset = (int64_t)read_leb(code, false);
	else if (op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_offset_sf)
		state->offset = factored(machine, code, true);
	else if (op == DW_CFA_def_cfa_expression)
		set_cfa_expression(state, bytes_part(code, read_leb(code, false)));
	else
		return op == DW_CFA_def_cfa_register;
	return true;
}

static void restore(struct machine *machine, uint64_t number)
{
	enum tracked which = read_register(machine, number);

	machine->state.saved[which] = machine->common.initial.saved[which];
}

static bool defines_register(struct machine *machine, uint8_t op, struct bytes *code)
{
	static const uint32_t known = 1 << DW_CFA_offset_extended | 1 << DW_CFA_offset_extended_sf |
				      1 << DW_CFA_undefined | 1 << DW_CFA_same_value |
				      1 << DW_CFA_register | 1 << DW_CFA_expression |
				      1 << DW_CFA_val_expression | 1 << DW_CFA_val_offset |
				      1 << DW_CFA_val_offset_sf;
	int32_t *saved;

	if (op >= 32 || !(known >> op & 1))
		return false;
	saved = next_register(machine, code);
	*saved = KW_SAVED_UNKNOWN;
	if (op == DW_CFA_offset_extended || op == DW_CFA_offset_extended_sf)
		*saved = words_below(factored(machine, code, op == DW_CFA_offset_extended_sf));
	else if (op == DW_CFA_undefined || op == DW_CFA_same_value)
		*saved = op == DW_CFA_undefined ? IS_UNDEFINED : KW_SAVED_NOWHERE;
	else if (op == DW_CFA_expression || op == DW_CFA_val_expression)
		bytes_take(code, read_leb(code, false));
	else if (read_leb(code, false) == X86_DI && op == DW_CFA_register)
		*saved = IN_DI;
	return true;
}

/* Whether a return address is signed does not matter, since its high bits are always cleared. */
static bool execute_extended(struct machine *machine, uint8_t op, struct bytes *code)
{
	if (op >= DW_CFA_advance_loc1 && op <= DW_CFA_advance_loc4)
		advance(machine, read_sized(code, 1 << (op - DW_CFA_advance_loc1)));
	else if (op == DW_CFA_restore_extended)
		restore(machine, read_leb(code, false));
	else if (op == DW_CFA_remember_state && machine->nr_remembered < MAX_REMEMBERED)
		machine->remembered[machine->nr_remembered++] = machine->state;
	else if (op == DW_CFA_restore_state && machine->nr_remembered)
		machine->state = machine->remembered[--machine->nr_remembered];
	else if (op == DW_CFA_GNU_args_size)
		read_leb(code, false);
	else
		return op == DW_CFA_nop || op == DW_CFA_AARCH64_negate_ra_state ||
		       defines_cfa(machine, op, code) || defines_register(machine, op, code);
	return true;
}

/* Returns false at an instruction that is not known, or is cut off. */
static bool execute(struct machine *machine, struct bytes code)
{
	while (code.left) {
		uint8_t op = read_sized(&code, 1), operand = op & 0x3f;

		if (op - operand == DW_CFA_advance_loc)
			advance(machine, operand);
		else if (op - operand == DW_CFA_offset)
			machine->state.saved[read_register(machine, operand)] =
				words_below(factored(machine, &code, false));
		else if (op - operand == DW_CFA_restore)
			restore(machine, operand);
		else if (!execute_extended(machine, op, &code))
			return false;
	}
	return !code.overrun;
}

static void read_augmentation(struct common *common)
{
	struct bytes data =
		bytes_of(common->entry.augmentation_data, common->entry.augmentation_data_size);

	for (const char *letter = common->entry.augmentation; *letter; letter++) {
		uint8_t encoding = strchr("RPL", *letter) ? read_sized(&data, 1) : 0;

		common->is_signal |= *letter == 'S';
		if (*letter == 'R')
			common->encoding = encoding;
		else if (*letter == 'P')
			read_encoded(&data, encoding);
	}
}

static int next_entry(const struct machine *machine, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	static const unsigned char ident[EI_NIDENT] = {
		[EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB
	};

	return dwarf_next_cfi(ident, (Elf_Data *)machine->section, true, offset, next, entry);
}

static void load_common(struct machine *machine, Dwarf_Off offset)
{
	struct common *common = &machine->common;
	Dwarf_CFI_Entry entry;
	const Dwarf_CIE *cie = &entry.cie;
	Dwarf_Off next;

	*common = (struct common){ .offset = offset };
	if (offset >= machine->section->d_size || next_entry(machine, offset, &next, &entry) ||
	    !dwarf_cfi_cie_p(&entry) || cie->initial_instructions_end < cie->initial_instructions ||
	    cie->initial_instructions_end - cie->initial_instructions > UINT8_MAX)
		return;
	common->entry = *cie;
	read_augmentation(common);
	machine->state = (struct state){ .kind = KW_RULE_NONE };
	machine->address = machine->end = 0;
	common->is_sound = execute(
		machine, bytes_of(cie->initial_instructions,
				  cie->initial_instructions_end - cie->initial_instructions));
	common->initial = machine->state;
}

static void read_function(struct machine *machine, const Dwarf_FDE *entry)
{
	struct bytes code = bytes_of(entry->start, entry->end - entry->start);
	uint64_t here = machine->section_address +
			(entry->start - (const uint8_t *)machine->section->d_buf);
	const struct common *common = &machine->common;

	if (common->offset != entry->CIE_pointer)
		load_common(machine, entry->CIE_pointer);
	if (!common->is_sound)
		return;
	machine->address = read_encoded(&code, common->encoding);
	machine->address += (common->encoding & 0x70) == DW_EH_PE_pcrel ? here : 0;
	machine->end = machine->address + read_encoded(&code, common->encoding);
	if (*common->entry.augmentation == 'z')
		bytes_take(&code, read_leb(&code, false));
	machine->state = common->initial;
	machine->nr_remembered = 0;
	if (machine->end < machine->address || code.overrun)
		return;
	if (!execute(machine, code))
		machine->state = (struct state){ .kind = KW_RULE_NONE };
	cfi_add(machine->ranges, machine->address, machine->end, rule_of(machine));
}

void cfi_read(struct cfi_ranges *ranges, Elf_Data *section, uint64_t address, bool arm64)
{
	struct machine machine = { ranges, section, address, arm64, .common.offset = UINT64_MAX };

	for (Dwarf_Off offset = 0, next; offset < section->d_size; offset = next) {
		Dwarf_CFI_Entry entry;
		int result;

		next = offset;
		result = next_entry(&machine, offset, &next, &entry);
		if (result > 0 || next <= offset)
			break;
		if (!result && !dwarf_cfi_cie_p(&entry) && entry.fde.start <= entry.fde.end)
			read_function(&machine, &entry.fde);
	}
}
