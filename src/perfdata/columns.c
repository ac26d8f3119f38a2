#include "perfdata/columns.h"

#include <stdio.h>

#define MAX_CORE_TYPES 4

/*
 * A hybrid CPU has a PMU for each type of core, and perf opens an event on each of them. Those
 * count the same thing on different CPUs, so they share a column.
 */
struct column {
	struct attr *attrs[MAX_CORE_TYPES];
	size_t count;
};

static void name_event(struct header *header, struct attr *attr)
{
	const struct perf_event_attr *perf = &attr->perf;
	const struct tracepoint *point = tracepoints_find(&header->tracepoints, perf->config);
	const struct generic_event *known = generic_events;

	while (known->name &&
	       (known->type != perf->type || known->config != (uint32_t)perf->config))
		known++;
	if (known->name)
		snprintf(attr->name, sizeof(attr->name), "%s%s", known->name,
			 perf->exclude_kernel ? ":u" : "");
	else if (point && perf->type == PERF_TYPE_TRACEPOINT)
		snprintf(attr->name, sizeof(attr->name), "%s:%s", point->system, point->name);
	else
		snprintf(attr->name, sizeof(attr->name), "type%u:0x%llx", perf->type,
			 perf->type == PERF_TYPE_HW_CACHE ? (uint32_t)perf->config : perf->config);
}

/* A generic event may have its PMU's type in the high half of `config`. Otherwise returns 0. */
static uint32_t pmu_number(const struct attr *attr)
{
	bool generic =
		attr->perf.type == PERF_TYPE_HARDWARE || attr->perf.type == PERF_TYPE_HW_CACHE;

	return generic ? attr->perf.config >> PERF_PMU_TYPE_SHIFT : 0;
}

static bool differ_only_in_pmu(const struct attr *a, const struct attr *b)
{
	struct perf_event_name first = perf_event_name_split(a->name),
			       second = perf_event_name_split(b->name);

	if (!perf_event_names_match(first.rest, second.rest))
		return false;
	if (*first.pmu && *second.pmu)
		return strcmp(first.pmu, second.pmu) != 0;
	return pmu_number(a) && pmu_number(b) && pmu_number(a) != pmu_number(b);
}

static bool column_accepts(const struct column *column, const struct attr *attr)
{
	for (size_t i = 0; i < column->count; i++) {
		if (!differ_only_in_pmu(column->attrs[i], attr))
			return false;
	}
	return column->count < MAX_CORE_TYPES;
}

/* Events that do not fit in a profile all get the column after the last. */
static void add_to_column(struct column columns[MAX_PERF_EVENTS], struct attr *attr)
{
	size_t at = 0;

	while (at < MAX_PERF_EVENTS && !column_accepts(&columns[at], attr))
		at++;
	attr->column = at + 1;
	if (at < MAX_PERF_EVENTS)
		columns[at].attrs[columns[at].count++] = attr;
}

/* When a whole file is converted, tracepoints that are paired do not also make a profile. */
bool columns_pick(struct header *header, const struct measured *available,
		  const struct query *query)
{
	bool is_trace = query->optional && (available->runtime | available->latency);
	bool wants_sleeps =
		query->sampling.keeps_events || (query->sampling.states & STATE(ASLEEP));
	struct column columns[MAX_PERF_EVENTS] = { 0 };

	for (size_t i = 0; (query->sections & SECTION(PROFILE)) && i < header->attrs.count; i++) {
		struct attr *attr = header->attrs.at[i];

		if (attr_is_dummy(attr) || (attr_is_off_cpu(attr) && !wants_sleeps) ||
		    (is_trace && attr->perf.type == PERF_TYPE_TRACEPOINT))
			continue;
		if (!*attr->name && !attr_is_off_cpu(attr))
			name_event(header, attr);
		add_to_column(columns, attr);
	}
	/* A column has the name of its first event. */
	array_for_each(column, columns, MAX_PERF_EVENTS) {
		if (column->count > 1) {
			struct perf_event_name name = perf_event_name_split(column->attrs[0]->name);

			memcpy(column->attrs[0]->name, name.rest, sizeof(name.rest));
		}
	}
	return columns->count;
}
