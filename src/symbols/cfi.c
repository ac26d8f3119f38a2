#include "symbols/cfi.h"

#include "util/bytes.h"
#include "util/mem.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define WORD 8
#define MAX_REMEMBERED 8
#define MAX_CFA_OFFSET (1 << 25)

/* DWARF register numbers. */
enum {
	X86_BX = 3,
	X86_DI = 5,
	X86_FP = 6,
	X86_SP = 7,
	ARM64_FP = 29,
	ARM64_SP = 31,
};

/* Where a register is saved, besides KW_SAVED_NOWHERE, KW_SAVED_UNKNOWN and words below the CFA. */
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

/* A parsed CIE, which several FDEs share. */
struct cie {
	Dwarf_Off offset;
	Dwarf_CIE entry;
	uint8_t encoding;
	bool is_signal;
	bool is_valid;
	struct state initial;
};

struct cfi_vm {
	struct cfi_ranges *ranges;
	const Elf_Data *section;
	uint64_t section_address;
	bool arm64;

	struct cie cie;
	struct state state;
	struct state remembered[MAX_REMEMBERED];
	size_t nr_remembered;
	uint64_t address;
	uint64_t end;
};

static uint64_t read_leb(struct bytes *bytes, bool is_signed)
{
	uint64_t value = 0, byte;
	unsigned int shift = 0;

	do {
		byte = bytes_uint(bytes, 1);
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
		return bytes_uint(bytes, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)bytes_uint(bytes, 2);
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
		*array_push(ranges->at, ranges->count) = (struct cfi_range){ start, end, rule };
}

static uint16_t saved_slot(int32_t saved)
{
	return saved < 0 ? KW_SAVED_UNKNOWN : saved;
}

static struct kw_rule rule_of(const struct cfi_vm *vm)
{
	const struct state *state = &vm->state;
	int32_t returns = state->saved[TRACKED_RETURN];
	bool in_link = returns == (vm->arm64 ? KW_SAVED_NOWHERE : IN_DI);
	bool on_stack = vm->arm64 ? returns > 0 && returns != KW_SAVED_UNKNOWN : returns == 1;
	struct kw_rule rule;

	if (vm->cie.is_signal || returns == IS_UNDEFINED)
		return cfi_rule(vm->cie.is_signal ? KW_RULE_SIGNAL : KW_RULE_ENTRY, 0);
	if (state->kind == KW_RULE_NONE || (!in_link && !on_stack) ||
	    state->offset >= MAX_CFA_OFFSET || state->offset <= -MAX_CFA_OFFSET)
		return cfi_rule(KW_RULE_NONE, 0);
	rule = cfi_rule(state->kind | (in_link ? KW_RULE_IN_LINK : 0), state->offset);
	rule.fp_at = saved_slot(state->saved[TRACKED_FP]);
	rule.other_at = saved_slot(state->saved[vm->arm64 ? TRACKED_RETURN : TRACKED_BX]);
	return rule;
}

static void advance(struct cfi_vm *vm, uint64_t steps)
{
	uint64_t distance = steps * vm->cie.entry.code_alignment_factor;
	uint64_t to = vm->address + MIN(distance, vm->end - vm->address);

	cfi_add(vm->ranges, vm->address, to, rule_of(vm));
	vm->address = to;
}

static enum tracked tracked_of(const struct cfi_vm *vm, uint64_t number)
{
	if (number == vm->cie.entry.return_address_register)
		return TRACKED_RETURN;
	if (number == (vm->arm64 ? ARM64_FP : X86_FP))
		return TRACKED_FP;
	return !vm->arm64 && number == X86_BX ? TRACKED_BX : TRACKED_OTHER;
}

static int64_t factored(const struct cfi_vm *vm, struct bytes *code, bool is_signed)
{
	return (int64_t)(read_leb(code, is_signed) * (uint64_t)vm->cie.entry.data_alignment_factor);
}

static int32_t words_below(int64_t offset)
{
	return offset < 0 && offset > -WORD * KW_SAVED_UNKNOWN && offset % WORD == 0
		       ? (int32_t)(-offset / WORD)
		       : KW_SAVED_UNKNOWN;
}

static enum kw_rule_kind kind_of_base(const struct cfi_vm *vm, uint64_t number)
{
	static const enum kw_rule_kind kinds[] = { KW_RULE_FP, KW_RULE_BX, KW_RULE_NONE,
						   KW_RULE_NONE };

	return number == (vm->arm64 ? ARM64_SP : X86_SP) ? KW_RULE_SP
							 : kinds[tracked_of(vm, number)];
}

static bool bytes_equal(struct bytes bytes, const uint8_t *wanted, size_t size)
{
	return bytes.at && bytes.left == size && memcmp(bytes.at, wanted, size) == 0;
}

/* Recognizes the three CFA expressions that x86 linkers, GCC and hand-written assembly use. */
static void set_cfa_expression(struct state *state, struct bytes code)
{
	uint64_t base = bytes_uint(&code, 1);
	int64_t offset = (int64_t)read_leb(&code, true);
	uint8_t plt[] = { DW_OP_breg16, 0,	    DW_OP_lit15, DW_OP_and, 0,
			  DW_OP_ge,	DW_OP_lit3, DW_OP_shl,	 DW_OP_plus };

	plt[4] = code.at && code.left == sizeof(plt) ? code.at[4] : 0;
	state->kind = KW_RULE_NONE;
	state->offset = offset;
	if (base == DW_OP_breg0 + X86_FP && bytes_equal(code, (uint8_t[]){ DW_OP_deref }, 1)) {
		state->kind = KW_RULE_AT_FP;
	} else if (base == DW_OP_breg0 + X86_SP &&
		   bytes_equal(code, (uint8_t[]){ DW_OP_deref, DW_OP_plus_uconst, WORD }, 3)) {
		state->kind = KW_RULE_AT_SP;
	} else if (base == DW_OP_breg0 + X86_SP && offset == WORD &&
		   bytes_equal(code, plt, sizeof(plt))) {
		state->kind = KW_RULE_PLT;
		state->offset = plt[4] - DW_OP_lit0;
	}
}

static bool defines_cfa(struct cfi_vm *vm, uint8_t op, struct bytes *code)
{
	struct state *state = &vm->state;

	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_register)
		state->kind = kind_of_base(vm, read_leb(code, false));
	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_offset)
		state->offset = (int64_t)read_leb(code, false);
	else if (op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_offset_sf)
		state->offset = factored(vm, code, true);
	else if (op == DW_CFA_def_cfa_expression)
		set_cfa_expression(state, bytes_part(code, read_leb(code, false)));
	else
		return op == DW_CFA_def_cfa_register;
	return true;
}

static void restore(struct cfi_vm *vm, uint64_t number)
{
	enum tracked which = tracked_of(vm, number);

	vm->state.saved[which] = vm->cie.initial.saved[which];
}

static bool defines_register(struct cfi_vm *vm, uint8_t op, struct bytes *code)
{
	static const uint32_t known = 1 << DW_CFA_offset_extended | 1 << DW_CFA_offset_extended_sf |
				      1 << DW_CFA_undefined | 1 << DW_CFA_same_value |
				      1 << DW_CFA_register | 1 << DW_CFA_expression |
				      1 << DW_CFA_val_expression | 1 << DW_CFA_val_offset |
				      1 << DW_CFA_val_offset_sf;
	int32_t *saved;

	if (op >= 32 || !(known >> op & 1))
		return false;
	saved = &vm->state.saved[tracked_of(vm, read_leb(code, false))];
	*saved = KW_SAVED_UNKNOWN;
	if (op == DW_CFA_offset_extended || op == DW_CFA_offset_extended_sf)
		*saved = words_below(factored(vm, code, op == DW_CFA_offset_extended_sf));
	else if (op == DW_CFA_undefined || op == DW_CFA_same_value)
		*saved = op == DW_CFA_undefined ? IS_UNDEFINED : KW_SAVED_NOWHERE;
	else if (op == DW_CFA_expression || op == DW_CFA_val_expression)
		bytes_take(code, read_leb(code, false));
	else if (read_leb(code, false) == X86_DI && op == DW_CFA_register)
		*saved = IN_DI;
	return true;
}

/* Pointer authentication state is ignored, since the unwinder always strips the signature. */
static bool execute_extended(struct cfi_vm *vm, uint8_t op, struct bytes *code)
{
	if (op >= DW_CFA_advance_loc1 && op <= DW_CFA_advance_loc4)
		advance(vm, bytes_uint(code, 1 << (op - DW_CFA_advance_loc1)));
	else if (op == DW_CFA_restore_extended)
		restore(vm, read_leb(code, false));
	else if (op == DW_CFA_remember_state && vm->nr_remembered < MAX_REMEMBERED)
		vm->remembered[vm->nr_remembered++] = vm->state;
	else if (op == DW_CFA_restore_state && vm->nr_remembered)
		vm->state = vm->remembered[--vm->nr_remembered];
	else if (op == DW_CFA_GNU_args_size)
		read_leb(code, false);
	else
		return op == DW_CFA_nop || op == DW_CFA_AARCH64_negate_ra_state ||
		       defines_cfa(vm, op, code) || defines_register(vm, op, code);
	return true;
}

/* Returns false at an instruction that is unknown or truncated. */
static bool execute(struct cfi_vm *vm, struct bytes code)
{
	while (code.left) {
		uint8_t op = bytes_uint(&code, 1), operand = op & 0x3f;

		if (op - operand == DW_CFA_advance_loc)
			advance(vm, operand);
		else if (op - operand == DW_CFA_offset)
			vm->state.saved[tracked_of(vm, operand)] =
				words_below(factored(vm, &code, false));
		else if (op - operand == DW_CFA_restore)
			restore(vm, operand);
		else if (!execute_extended(vm, op, &code))
			return false;
	}
	return !code.overrun;
}

static void read_augmentation(struct cie *cie)
{
	struct bytes data =
		bytes_of(cie->entry.augmentation_data, cie->entry.augmentation_data_size);

	for (const char *letter = cie->entry.augmentation; *letter; letter++) {
		uint8_t encoding = strchr("RPL", *letter) ? bytes_uint(&data, 1) : 0;

		cie->is_signal |= *letter == 'S';
		if (*letter == 'R')
			cie->encoding = encoding;
		else if (*letter == 'P')
			read_encoded(&data, encoding);
	}
}

static int next_entry(const struct cfi_vm *vm, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	static const unsigned char ident[EI_NIDENT] = {
		[EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB
	};

	return dwarf_next_cfi(ident, (Elf_Data *)vm->section, true, offset, next, entry);
}

static void load_cie(struct cfi_vm *vm, Dwarf_Off offset)
{
	struct cie *cie = &vm->cie;
	Dwarf_CFI_Entry entry;
	const Dwarf_CIE *header = &entry.cie;
	Dwarf_Off next;

	*cie = (struct cie){ .offset = offset };
	if (offset >= vm->section->d_size || next_entry(vm, offset, &next, &entry) ||
	    !dwarf_cfi_cie_p(&entry) ||
	    header->initial_instructions_end < header->initial_instructions ||
	    header->initial_instructions_end - header->initial_instructions > UINT8_MAX)
		return;
	cie->entry = *header;
	read_augmentation(cie);
	vm->state = (struct state){ .kind = KW_RULE_NONE };
	vm->address = vm->end = 0;
	cie->is_valid = execute(
		vm, bytes_of(header->initial_instructions,
			     header->initial_instructions_end - header->initial_instructions));
	cie->initial = vm->state;
}

static void read_fde(struct cfi_vm *vm, const Dwarf_FDE *entry)
{
	struct bytes code = bytes_of(entry->start, entry->end - entry->start);
	uint64_t here = vm->section_address + (entry->start - (const uint8_t *)vm->section->d_buf);
	const struct cie *cie = &vm->cie;

	if (cie->offset != entry->CIE_pointer)
		load_cie(vm, entry->CIE_pointer);
	if (!cie->is_valid)
		return;
	vm->address = read_encoded(&code, cie->encoding);
	vm->address += (cie->encoding & 0x70) == DW_EH_PE_pcrel ? here : 0;
	vm->end = vm->address + read_encoded(&code, cie->encoding);
	if (*cie->entry.augmentation == 'z')
		bytes_take(&code, read_leb(&code, false));
	vm->state = cie->initial;
	vm->nr_remembered = 0;
	if (vm->end < vm->address || code.overrun)
		return;
	if (!execute(vm, code))
		vm->state = (struct state){ .kind = KW_RULE_NONE };
	cfi_add(vm->ranges, vm->address, vm->end, rule_of(vm));
}

void cfi_read(struct cfi_ranges *ranges, Elf_Data *section, uint64_t address, bool arm64)
{
	struct cfi_vm vm = { ranges, section, address, arm64, .cie.offset = UINT64_MAX };

	for (Dwarf_Off offset = 0, next; section && section->d_buf && offset < section->d_size;
	     offset = next) {
		Dwarf_CFI_Entry entry;
		int result;

		next = offset;
		result = next_entry(&vm, offset, &next, &entry);
		if (result > 0 || next <= offset)
			break;
		if (!result && !dwarf_cfi_cie_p(&entry) && entry.fde.start <= entry.fde.end)
			read_fde(&vm, &entry.fde);
	}
}
