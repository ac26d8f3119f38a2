#include "live/stacks/parked.h"

#include "live/loader/plan.h"
#include "util/mem.h"

#include <errno.h>

struct charge {
	void (*add)(void *context, const struct kw_stack *stack);
	void *context;
	uint64_t edge_ns;
};

int parked_open(struct parked *parked, const struct probes *probes)
{
	if (!probes->config.sleeps.stack_states)
		return 0;
	parked->probes = probes;
	parked->by_slot = mem_alloc(plan_slots(&probes->config), sizeof(struct parked_stack *));
	parked->walker = parked_walker_start(probes);
	return parked->walker ? 0 : -EAGAIN;
}

void parked_poll(struct parked *parked)
{
	size_t count = 0;
	autofree struct parked_stack **stacks =
		parked->walker ? parked_walker_take(parked->walker, &count) : NULL;

	for (size_t i = 0; i < count; i++) {
		free(parked->by_slot[stacks[i]->slot]);
		parked->by_slot[stacks[i]->slot] = stacks[i];
	}
}

void parked_renew(struct parked *parked, uint64_t names_generation)
{
	if (!parked->walker || names_generation == parked->names_generation)
		return;
	parked->names_generation = names_generation;
	for (unsigned int i = 0; i < plan_slots(&parked->probes->config); i++) {
		if (parked->by_slot[i])
			kw_once(parked->probes->sleepers[i].walks) = 0;
	}
}

/* The other side of this is span_weigh(). */
static uint64_t claim_time(struct kw_sleeper *sleeper, __u64 phase, uint64_t edge_ns)
{
	__u64 until = kw_once(sleeper->charged_until);
	uint64_t from_ns = MAX(phase_start(phase), until);

	return from_ns < edge_ns &&
			       __sync_bool_compare_and_swap(&sleeper->charged_until, until, edge_ns)
		       ? edge_ns - from_ns
		       : 0;
}

static void add_weight(const struct charge *charge, struct kw_stack *stack, enum task_state state,
		       uint64_t ns)
{
	stack->key.event = KW_EVENT_BY_STATE + state;
	stack->first_ns = charge->edge_ns;
	stack->samples = 1;
	stack->period = ns;
	if (ns && charge->add)
		charge->add(charge->context, stack);
}

/* A task that is waiting may also have the weight of the sleep before that. */
static void charge_task(const struct charge *charge, const struct probes *probes, unsigned int slot,
			struct kw_stack *stack)
{
	struct kw_sleeper *sleeper = &probes->sleepers[slot];
	__u64 phase = __atomic_load_n(&sleeper->phase, __ATOMIC_ACQUIRE);

	if (probes->config.sleeps.stack_states & STATE_BIT(phase_state(phase)))
		add_weight(charge, stack, phase_state(phase),
			   claim_time(sleeper, phase, charge->edge_ns));
	if (phase_state(phase) == STATE_WAITING &&
	    phase_start(phase) + LONG_WAIT_NS < charge->edge_ns)
		add_weight(charge, stack, STATE_ASLEEP,
			   __atomic_exchange_n(&sleeper->weight, 0, __ATOMIC_SEQ_CST));
}

static struct kw_stack stack_without_frames(const struct kw_task *slot)
{
	struct kw_stack stack = {
		.key = { .cgroup = slot->cgroup, .id = slot->id, .context = CLASS_TASK }
	};

	memcpy(stack.key.comm, slot->comm, KW_COMM_LEN);
	return stack;
}

void parked_charge(struct parked *parked, uint64_t edge_ns, bool all,
		   void (*add)(void *context, const struct kw_stack *stack), void *context)
{
	const struct probes *probes = parked->probes;
	const struct charge charge = { add, context, edge_ns };

	parked_poll(parked);
	for (unsigned int i = probes->config.fixed_slots; i < plan_slots(&probes->config); i++) {
		const struct kw_sleeper *sleeper = &probes->sleepers[i];
		struct parked_stack **known = &parked->by_slot[i];
		struct kw_stack unread;

		if (*known && (*known)->left != kw_once(sleeper->left)) {
			free(*known);
			*known = NULL;
		}
		if (!sleeper->wanted || sleeper->unwatched ||
		    (!*known && (!all || (add && sleeper->unfollowed))))
			continue;
		unread = stack_without_frames(&probes->tasks[i]);
		charge_task(&charge, probes, i, *known ? &(*known)->stack : &unread);
	}
}

void parked_close(struct parked *parked)
{
	parked_walker_stop(parked->walker);
	for (unsigned int i = 0; parked->by_slot && i < plan_slots(&parked->probes->config); i++)
		free(parked->by_slot[i]);
	free(parked->by_slot);
}
