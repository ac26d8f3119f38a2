/* A sample can run in an NMI, and so interrupt the holder of any lock, or any hook. */
#include "unit.h"

#include "live/loader/probes.h"

#include "kwork.skel.h"
#include "shared/generation.h"
#include "util/mem.h"

#include <gelf.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* None of these waits for a lock. In an NMI, the ring buffer only tries its lock. */
static const int lockless_helpers[] = {
	BPF_FUNC_get_attach_cookie, BPF_FUNC_get_current_task_btf, BPF_FUNC_get_smp_processor_id,
	BPF_FUNC_get_stack,	    BPF_FUNC_ktime_get_ns,	   BPF_FUNC_loop,
	BPF_FUNC_map_lookup_elem,   BPF_FUNC_perf_prog_read_value, BPF_FUNC_probe_read_kernel,
	BPF_FUNC_probe_read_user,   BPF_FUNC_ringbuf_output,	   BPF_FUNC_snprintf,
	BPF_FUNC_ringbuf_reserve,   BPF_FUNC_ringbuf_submit,	   BPF_FUNC_task_pt_regs,
	BPF_FUNC_get_prandom_u32,
};

/* A lookup in these takes no lock. */
static const int lockless_maps[] = { BPF_MAP_TYPE_ARRAY, BPF_MAP_TYPE_HASH,
				     BPF_MAP_TYPE_HASH_OF_MAPS, BPF_MAP_TYPE_RINGBUF };

struct object {
	struct kwork *skel;
	Elf *elf;
	Elf_Data *symbols;
	size_t names;		/* index of the string table's section */
	unsigned int functions; /* how many were reached */
};

static bool is_among(int value, const int *values, size_t count)
{
	while (count && values[count - 1] != value)
		count--;
	return count;
}

static const char *name_of(const struct object *object, const GElf_Sym *symbol)
{
	return elf_strptr(object->elf, object->names, symbol->st_name);
}

/* Finds the symbol that the instruction at an offset in a section refers to, if any. */
static bool find_reference(const struct object *object, size_t section, size_t offset,
			   GElf_Sym *symbol)
{
	for (Elf_Scn *at = NULL; (at = elf_nextscn(object->elf, at));) {
		GElf_Shdr head;
		GElf_Rel entry;

		if (gelf_getshdr(at, &head)->sh_type != SHT_REL || head.sh_info != section)
			continue;
		for (int i = 0; gelf_getrel(elf_getdata(at, NULL), i, &entry); i++) {
			if (entry.r_offset == offset)
				return gelf_getsym(object->symbols, (int)GELF_R_SYM(entry.r_info),
						   symbol);
		}
	}
	return false;
}

static void follow(struct object *object, size_t section, size_t offset);

/* The address is of a map, of a variable, or of a function that bpf_loop() will call. */
static void follow_address(struct object *object, const GElf_Sym *target, int addend)
{
	const struct bpf_map *map =
		bpf_object__find_map_by_name(object->skel->obj, name_of(object, target));
	GElf_Shdr head;

	if (gelf_getshdr(elf_getscn(object->elf, target->st_shndx), &head)->sh_flags &
	    SHF_EXECINSTR)
		follow(object, target->st_shndx, target->st_value + addend);
	else if (map && !is_among(bpf_map__type(map), lockless_maps, ARRAY_SIZE(lockless_maps)))
		fail_msg("a sample can reach the map %s", bpf_map__name(map));
}

static void follow_instruction(struct object *object, const GElf_Sym *function, size_t offset)
{
	const struct bpf_insn *insn =
		elf_getdata(elf_getscn(object->elf, function->st_shndx), NULL)->d_buf + offset;
	GElf_Sym target = { .st_shndx = function->st_shndx, .st_value = offset };
	bool refers = find_reference(object, function->st_shndx, offset, &target);
	bool calls = insn->code == (BPF_JMP | BPF_CALL);

	if (calls && insn->src_reg == BPF_PSEUDO_CALL)
		follow(object, target.st_shndx, target.st_value + (insn->imm + 1) * sizeof(*insn));
	else if (calls && !is_among(insn->imm, lockless_helpers, ARRAY_SIZE(lockless_helpers)))
		fail_msg("a sample can reach helper %d, in %s", insn->imm,
			 name_of(object, function));
	else if (refers)
		follow_address(object, &target, insn->imm);
}

/* Follows the function at an offset. This terminates, since BPF has no recursion. */
static void follow(struct object *object, size_t section, size_t offset)
{
	GElf_Sym function;
	int i = 0;

	do {
		assert_non_null(gelf_getsym(object->symbols, i++, &function));
	} while (GELF_ST_TYPE(function.st_info) != STT_FUNC || function.st_shndx != section ||
		 function.st_value != offset);
	object->functions++;
	for (size_t at = 0; at < function.st_size; at += sizeof(struct bpf_insn))
		follow_instruction(object, &function, offset + at);
}

/* Follows every call that a sampling program can make, with all options on. */
static void no_sampling_program_reaches_a_lock(void **state)
{
	struct object object = { .skel = kwork__open() };
	size_t size;
	const void *bytes = kwork__elf_bytes(&size);
	autofree char *copy = memcpy(mem_alloc(1, size), bytes, size);
	GElf_Sym symbol;
	GElf_Shdr head;

	object.elf = elf_memory(copy, size);
	for (Elf_Scn *at = NULL; !object.symbols && (at = elf_nextscn(object.elf, at));) {
		object.symbols = gelf_getshdr(at, &head)->sh_type == SHT_SYMTAB
					 ? elf_getdata(at, NULL)
					 : NULL;
		object.names = head.sh_link;
	}
	for (int i = 0; gelf_getsym(object.symbols, i, &symbol); i++) {
		const struct bpf_program *program = bpf_object__find_program_by_name(
			object.skel->obj, name_of(&object, &symbol));

		if (program && (bpf_program__type(program) == BPF_PROG_TYPE_PERF_EVENT ||
				program == object.skel->progs.on_hit_0))
			follow(&object, symbol.st_shndx, symbol.st_value);
	}
	assert_true(object.functions > 10);
	elf_end(object.elf);
	kwork__destroy(object.skel);
}

static void *flip_stacks(void *probes)
{
	probes_flip(probes, KW_TABLE_STACKS);
	return NULL;
}

static void assert_still_waits(pthread_t reader)
{
	usleep(50000);
	assert_int_equal(pthread_tryjoin_np(reader, NULL), EBUSY);
}

static void the_flip_waits_for_a_hook_and_the_sample_inside_it(void **state)
{
	static struct kwork__bss bss;
	static struct kw_cpu cpus[2];
	static struct kw_sampler samplers[ARRAY_SIZE(cpus)];
	__u64 *hit_guard = &samplers[1].writers[KW_HIT_WRITERS - 1].guard;
	struct probes probes = { .skel = &(struct kwork){ .bss = &bss },
				 .config.cpus = ARRAY_SIZE(cpus),
				 .cpus = cpus,
				 .samplers = samplers };
	__u32 *in_use = &bss.generations_in_use[KW_TABLE_STACKS];
	pthread_t reader;

	assert_int_equal(generation_enter(&cpus[1], KW_WRITER_SWITCH, in_use), 0);
	assert_int_equal(generation_enter(&cpus[1], KW_WRITER_SAMPLE, in_use), 0);
	assert_int_equal(guard_enter(hit_guard, in_use), 0);
	assert_int_equal(pthread_create(&reader, NULL, flip_stacks, &probes), 0);
	while (!kw_once(*in_use))
		sched_yield();
	assert_still_waits(reader);
	generation_leave(&cpus[1], KW_WRITER_SAMPLE);
	assert_still_waits(reader);
	generation_leave(&cpus[1], KW_WRITER_SWITCH);
	assert_still_waits(reader);
	guard_leave(hit_guard);
	pthread_join(reader, NULL);
	assert_int_equal(generation_enter(&cpus[1], KW_WRITER_SAMPLE, in_use), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_sampling_program_reaches_a_lock),
		cmocka_unit_test(the_flip_waits_for_a_hook_and_the_sample_inside_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
