#include "live/loader/probes.h"

#include "data/sleeps/calls.h"
#include "kwork.skel.h"
#include "live/loader/bpf_log.h"
#include "live/loader/cgroup_targets.h"
#include "live/loader/kernel_types.h"
#include "live/loader/maps.h"
#include "live/loader/plan.h"
#include "live/loader/self_induced.h"
#include "live/loader/specialize/load.h"
#include "live/stacks/hits.h"
#include "system/calls.h"
#include "system/machine.h"
#include "system/memory.h"
#include "util/log.h"
#include "util/mem.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

static int configure(struct probes *probes, const struct query *query, const struct btf *kernel)
{
	int cpus = libbpf_num_possible_cpus();
	int err;

	if (!kernel || cpus <= 0) {
		log_error("cannot read the kernel's BTF from " KERNEL_BTF
			  "; mount /sys, or boot a kernel with CONFIG_DEBUG_INFO_BTF=y");
		return -ENOENT;
	}
	probes->config = plan_config(query, probes->settings, cpus, kernel);
	probes->skel->rodata->config = probes->config;
	for (unsigned int call = 0; probes->config.sleeps.has_causes && call < KW_CALLS; call++)
		probes->skel->rodata->call_traits[call] = call_traits(system_call_name(call));
	maps_size(probes->skel, &probes->config, query->filter);
	err = hooks_choose(&probes->hooks, probes->skel, &probes->config, kernel);
	hits_choose(probes);
	return err;
}

static int load(struct probes *probes, const struct query *query)
{
	int types_fd = memfd_create("types", MFD_CLOEXEC), err;
	autofree char *types = mem_format("/proc/self/fd/%d", types_fd);
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = types);
	struct btf *kernel;

	specialize_init();
	log_require(types_fd >= 0, "make a file in memory for the kernel's types");
	probes->skel = kwork__open_opts(&options);
	log_require(probes->skel, "open the BPF programs");
	kernel = kernel_types_pick(bpf_object__btf(probes->skel->obj), types_fd);
	err = configure(probes, query, kernel)
		      ?: memory_check(maps_bytes(probes->skel), &probes->spare_bytes);
	if (!err) {
		err = specialize_load(probes->skel, kernel);
		if (err)
			bpf_log_load_error(err);
	}
	btf__free(kernel);
	close(types_fd);
	return err;
}

/* The maps that are read through mmap, each by the member of struct probes that has its name. */
/* clang-format off */
#define MAPPED_TABLES(X) \
	X(cpus) X(labels) X(row_index) X(free_rows) X(enqueue_sets) X(runtimes) X(latencies) \
	X(tasks) X(hists) X(stolen_times) X(cgroups) X(samplers) X(generations) X(stack_index) \
	X(blamers) X(victims) X(pairs) X(sleepers) X(sleep_sums) X(runtime_builds) X(sent_sites) \
	X(used_pairs) X(used_sums)
/* clang-format on */
#define MAP_OPEN(name) probes->name = map_open(probes->skel->maps.name);
#define MAP_CLOSE(name) map_close(probes->skel->maps.name, probes->name);

static size_t map_bytes(const struct bpf_map *map)
{
	return (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
}

static void *map_open(const struct bpf_map *map)
{
	void *table =
		mmap(NULL, map_bytes(map), PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	log_require(table != MAP_FAILED, "map the kernel's tables");
	return table;
}

static void map_close(const struct bpf_map *map, void *table)
{
	if (table)
		munmap(table, map_bytes(map));
}

static void put_free_row(const struct probes *probes, unsigned int row)
{
	__u64 *given = &probes->skel->bss->rows_given;

	probes->free_rows[*given % bpf_map__max_entries(probes->skel->maps.free_rows)] = row;
	__atomic_store_n(given, *given + 1, __ATOMIC_RELEASE);
}

static void open_tables(struct probes *probes, const struct ids *watched)
{
	MAPPED_TABLES(MAP_OPEN)
	for (unsigned int row = probes->config.cpus * KW_FIXED_ROWS; row < probes->config.rows;
	     row++)
		put_free_row(probes, row);
	/* A CPU counts as idle until its first event, which also covers an offline CPU. */
	for (unsigned int cpu = 0; cpu < probes->config.cpus; cpu++) {
		ledger_slice_begin(&probes->cpus[cpu].ledger, 0, cpu, 0);
		probes->cpus[cpu].unwatched = !ids_allow(watched, (int)cpu);
	}
}

static void list_targets(const struct probes *probes, const struct ids *ids, __u32 kind)
{
	ids_for_each(id, ids)
		bpf_map_update_elem(bpf_map__fd(probes->skel->maps.target_ids),
				    &(__u32){ id | kind }, &(bool){ true }, BPF_ANY);
}

int probes_open(struct probes *probes, const struct query *query)
{
	int err;

	bpf_log_init();
	/* Check before loading too, since planning takes memory of its own. */
	err = memory_check(0, &probes->spare_bytes) ?: load(probes, query);
	if (err)
		return err;
	open_tables(probes, &query->filter->cpus);
	list_targets(probes, &query->filter->pids, 0);
	list_targets(probes, &query->filter->tids, KW_TARGET_TID);
	if (probes->config.events.self_induced)
		self_induced_find_pids(probes->skel->bss->output_pids);
	cgroup_targets_list(probes, query->filter);
	err = hooks_attach(&probes->hooks, true);
	cgroup_targets_list(probes, query->filter);
	return err;
}

int probes_attach(struct probes *probes)
{
	return hooks_attach(&probes->hooks, false);
}

FILE *probes_iterate(const struct bpf_program *program)
{
	struct bpf_link *link = bpf_program__attach_iter(program, NULL);
	FILE *records = link ? fdopen(bpf_iter_create(bpf_link__fd(link)), "r") : NULL;

	bpf_link__destroy(link);
	return records;
}

/* This fails only for an offline CPU, which needs no sync. */
void probes_sync_cpu(const struct probes *probes, unsigned int cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

	bpf_prog_test_run_opts(bpf_program__fd(probes->skel->progs.sync_cpu), &options);
}

void probes_check_labels(const struct probes *probes)
{
	uint64_t no_module = 0;
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &no_module,
		    .ctx_size_in = sizeof(no_module));

	bpf_prog_test_run_opts(bpf_program__fd(probes->skel->progs.check_labels), &options);
}

bool probes_tracks_waits(const struct probes *probes, unsigned int slot)
{
	return !probes->config.blame.pairs || probes->victims[slot].wanted;
}

uint64_t probes_cpu_changes(const struct probes *probes)
{
	return kw_once(probes->skel->bss->cpu_changes);
}

unsigned int probes_rows_in_use(const struct probes *probes)
{
	__u64 fixed = (__u64)probes->config.cpus * KW_FIXED_ROWS;
	__u64 taken = kw_once(probes->skel->bss->rows_taken);

	return MIN(fixed + taken, probes->config.rows);
}

unsigned int probes_free_rows(const struct probes *probes)
{
	return probes->skel->bss->rows_given - kw_once(probes->skel->bss->rows_taken);
}

void probes_give_row(const struct probes *probes, unsigned int row)
{
	probes->labels[row] = (struct kw_label){ 0 };
	if (probes->config.runtime)
		probes->runtimes[row] = (struct kw_series){ 0 };
	if (plan_has_latencies(&probes->config))
		probes->latencies[row] = (struct kw_series){ 0 };
	put_free_row(probes, row);
}

static void wait_for_writer(const __u64 *guard)
{
	__u64 seen = __atomic_load_n(guard, __ATOMIC_SEQ_CST);

	while (seen % 2 && __atomic_load_n(guard, __ATOMIC_ACQUIRE) == seen)
		sched_yield();
}

unsigned int probes_flip(const struct probes *probes, enum kw_flipped_table table)
{
	__u32 old = __atomic_fetch_add(&probes->skel->bss->generations_in_use[table], 1,
				       __ATOMIC_SEQ_CST);

	for (unsigned int cpu = 0; cpu < probes->config.cpus; cpu++) {
		for (enum kw_writer writer = 0; writer < KW_WRITERS; writer++)
			wait_for_writer(&probes->cpus[cpu].guards[writer]);
		for (size_t i = 0; table == KW_TABLE_STACKS && i < KW_HIT_WRITERS; i++)
			wait_for_writer(&probes->samplers[cpu].writers[i].guard);
	}
	return old % 2;
}

const char *probes_name_address(const struct probes *probes, uint64_t address)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &address, .ctx_size_in = sizeof(address));

	if (bpf_prog_test_run_opts(bpf_program__fd(probes->skel->progs.name_address), &options))
		return "";
	return probes->skel->bss->symbol_text;
}

void probes_close(struct probes *probes)
{
	if (!probes->skel)
		return;
	hooks_detach(&probes->hooks);
	MAPPED_TABLES(MAP_CLOSE)
	kwork__destroy(probes->skel);
}
