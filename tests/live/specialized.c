/*
 * specialized COUNT: makes up that many seeded BPF programs, and has the kernel run each before and
 * after the loader's specialization. Fails if a result differs, and prints how many instructions
 * were removed.
 */
#include "live/loader/specialize/code.h"

#include <bpf/bpf.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_INSTRUCTIONS 512
#define BODY_STEPS 24
#define LAST_VALUE BPF_REG_6 /* the registers up to it hold numbers */
#define TRACE BPF_REG_7	     /* says which branches were taken */
#define COUNTER BPF_REG_8
#define CONSTANTS BPF_REG_9
#define INPUTS 8

#define PICK(...)                                                                                  \
	pick((const long[]){ __VA_ARGS__ }, sizeof((long[]){ __VA_ARGS__ }) / sizeof(long))

static struct bpf_insn program[MAX_INSTRUCTIONS];
static int count;
static long words[8];
static struct constants constants = { .bytes = words, .size = sizeof(words) };

static long pick(const long *choices, size_t nr_choices)
{
	return choices[random() % nr_choices];
}

static long any_number(void)
{
	return PICK(0, 0, 1, -1, 31, 0x7fffffff, 0x80000000, 0xffffffff, 1L << 32, -(1L << 40),
		    random() << 33 ^ random());
}

static int any_register(void)
{
	return (int)(random() % (LAST_VALUE + 1));
}

static int emit(long code, int target, int source, long offset, long immediate)
{
	program[count] = (struct bpf_insn){ code, target, source, (short)offset, (int)immediate };
	return count++;
}

static void emit_operation(long code, bool is_shift)
{
	if (random() % 2)
		emit(code | BPF_X, any_register(), any_register(), 0, 0);
	else
		emit(code, any_register(), 0, 0, is_shift ? random() % 32 : any_number());
}

static void emit_step(void)
{
	long class = PICK(BPF_ALU, BPF_ALU64), number = any_number();

	switch (PICK(0, 0, 0, 1, 2, 2, 2, 3, 4, 4, 5)) {
	case 0:
		emit_operation(
			class | PICK(BPF_MOV, BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND, BPF_OR, BPF_XOR),
			false);
		break;
	case 1:
		emit_operation(class | PICK(BPF_LSH, BPF_RSH, BPF_ARSH), true);
		break;
	case 2:
		emit(BPF_LDX | BPF_MEM | PICK(BPF_B, BPF_H, BPF_W, BPF_DW), any_register(),
		     CONSTANTS, random() % 4 * 8, 0);
		break;
	case 3:
		emit(OPCODE_LOAD_64, any_register(), 0, 0, number);
		emit(0, 0, 0, 0, number >> 32);
		break;
	case 4:
		emit(BPF_LDX | BPF_MEM | BPF_DW, any_register(), BPF_REG_10, -8, 0);
		break;
	default:
		number = PICK(BPF_ADD, BPF_ADD | BPF_FETCH, BPF_XCHG, BPF_CMPXCHG);
		emit(BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_10, any_register(), -8, number);
	}
}

/* Steps, some of them behind a condition. */
static void emit_body(int steps)
{
	while (steps > 0) {
		int jump = count, skipped = (int)PICK(0, 0, 1, 3);

		if (skipped)
			emit_operation(PICK(BPF_JMP, BPF_JMP32) |
					       PICK(BPF_JEQ, BPF_JNE, BPF_JGT, BPF_JGE, BPF_JLT,
						    BPF_JLE, BPF_JSGT, BPF_JSGE, BPF_JSLT, BPF_JSLE,
						    BPF_JSET),
				       false);
		if (skipped)
			emit(BPF_ALU64 | BPF_ADD, TRACE, 0, 0, random());
		for (int i = 0; i < (skipped ?: 1); i++, steps--)
			emit_step();
		if (skipped)
			program[jump].off = (short)(count - jump - 1);
	}
}

/* A function of r1. Its result depends on some of the registers, so that others are dead. */
static void emit_start(void)
{
	for (int i = 0; i <= TRACE; i++)
		emit(BPF_ALU64 | BPF_MOV | BPF_X, i, BPF_REG_1, 0, 0);
	emit(BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_1, -8, 0);
	emit(OPCODE_LOAD_64, CONSTANTS, BPF_PSEUDO_MAP_VALUE, 0, constants.fd);
	emit(0, 0, 0, 0, 8);
	emit(BPF_ALU64 | BPF_ADD, CONSTANTS, 0, 0, PICK(0, 8));
}

static void emit_result(void)
{
	emit(BPF_ALU64 | BPF_ADD | BPF_X, BPF_REG_0, TRACE, 0, 0);
	for (int i = 0; i < 3; i++) {
		emit(BPF_ALU64 | BPF_MUL, BPF_REG_0, 0, 0, 0x2545f491);
		emit(BPF_ALU64 | BPF_ADD | BPF_X, BPF_REG_0, any_register(), 0, 0);
	}
	emit(BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_0, 0, 0);
	emit(BPF_ALU64 | BPF_RSH, BPF_REG_1, 0, 0, 32);
	emit(BPF_ALU64 | BPF_XOR | BPF_X, BPF_REG_0, BPF_REG_1, 0, 0);
	emit(OPCODE_EXIT, 0, 0, 0, 0);
}

/* The program has a loop, and may call a function. */
static void make_program(void)
{
	int loop, skip, call;

	count = 0;
	emit(BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_1, 0, 0);
	emit_start();
	emit_body(BODY_STEPS / 2);
	loop = emit(BPF_ALU64 | BPF_MOV, COUNTER, 0, 0, 0);
	emit_body(BODY_STEPS / 6);
	emit(BPF_ALU64 | BPF_ADD, COUNTER, 0, 0, 1);
	emit(BPF_JMP | BPF_JLT, COUNTER, 0, loop - count, 2);
	skip = emit(BPF_JMP | BPF_JEQ, any_register(), 0, 0, 0);
	call = emit(OPCODE_CALL, 0, BPF_PSEUDO_CALL, 0, 0);
	for (int i = BPF_REG_1; i < BPF_REG_6; i++)
		emit(BPF_ALU64 | BPF_MOV | BPF_X, i, BPF_REG_0, 0, 0);
	program[skip].off = (short)(count - skip - 1);
	emit_body(BODY_STEPS / 6);
	emit_result();
	program[call].imm = count - call - 1;
	emit_start();
	emit_body(BODY_STEPS / 6);
	emit_result();
}

static void run(__u32 results[INPUTS], const long inputs[INPUTS], int seed)
{
	int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", program, count, NULL);

	if (fd < 0)
		err(1, "the kernel refuses program %d, of %d instructions", seed, count);
	for (int i = 0; i < INPUTS; i++) {
		LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = inputs + i,
			    .ctx_size_in = sizeof(*inputs));

		if (bpf_prog_test_run_opts(fd, &options))
			err(1, "cannot run program %d", seed);
		results[i] = options.retval;
	}
	close(fd);
}

/* Returns how many instructions were removed. The map is not frozen, so the verifier folds nothing.
 */
static int compare(int seed)
{
	__u32 before[INPUTS], after[INPUTS];
	struct code code = { .instructions = program };
	long inputs[INPUTS];
	int removed;

	srandom(seed);
	for (int i = 0; i < INPUTS; i++)
		inputs[i] = any_number();
	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
		words[i] = any_number();
	bpf_map_update_elem(constants.fd, &(int){ 0 }, words, BPF_ANY);
	make_program();
	run(before, inputs, seed);
	code.count = count;
	code_fold_constants(&code, &constants);
	code_prune(&code);
	removed = count - code.count;
	count = code.count;
	run(after, inputs, seed);
	if (memcmp(before, after, sizeof(before)) != 0)
		errx(1, "program %d has other results once it is specialized", seed);
	return removed;
}

int main(int argc, char **argv)
{
	long removed = 0, programs = argc == 2 ? strtol(argv[1], NULL, 10) : 0;

	constants.fd =
		bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(int), sizeof(words), 1, NULL);
	if (constants.fd < 0)
		err(1, "cannot make a map");
	for (int seed = 1; seed <= programs; seed++)
		removed += compare(seed);
	printf("%ld\n", removed);
	return 0;
}
