#include "live/single_names.h"

#include "live/labels.h"
#include "live/machine.h"
#include "util/mem.h"
#include "util/units.h"

#include <string.h>

int single_namer_open(struct single_namer *namer, const struct probes *probes,
		      const struct wall_clock *clock, const struct request *request)
{
	namer->probes = probes;
	namer->clock = clock;
	namer->request = request;
	namer->places = (struct places){ .probes = probes, .spaces = &namer->sideband.spaces };
	return request->chain_depth ? sideband_open(&namer->sideband, probes, request) : 0;
}

void single_namer_begin(struct single_namer *namer)
{
	if (!namer->request->chain_depth)
		return;
	namer->places.profile = profile_like(&(struct profile){ 0 });
	if (!namer->sideband.rings || sideband_cpus_have_changed(&namer->sideband))
		sideband_reopen(&namer->sideband);
	sideband_read(&namer->sideband);
}

static void add_chain(struct single_namer *namer, const struct kw_single *record,
		      struct single *single)
{
	autofree struct kw_stack *stack = mem_alloc(KW_STACK_MOST_WORDS, sizeof(__u64));
	const struct profile *profile = namer->places.profile;
	uint32_t frames[PLACES_MOST_FRAMES];

	stack->key = (struct kw_stack_key){ .pid = record->who.pid,
					    .process_start = record->who.process_start,
					    .kernel_frames = record->kernel_frames,
					    .user_frames = record->user_frames };
	memcpy(stack->frames, record->words, record->kernel_frames * sizeof(__u64));
	memcpy(stack->frames + record->kernel_frames,
	       record->words + namer->probes->config.singles.kernel_depth,
	       record->user_frames * sizeof(__u64));
	sideband_advance(&namer->sideband, record->end);
	single->depth = places_of_stack(&namer->places, stack, frames);
	single->frames = mem_alloc(single->depth, sizeof(*single->frames));
	for (size_t i = 0; i < single->depth; i++)
		single->frames[i] = *profile->frames[frames[i]];
	single_trim_chain(single, namer->request->chain_depth);
}

static void add_culprits(const struct single_namer *namer, struct blame_reader *names,
			 const struct kw_single *record, struct single *single, struct names *pool)
{
	const __u64 *share = record->words + namer->probes->config.singles.kernel_depth;
	uint64_t left = single->latency_ns;
	size_t count = 0;

	single->culprits = mem_alloc(record->shares + 1, sizeof(*single->culprits));
	for (size_t i = 0; i <= record->shares; i++, share += 2) {
		uint64_t ns = i < record->shares ? share[1] : left;

		if (!ns)
			continue;
		single->culprits[count] = blame_reader_culprit(
			names, i < record->shares ? share[0] : KW_HOLDER_UNKNOWN, pool);
		single->culprits[count++].in_worst_ns = ns;
		left -= ns;
	}
	single->nr_culprits = count;
	single_sort_culprits(single);
}

static struct row task_row(const struct probes *probes, const struct kw_single *record,
			   struct task_label *label)
{
	const struct kw_who *who = &record->who;
	struct row row = row_blank(CLASS_TASK);

	*label = (struct task_label){ .kernel_thread = who->kernel_thread,
				      .tid = who->tid,
				      .pid = who->pid,
				      .exec_id = who->exec_id,
				      .start = who->start,
				      .process_start = who->process_start,
				      .cgroup = who->cgroup };
	memcpy(label->comm, who->comm, KW_COMM_LEN);
	memcpy(label->process, who->process, KW_COMM_LEN);
	task_label_name(label, probes, &row);
	row.cpu = (int)record->row;
	return row;
}

void single_namer_add(struct single_namer *namer, struct blame_reader *names,
		      const struct kw_single *record, struct singles **singles)
{
	uint64_t wall_ns = wall_clock_at(namer->clock, record->start);
	struct single single = { .row = row_blank(CLASS_NONE),
				 .start_ns = record->start,
				 .end_ns = record->end,
				 .wall_ns = wall_ns - wall_ns % NS_PER_US,
				 .has_latency = record->waited,
				 .latency_ns = MAX(record->waited, 1) - 1 };
	struct task_label label = { 0 };
	struct label_text text;

	*singles = *singles ?: singles_new();
	if (record->class == CLASS_NONE) {
		single.lost = record->self;
	} else if (record->class == CLASS_TASK) {
		single.row = task_row(namer->probes, record, &label);
	} else {
		single.row = label_row(namer->probes, record->row, &text);
		single.self_ns = record->self;
	}
	single.row.host = machine_identity()->host;
	if (record->class == CLASS_TASK && namer->request->blame)
		add_culprits(namer, names, record, &single, &(*singles)->names);
	if (record->kernel_frames)
		add_chain(namer, record, &single);
	singles_add(singles, &single);
	free(label.cgroup_path);
}

void single_namer_end(struct single_namer *namer, uint64_t until_ns, uint64_t lost[LOSSES])
{
	if (!namer->request->chain_depth)
		return;
	sideband_settle(&namer->sideband, until_ns);
	sideband_take_losses(&namer->sideband, lost);
	places_forget(&namer->places);
	profile_free(namer->places.profile);
}

void single_namer_close(struct single_namer *namer)
{
	sideband_close(&namer->sideband);
}
