#include "live/loader/specialize/load.h"

#include "kwork.skel.h"
#include "live/loader/kernel_types.h"
#include "live/loader/specialize/code.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

#include <bpf/bpf.h>
#include <limits.h>
#include <pthread.h>

/* libbpf lets only the handler of a section see the relocated code, so these replace its own. */
static const struct section_kind {
	const char *pattern;
	enum bpf_prog_type type;
	enum bpf_attach_type attach_type;
	const char *prefix; /* of the attach point's name in BTF */
	__u32 flags;
} section_kinds[] = {
	{ "tp_btf+", BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, .prefix = TRACEPOINT_PREFIX },
	{ "iter+", BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER, .prefix = ITERATOR_PREFIX },
	{ "iter.s+", BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER, ITERATOR_PREFIX, BPF_F_SLEEPABLE },
	{ "raw_tp", .type = BPF_PROG_TYPE_RAW_TRACEPOINT },
	{ "tracepoint", .type = BPF_PROG_TYPE_TRACEPOINT },
	{ "perf_event", .type = BPF_PROG_TYPE_PERF_EVENT },
	{ "kprobe", .type = BPF_PROG_TYPE_KPROBE },
};

/* A handler gets no context. */
static _Thread_local struct {
	const struct kwork *skel;
	const struct btf *kernel;
} loading;

static bool loads_map(const struct bpf_insn *at, int form)
{
	return at->code == OPCODE_LOAD_64 && at->src_reg == form;
}

/* In libbpf 1.4 and 1.5, bpf_map__fd() gives -1 until all the programs are loaded. */
static bool is_named(int fd, const char *const *names)
{
	struct bpf_map_info info = { 0 };

	log_require(!bpf_obj_get_info_by_fd(fd, &info, &(__u32){ sizeof(info) }),
		    "read the name of a BPF map");
	return text_matches_any(info.name, names);
}

/* The descriptor is -1 if the program reads no constants. */
static struct constants constants_of(const struct code *code)
{
	const struct kwork *skel = loading.skel;
	struct constants constants = { -1, skel->rodata, sizeof(*skel->rodata) };

	array_for_each(at, code->instructions, code->count) {
		if (constants.fd < 0 && loads_map(at, BPF_PSEUDO_MAP_VALUE) &&
		    is_named(at->imm, (const char *[]){ bpf_map__name(skel->maps.rodata), NULL }))
			constants.fd = at->imm;
	}
	return constants;
}

/* See KW_TABLE(). */
static void address_tables(struct code *code)
{
#define X(name) #name,
	static const char *const tables[] = { KW_TABLES(X) NULL };
#undef X

	array_for_each(at, code->instructions, code->count) {
		if (loads_map(at, BPF_PSEUDO_MAP_FD) && is_named(at->imm, tables))
			at->src_reg = BPF_PSEUDO_MAP_VALUE;
	}
}

static int prepare(struct bpf_program *program, struct bpf_prog_load_opts *options, long cookie)
{
	const struct section_kind *kind = &section_kinds[cookie];
	size_t count = bpf_program__insn_cnt(program);
	autofree struct bpf_insn *copy =
		mem_dup(bpf_program__insns(program), count * sizeof(*copy));
	struct code code = {
		.instructions = copy,
		.count = (int)count,
		.functions = (struct bpf_func_info *)options->func_info,
		.nr_functions = options->func_info_cnt,
		.lines = (struct bpf_line_info *)options->line_info,
		.nr_lines = options->line_info_cnt,
	};
	struct constants constants = constants_of(&code);

	options->attach_prog_fd = 0;
	options->prog_flags |= kind->flags;
	if (kind->prefix)
		options->attach_btf_id =
			kernel_attach_id(loading.kernel, kind->prefix,
					 strchr(bpf_program__section_name(program), '/') + 1);
	code_fold_constants(&code, &constants);
	code_prune(&code);
	address_tables(&code);
	options->func_info_cnt = code.nr_functions;
	options->line_info_cnt = code.nr_lines;
	return bpf_program__set_insns(program, copy, code.count);
}

static void register_handlers(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(section_kinds); i++) {
		const struct section_kind *kind = &section_kinds[i];
		LIBBPF_OPTS(libbpf_prog_handler_opts, options, .cookie = (long)i,
			    .prog_prepare_load_fn = prepare);

		log_require(libbpf_register_prog_handler(kind->pattern, kind->type,
							 kind->attach_type, &options) >= 0,
			    "register a handler of BPF programs");
	}
}

void specialize_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, register_handlers);
}

int specialize_load(struct kwork *skel, const struct btf *kernel)
{
	struct bpf_program *program;

	/* For a program with no target, libbpf would read all of BTF again. prepare() undoes this.
	 */
	bpf_object__for_each_program(program, skel->obj)
		bpf_program__set_attach_target(program, INT_MAX, NULL);
	loading.skel = skel;
	loading.kernel = kernel;
	return kwork__load(skel);
}
