#include "live/tables/sleep_causes.h"

#include "data/sleeps/kind.h"
#include "live/loader/plan.h"
#include "live/tables/labels.h"
#include "system/calls.h"
#include "util/mem.h"

static const char *pool_comm(const char *comm, struct names *pool)
{
	char text[KW_COMM_LEN] = { 0 };

	return names_add(pool, memcpy(text, comm, KW_COMM_LEN - 1));
}

struct sleep sleep_name_waker(const struct probes *probes, __u32 waker, const char *comm,
			      struct names *pool)
{
	struct sleep sleep = NO_SLEEP;
	struct row row = label_special_row(CLASS_UNKNOWN, ROW_UNKNOWN);
	struct label_text text;

	if (waker == KW_WAKER_NONE)
		return sleep;
	if (waker < probes->config.cpus)
		row = label_special_row(CLASS_IDLE, class_name(CLASS_IDLE));
	else if (waker < probes->config.fixed_slots)
		row = label_special_row(CLASS_TASK, ROW_OVERFLOW);
	else if (waker < KW_WAKER_ROW)
		row = label_special_row(CLASS_TASK, pool_comm(comm, pool));
	else if (waker != KW_WAKER_LOST)
		row = label_row(probes, waker - KW_WAKER_ROW, &text);
	sleep.waker_class = row.class;
	sleep.waker = names_add(pool, row.name);
	return sleep;
}

static const char *call_name(unsigned int number, struct names *pool)
{
	char unnamed[32];

	if (number == KW_CALL_NONE || system_call_name(number))
		return system_call_name(number);
	snprintf(unnamed, sizeof(unnamed), "syscall_%u", number);
	return names_add(pool, unnamed);
}

struct sleep sleep_from_cause(const struct probes *probes, struct kw_sleep_cause cause,
			      const char *comm, const struct kw_identity *waker, struct names *pool)
{
	bool has_slot = cause.waker >= probes->config.fixed_slots &&
			cause.waker < plan_slots(&probes->config);
	struct kw_identity who = { 0 };
	struct sleep sleep;

	if (has_slot && waker)
		who = *waker;
	else if (has_slot)
		identity_from_slot(&who, &probes->tasks[cause.waker]);
	sleep = sleep_name_waker(probes, cause.waker, who.comm, pool);
	if (has_slot) {
		sleep.waker_process = pool_comm(who.process, pool);
		sleep.waker_tid = who.id.tid ?: NO_ID;
		sleep.waker_pid = who.id.pid ?: NO_ID;
	}
	sleep.open = cause.waker == KW_WAKER_NONE;
	sleep.call = call_name(cause.call, pool);
	sleep_classify(&sleep, pool_comm(comm, pool), cause.facts);
	return sleep;
}
