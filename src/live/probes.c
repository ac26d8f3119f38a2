#include "live/probes.h"

#include "kwork.skel.h"
#include "live/bpf_log.h"
#include "live/cgroups.h"
#include "live/hooks.h"
#include "live/plan.h"
#include "util/log.h"
#include "util/mem.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <string.h>
#include <sys/mman.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define SLOTS_PER_CGROUP 4
#define LEAST_CGROUPS 1024

/* Only PREEMPT_RT keeps a count of disabled softirqs in the task (commit 728b478d2d35). */
static bool softirqs_can_sleep(const struct btf *kernel)
{
	int id = btf__find_by_name_kind(kernel, "task_struct", BTF_KIND_STRUCT);
	const struct btf_type *task = btf__type_by_id(kernel, MAX(id, 0));

	for (int i = 0; i < btf_vlen(task); i++) {
		if (strcmp(btf__name_by_offset(kernel, btf_members(task)[i].name_off),
			   "softirq_disable_cnt") == 0)
			return true;
	}
	return false;
}

static void size_maps(struct kwork *skel, const struct kw_config *config)
{
	unsigned int slots = plan_slots(config);
	bool latencies = config->softirq_latency || config->work_latency || config->waits_by_cpu;

	bpf_map__set_max_entries(skel->maps.cpus, config->cpus);
	bpf_map__set_max_entries(skel->maps.labels, config->rows);
	bpf_map__set_max_entries(skel->maps.row_index, config->row_index_mask + 1);
	bpf_map__set_max_entries(skel->maps.runtimes, config->runtime ? config->rows : 1);
	bpf_map__set_max_entries(skel->maps.latencies, latencies ? config->rows : 1);
	bpf_map__set_max_entries(skel->maps.tasks, slots);
	bpf_map__set_max_entries(skel->maps.task_hists, config->hist_mask + 1);
	bpf_map__set_max_entries(skel->maps.parked_softirqs, config->softirqs_sleep ? slots : 1);
	bpf_map__set_max_entries(skel->maps.stamp_sets, config->stamp_mask + 1);
	bpf_map__set_max_entries(skel->maps.cgroups,
				 config->cgroups ? MAX(slots / SLOTS_PER_CGROUP, LEAST_CGROUPS)
						 : 1);
}

size_t probes_generation_bytes(const struct probes *probes)
{
	return sizeof(struct kw_generation) + probes->config.sampling.words * sizeof(__u64);
}

static void size_sampling_maps(const struct probes *probes)
{
	const struct kw_config *config = &probes->config;
	struct kwork *skel = probes->skel;

	if (!config->sampling.stacks)
		return;
	bpf_map__set_max_entries(skel->maps.samplers, config->cpus);
	bpf_map__set_max_entries(skel->maps.stack_scratch, config->cpus);
	bpf_map__set_max_entries(skel->maps.sideband, config->cpus);
	bpf_map__set_max_entries(skel->maps.generations, 2);
	bpf_map__set_value_size(skel->maps.generations, probes_generation_bytes(probes));
	bpf_map__set_max_entries(skel->maps.stack_index, 2 * (config->sampling.index_mask + 1));
}

static void size_target_maps(const struct probes *probes, const struct filter *filter)
{
	bpf_map__set_max_entries(probes->skel->maps.target_ids,
				 ids_size(&filter->pids) + ids_size(&filter->tids) + 1);
	if (probes->config.targets.loader)
		bpf_map__set_max_entries(probes->skel->maps.descendants, KW_PID_LIMIT / 64);
}

static int configure(struct probes *probes, const struct request *request)
{
	struct btf *kernel = btf__parse_raw(KERNEL_BTF);
	int cpus = libbpf_num_possible_cpus();
	int err;

	if (!kernel || cpus <= 0) {
		log_error("cannot read the kernel's BTF from " KERNEL_BTF "; mount /sys, or boot a "
			  "kernel with CONFIG_DEBUG_INFO_BTF=y");
		btf__free(kernel);
		return -ENOENT;
	}
	probes->config = plan_config(request, cpus, softirqs_can_sleep(kernel));
	probes->skel->rodata->config = probes->config;
	size_maps(probes->skel, &probes->config);
	size_sampling_maps(probes);
	size_target_maps(probes, request->filter);
	err = hooks_choose(probes->skel, &probes->config, kernel);
	btf__free(kernel);
	return err;
}

static size_t map_bytes(const struct bpf_map *map)
{
	return (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
}

static void *map_open(const struct bpf_map *map)
{
	void *table =
		mmap(NULL, map_bytes(map), PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	return mem_check(table == MAP_FAILED ? NULL : table);
}

static void map_close(const struct bpf_map *map, void *table)
{
	if (table)
		munmap(table, map_bytes(map));
}

static void open_tables(struct probes *probes, const struct ids *watched)
{
	const struct kwork *skel = probes->skel;

	probes->cpus = map_open(skel->maps.cpus);
	probes->labels = map_open(skel->maps.labels);
	probes->runtimes = map_open(skel->maps.runtimes);
	probes->latencies = map_open(skel->maps.latencies);
	probes->tasks = map_open(skel->maps.tasks);
	probes->hists = map_open(skel->maps.task_hists);
	probes->samplers = map_open(skel->maps.samplers);
	probes->generations = map_open(skel->maps.generations);
	probes->stack_index = map_open(skel->maps.stack_index);
	probes->cgroup_root = probes->config.cgroups ? cgroup_id("/") : 0;
	/* Until its first event a CPU counts as idle, which also covers one that is offline. */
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

int probes_open(struct probes *probes, const struct request *request)
{
	int err;

	bpf_log_init();
	probes->skel = mem_check(kwork__open());
	err = configure(probes, request);
	if (err)
		return err;
	err = kwork__load(probes->skel);
	if (err) {
		bpf_log_load_error(err);
		return err;
	}
	open_tables(probes, &request->filter->cpus);
	list_targets(probes, &request->filter->pids, 0);
	list_targets(probes, &request->filter->tids, KW_TARGET_TID);
	return hooks_attach(probes->skel);
}

/* It fails only for a CPU that is offline, which has nothing to say. */
void probes_sync_cpu(const struct probes *probes, unsigned int cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

	bpf_prog_test_run_opts(bpf_program__fd(probes->skel->progs.sync_cpu), &options);
}

unsigned int probes_rows_in_use(const struct probes *probes)
{
	__u64 fixed = (__u64)probes->config.cpus * KW_FIXED_ROWS;
	__u64 taken = kw_once(probes->skel->bss->rows_taken);

	return MIN(fixed + taken, probes->config.rows);
}

char *probes_cgroup_path(const struct probes *probes, uint64_t id)
{
	return cgroup_path(bpf_map__fd(probes->skel->maps.cgroups), probes->cgroup_root, id);
}

const char *probes_name_address(const struct probes *probes, uint64_t address)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &address, .ctx_size_in = sizeof(address));

	if (bpf_prog_test_run_opts(bpf_program__fd(probes->skel->progs.name_address), &options))
		return "";
	return probes->skel->bss->symbol_text;
}

void probes_detach(struct probes *probes)
{
	kwork__detach(probes->skel);
}

void probes_close(struct probes *probes)
{
	struct kwork *skel = probes->skel;

	map_close(skel->maps.cpus, probes->cpus);
	map_close(skel->maps.labels, probes->labels);
	map_close(skel->maps.runtimes, probes->runtimes);
	map_close(skel->maps.latencies, probes->latencies);
	map_close(skel->maps.tasks, probes->tasks);
	map_close(skel->maps.task_hists, probes->hists);
	map_close(skel->maps.samplers, probes->samplers);
	map_close(skel->maps.generations, probes->generations);
	map_close(skel->maps.stack_index, probes->stack_index);
	kwork__destroy(skel);
}
