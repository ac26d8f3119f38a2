#include "symbols/unwind/cfi.h"

#include "symbols/unwind/fde.h"
#include "util/mem.h"

#include <dwarf.h>

#define MAX_REMEMBERED 8

struct cfi_vm {
	struct rules *rules;
	bool arm64;

	const struct cie *cie;
	uint64_t cie_serial; /* of the CIE that gave `initial` */
	struct frame_layout initial;
	struct frame_layout layout;
	struct frame_layout remembered[MAX_REMEMBERED];
	size_t nr_remembered;
	uint64_t at;
	uint64_t end;
};

static void advance_to(struct cfi_vm *vm, uint64_t to)
{
	rules_add(vm->rules, vm->at, to,
		  vm->cie->is_signal ? (struct kw_rule){ .kind = KW_RULE_SIGNAL }
				     : layout_rule(&vm->layout, vm->arm64));
	vm->at = to;
}

static void advance(struct cfi_vm *vm, uint64_t steps)
{
	advance_to(vm,
		   vm->at + MIN(steps * vm->cie->entry.code_alignment_factor, vm->end - vm->at));
}

static size_t column_of(const struct cfi_vm *vm, uint64_t number)
{
	if (number == vm->cie->entry.return_address_register)
		return LAYOUT_RETURN;
	return number < LAYOUT_RETURN ? number : LAYOUT_IGNORED;
}

static int64_t factored(const struct cfi_vm *vm, struct bytes *code, bool is_signed)
{
	return (int64_t)(bytes_leb(code, is_signed) *
			 (uint64_t)vm->cie->entry.data_alignment_factor);
}

static void set_base(struct cfi_vm *vm, uint64_t number)
{
	vm->layout.operand = number;
	if (number == (vm->arm64 ? KW_ARM64_SP : KW_X86_SP))
		vm->layout.kind = KW_RULE_SP;
	else if (number == (vm->arm64 ? KW_ARM64_FP : KW_X86_FP))
		vm->layout.kind = KW_RULE_FP;
	else if (number < (vm->arm64 ? KW_ARM64_SP : KW_X86_PC))
		vm->layout.kind = KW_RULE_REGISTER;
	else
		vm->layout.kind = KW_RULE_NONE;
}

/* Takes these bytes from the start of an expression, if they are there. */
static bool take_ops(struct bytes *code, const uint8_t *ops, size_t size)
{
	return code->at && code->left >= size && memcmp(code->at, ops, size) == 0 &&
	       bytes_take(code, size);
}

#define TAKE(code, ...)                                                                            \
	take_ops(code, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

/* The rest of the expression that linkers write for the PLT. */
static void set_plt(struct frame_layout *layout, struct bytes code)
{
	int64_t pushed = (int64_t)bytes_uint(&code, 1) - DW_OP_lit0;

	if (layout->offset == KW_WORD && TAKE(&code, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus) &&
	    !code.left) {
		layout->kind = KW_RULE_PLT;
		layout->offset = pushed;
	}
}

/* The rest of an expression that loads the CFA from the stack, and may add to it. */
static void set_stored(struct frame_layout *layout, enum kw_rule_kind kind, struct bytes code)
{
	uint64_t added = TAKE(&code, DW_OP_plus_uconst) ? bytes_leb(&code, false) : 0;

	if (!code.left && added % KW_WORD == 0 && added / KW_WORD < 1 << KW_RULE_OPERAND_BITS) {
		layout->kind = kind;
		layout->operand = added / KW_WORD;
	}
}

static void set_indexed(struct frame_layout *layout, struct bytes code)
{
	uint64_t index = bytes_uint(&code, 1) - DW_OP_breg0;

	if (index < KW_X86_PC &&
	    TAKE(&code, 0, DW_OP_lit8, DW_OP_mul, DW_OP_plus, DW_OP_deref, DW_OP_plus_uconst,
		 KW_WORD) &&
	    !code.left) {
		layout->kind = KW_RULE_AT_SP_INDEXED;
		layout->operand = index;
	}
}

/* Recognizes the CFA expressions of x86 linkers, GCC, and the assembly code of crypto libraries. */
static void set_cfa_expression(struct frame_layout *layout, struct bytes code)
{
	uint64_t base = bytes_uint(&code, 1) - DW_OP_breg0;

	layout->kind = KW_RULE_NONE;
	layout->offset = (int64_t)bytes_leb(&code, true);
	if ((base == KW_X86_SP || base == KW_X86_FP) && TAKE(&code, DW_OP_deref))
		set_stored(layout, base == KW_X86_SP ? KW_RULE_AT_SP : KW_RULE_AT_FP, code);
	else if (base == KW_X86_SP && TAKE(&code, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and))
		set_plt(layout, code);
	else if (base == KW_X86_SP)
		set_indexed(layout, code);
}

/* Recognizes an address above x86's stack pointer. */
static uint16_t location_of_expression(const struct cfi_vm *vm, struct bytes code)
{
	uint64_t offset =
		TAKE(&code, DW_OP_breg0 + KW_X86_SP) ? bytes_leb(&code, true) : UINT64_MAX;

	return !vm->arm64 && !code.left && offset % KW_WORD == 0 &&
			       offset / KW_WORD < SAVED_IN_DI - KW_SAVED_ABOVE_SP
		       ? KW_SAVED_ABOVE_SP + offset / KW_WORD
		       : KW_SAVED_UNKNOWN;
}

static bool defines_cfa(struct cfi_vm *vm, uint8_t op, struct bytes *code)
{
	struct frame_layout *layout = &vm->layout;

	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_register)
		set_base(vm, bytes_leb(code, false));
	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_offset)
		layout->offset = (int64_t)bytes_leb(code, false);
	else if (op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_offset_sf)
		layout->offset = factored(vm, code, true);
	else if (op == DW_CFA_def_cfa_expression)
		set_cfa_expression(layout, bytes_part(code, bytes_leb(code, false)));
	else
		return op == DW_CFA_def_cfa_register;
	return true;
}

static void restore(struct cfi_vm *vm, uint64_t number)
{
	size_t column = column_of(vm, number);

	vm->layout.saved[column] = vm->initial.saved[column];
}

static bool defines_register(struct cfi_vm *vm, uint8_t op, struct bytes *code)
{
	static const uint32_t known = 1 << DW_CFA_offset_extended | 1 << DW_CFA_offset_extended_sf |
				      1 << DW_CFA_undefined | 1 << DW_CFA_same_value |
				      1 << DW_CFA_register | 1 << DW_CFA_expression |
				      1 << DW_CFA_val_expression | 1 << DW_CFA_val_offset |
				      1 << DW_CFA_val_offset_sf;
	uint16_t *saved;

	if (op >= 32 || !(known >> op & 1))
		return false;
	saved = &vm->layout.saved[column_of(vm, bytes_leb(code, false))];
	*saved = KW_SAVED_UNKNOWN;
	if (op == DW_CFA_offset_extended || op == DW_CFA_offset_extended_sf)
		*saved = layout_location(factored(vm, code, op == DW_CFA_offset_extended_sf));
	else if (op == DW_CFA_undefined || op == DW_CFA_same_value)
		*saved = op == DW_CFA_undefined ? SAVED_UNDEFINED : KW_SAVED_NOWHERE;
	else if (op == DW_CFA_expression)
		*saved = location_of_expression(vm, bytes_part(code, bytes_leb(code, false)));
	else if (op == DW_CFA_val_expression)
		bytes_take(code, bytes_leb(code, false));
	else if (bytes_leb(code, false) == KW_X86_DI && op == DW_CFA_register)
		*saved = SAVED_IN_DI;
	return true;
}

/* Pointer authentication state is ignored, since the unwinder always strips the signature. */
static bool execute_extended(struct cfi_vm *vm, uint8_t op, struct bytes *code)
{
	if (op >= DW_CFA_advance_loc1 && op <= DW_CFA_advance_loc4)
		advance(vm, bytes_uint(code, 1 << (op - DW_CFA_advance_loc1)));
	else if (op == DW_CFA_restore_extended)
		restore(vm, bytes_leb(code, false));
	else if (op == DW_CFA_remember_state && vm->nr_remembered < MAX_REMEMBERED)
		vm->remembered[vm->nr_remembered++] = vm->layout;
	else if (op == DW_CFA_restore_state && vm->nr_remembered)
		vm->layout = vm->remembered[--vm->nr_remembered];
	else if (op == DW_CFA_GNU_args_size)
		bytes_leb(code, false);
	else
		return op == DW_CFA_nop || op == DW_CFA_AARCH64_negate_ra_state ||
		       defines_cfa(vm, op, code) || defines_register(vm, op, code);
	return true;
}

/* After an instruction that is unknown or truncated, nothing is known of the frame. */
static void execute(struct cfi_vm *vm, struct bytes code)
{
	bool is_known = true;

	while (is_known && code.left) {
		uint8_t op = bytes_uint(&code, 1), operand = op & 0x3f;

		if (op - operand == DW_CFA_advance_loc)
			advance(vm, operand);
		else if (op - operand == DW_CFA_offset)
			vm->layout.saved[column_of(vm, operand)] =
				layout_location(factored(vm, &code, false));
		else if (op - operand == DW_CFA_restore)
			restore(vm, operand);
		else
			is_known = execute_extended(vm, op, &code);
	}
	if (!is_known || code.overrun)
		vm->layout = (struct frame_layout){ .kind = KW_RULE_NONE };
}

static void add_fde(const struct fde *fde, void *context)
{
	struct cfi_vm *vm = context;

	vm->cie = fde->cie;
	if (vm->cie_serial != fde->cie->serial) {
		vm->cie_serial = fde->cie->serial;
		vm->layout = (struct frame_layout){ .kind = KW_RULE_NONE };
		vm->at = vm->end = 0;
		execute(vm, fde->cie->instructions);
		vm->initial = vm->layout;
	}
	vm->layout = vm->initial;
	vm->nr_remembered = 0;
	vm->at = fde->start;
	vm->end = fde->end;
	execute(vm, fde->instructions);
	advance_to(vm, vm->end);
}

void cfi_add_rules(struct rules *rules, const struct image *image)
{
	fde_visit(image, add_fde, &(struct cfi_vm){ .rules = rules, .arm64 = image->arm64 });
}
