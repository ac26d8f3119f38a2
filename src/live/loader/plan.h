/*
 * Works out the configuration and table sizes of the BPF programs, from a query and the machine. It
 * probes features, never versions. The one exception is unwinder_suits_kernel(), which looks for a
 * bug fix that nothing else reveals.
 */
#pragma once

#include "live/settings.h"
#include "model/source.h"
#include "shared/tables.h"

struct btf;

struct kw_config plan_config(const struct query *query, const struct live_settings *settings,
			     unsigned int cpus, const struct btf *kernel);

/* Whether the switch hook runs, and tasks have slots. */
bool plan_has_tasks(const struct kw_config *config);

/* Whether a hook runs in each task that has just returned to a CPU, to walk its stack. */
bool plan_hooks_returns(const struct kw_config *config);

/* Whether work rows have a table of latencies. */
bool plan_has_latencies(const struct kw_config *config);

size_t plan_ring_bytes(const struct kw_event_config *events);

/* Entries in the table of tasks, with the idle and overflow slots. */
unsigned int plan_slots(const struct kw_config *config);
size_t plan_process_ring_bytes(const struct kw_config *config);
