/*
 * A library to preload into kwork, which counts the BPF instructions that its hooks really run. It
 * puts a counter at the start of each basic block of a program that is being loaded. At the exit
 * it writes the common path to the file that PATHS names, with a line for each instruction:
 *
 *	TIMES call|plain PROGRAM SOURCE:LINE
 *
 * TIMES is how often the instruction ran, on average, in one run of its program.
 */
#include "live/loader/specialize/code.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <dlfcn.h>
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_PROGRAMS 64
#define RARE_TIMES 0.1 /* instructions that run less often are not on the common path */
#define SYSCALL_ARGUMENTS 6

#define OPCODE_SET (BPF_ALU64 | BPF_MOV | BPF_K)
#define OPCODE_SPILL (BPF_STX | BPF_MEM | BPF_DW)
#define OPCODE_FILL (BPF_LDX | BPF_MEM | BPF_DW)

struct site {
	struct bpf_insn instruction;
	bool starts_function;
	bool starts_block;
	short spill;  /* below the function's own part of the stack */
	int entry;    /* in the new program: where calls lead, */
	int label;    /* where jumps lead, */
	int position; /* and where the instruction is */
	__u32 file;   /* an offset into BTF */
	__u32 line;
};

struct program {
	char name[BPF_OBJ_NAME_LEN];
	struct site *sites;
	int count;
	struct btf *btf;
	const __u64 *counters; /* indexed like the sites */
};

static struct program programs[MAX_PROGRAMS];
static int nr_programs;

static void *need(void *memory, const char *what)
{
	if (!memory || memory == MAP_FAILED)
		err(1, "paths: cannot %s", what);
	return memory;
}

/* How far below the frame pointer an instruction reaches. clang adds to a copy right away. */
static int stack_offset(const struct bpf_insn *at)
{
	int class = BPF_CLASS(at->code);

	if (class == BPF_ALU64 && BPF_SRC(at->code) == BPF_X && at->src_reg == BPF_REG_10)
		return at[1].imm;
	if (class == BPF_LDX)
		return at->src_reg == BPF_REG_10 ? at->off : 0;
	return (class == BPF_ST || class == BPF_STX) && at->dst_reg == BPF_REG_10 ? at->off : 0;
}

static void find_blocks(struct program *program, const struct bpf_insn *code)
{
	struct site *sites = program->sites, *function = sites;

	sites->starts_function = true;
	for (int i = 0; i < program->count; i++) {
		sites[i].instruction = code[i];
		if (instruction_names_function(code + i))
			sites[i + 1 + code[i].imm].starts_function = true;
		if (instruction_is_jump(code + i))
			sites[i + 1].starts_block = sites[i + 1 + code[i].off].starts_block = true;
	}
	for (int i = 0; i < program->count; i++) {
		int spill = (stack_offset(code + i) & ~7) - 16;

		function = sites[i].starts_function ? sites + i : function;
		function->starts_block = true;
		if (spill < function->spill)
			function->spill = (short)spill;
	}
}

static struct bpf_insn *emit_counter(struct bpf_insn *to, short spill, int map, int index)
{
	const struct bpf_insn code[] = {
		{ OPCODE_SPILL, BPF_REG_10, BPF_REG_8, spill, 0 },
		{ OPCODE_SPILL, BPF_REG_10, BPF_REG_9, (short)(spill + 8), 0 },
		{ OPCODE_LOAD_64, BPF_REG_8, BPF_PSEUDO_MAP_VALUE, 0, map },
		{ .imm = index * (int)sizeof(__u64) },
		{ OPCODE_SET, BPF_REG_9, 0, 0, 1 },
		{ BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_8, BPF_REG_9, 0, BPF_ADD },
		{ OPCODE_FILL, BPF_REG_8, BPF_REG_10, spill, 0 },
		{ OPCODE_FILL, BPF_REG_9, BPF_REG_10, (short)(spill + 8), 0 },
	};

	return mempcpy(to, code, sizeof(code));
}

/* Returns the new program's length. A register can be spilled only once it has a value. */
static int emit_program(const struct program *program, struct bpf_insn *code, int map)
{
	struct site *sites = program->sites;
	struct bpf_insn *to = code;
	short spill = 0;

	for (int i = 0; i < program->count; i++) {
		sites[i].entry = (int)(to - code);
		if (sites[i].starts_function) {
			spill = sites[i].spill;
			*to++ = (struct bpf_insn){ .code = OPCODE_SET, .dst_reg = BPF_REG_8 };
			*to++ = (struct bpf_insn){ .code = OPCODE_SET, .dst_reg = BPF_REG_9 };
		}
		sites[i].label = (int)(to - code);
		if (sites[i].starts_block)
			to = emit_counter(to, spill, map, i);
		sites[i].position = (int)(to - code);
		*to++ = sites[i].instruction;
	}
	for (int i = 0; i < program->count; i++) {
		struct bpf_insn *at = code + sites[i].position;

		if (instruction_is_jump(at))
			at->off = (short)(sites[i + 1 + at->off].label - sites[i].position - 1);
		else if (instruction_names_function(at))
			at->imm = sites[i + 1 + at->imm].entry - sites[i].position - 1;
	}
	return (int)(to - code);
}

static void note_lines(struct program *program, const union bpf_attr *load)
{
	const struct bpf_line_info *lines = (const void *)load->line_info;
	struct bpf_btf_info info = { 0 };
	__u32 size = sizeof(info);

	bpf_obj_get_info_by_fd((int)load->prog_btf_fd, &info, &size);
	program->btf = programs->btf ?: need(btf__load_from_kernel_by_id(info.id), "read BTF");
	for (int i = 0, at = 0; i < program->count; i++) {
		at += at + 1 < (int)load->line_info_cnt && (int)lines[at + 1].insn_off == i;
		program->sites[i].file = lines[at].file_name_off;
		program->sites[i].line = BPF_LINE_INFO_LINE_NUM(lines[at].line_col);
	}
}

static int counters_open(struct program *program)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	__u32 size = program->count * sizeof(__u64);
	int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "paths", sizeof(int), size, 1, &options);

	program->counters = need(mmap(NULL, size, PROT_READ, MAP_SHARED, map, 0), "map counters");
	return map;
}

/* What this allocates has to last only for the system call, but is not worth freeing. */
static void instrument(union bpf_attr *load)
{
	struct program *program = &programs[nr_programs++];
	struct bpf_insn *code = need(calloc(load->insn_cnt, 11 * sizeof(*code)), "copy a program");
	struct bpf_func_info *functions =
		need(calloc(load->func_info_cnt, sizeof(*functions)), "copy its functions");

	memcpy(program->name, load->prog_name, sizeof(program->name));
	program->count = (int)load->insn_cnt;
	program->sites = need(calloc(program->count + 1, sizeof(struct site)), "list its blocks");
	find_blocks(program, (const void *)load->insns);
	note_lines(program, load);
	load->insn_cnt = emit_program(program, code, counters_open(program));
	load->insns = (__u64)code;
	memcpy(functions, (const void *)load->func_info, load->func_info_cnt * sizeof(*functions));
	for (__u32 i = 0; i < load->func_info_cnt; i++)
		functions[i].insn_off = program->sites[functions[i].insn_off].entry;
	load->func_info = (__u64)functions;
	load->line_info = load->line_info_cnt = 0;
}

/* PROGRAMS has the names. It may have longer ones that begin with them. */
static bool is_wanted(const union bpf_attr *load)
{
	const char *names = getenv("PROGRAMS");

	return *load->prog_name && names && strstr(names, load->prog_name) &&
	       nr_programs < MAX_PROGRAMS;
}

long syscall(long number, ...)
{
	long (*next)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	long a[SYSCALL_ARGUMENTS];
	va_list arguments;

	va_start(arguments, number);
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		a[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number == SYS_bpf && (int)a[0] == BPF_PROG_LOAD && is_wanted((void *)a[1]))
		instrument((void *)a[1]);
	return next(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* The second half of a 64-bit load has no opcode, and the verifier removes a jump over nothing. */
static bool is_executed(struct bpf_insn instruction)
{
	return instruction.code && (instruction.code != OPCODE_GOTO || instruction.off);
}

static void print_path(FILE *out, const struct program *program)
{
	double times = 0;

	for (int i = 0; *program->counters && i < program->count; i++) {
		const struct site *site = &program->sites[i];

		if (site->starts_block)
			times = (double)program->counters[i] / (double)*program->counters;
		if (times >= RARE_TIMES && is_executed(site->instruction))
			fprintf(out, "%.2f %s %s %s:%u\n", times,
				site->instruction.code == OPCODE_CALL ? "call" : "plain",
				program->name, btf__name_by_offset(program->btf, site->file),
				site->line);
	}
}

__attribute__((destructor)) static void print_paths(void)
{
	FILE *out = nr_programs ? need(fopen(getenv("PATHS"), "a"), "open PATHS") : NULL;

	for (int i = 0; i < nr_programs; i++)
		print_path(out, &programs[i]);
	if (out)
		fclose(out);
}
