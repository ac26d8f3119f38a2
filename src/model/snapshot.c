#include "model/snapshot.h"

#include "model/filter.h"
#include "model/section.h"
#include "util/mem.h"

const struct section_ops *const section_ops[SECTIONS] = {
#define X(NAME, name) &name##_section,
	SECTION_LIST(X)
#undef X
};

struct snapshot *snapshot_new(void)
{
	return mem_alloc(1, sizeof(struct snapshot));
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	for_each_section(section)
		SECTION_CALL(section, release, snapshot);
	free(snapshot->steps);
	names_free(&snapshot->names);
	free(snapshot);
}

unsigned int snapshot_sections(const struct snapshot *snapshot)
{
	unsigned int sections = 0;

	for_each_section(section)
		sections |= section_ops[section]->is_measured(snapshot) ? SECTION_BIT(section) : 0;
	return sections;
}

uint64_t sections_losses(unsigned int sections)
{
	uint64_t losses = 0;

	for_each_section(section) {
		if (sections & SECTION_BIT(section))
			losses |= COMMON_LOSSES | section_ops[section]->losses;
	}
	return losses;
}

struct snapshot_size snapshot_size(const struct snapshot *snapshot)
{
	struct snapshot_size sum = { .bytes = sizeof(*snapshot) };

	for_each_section(section) {
		struct snapshot_size size = section_size_in(snapshot, section);

		sum.entries += size.entries;
		sum.bytes += size.bytes;
	}
	return sum;
}

void snapshot_coalesce(struct snapshot *snapshot)
{
	for_each_section(section)
		SECTION_CALL(section, coalesce, snapshot);
}

void snapshot_append(struct snapshot *into, const struct snapshot *from, unsigned int sections)
{
	snapshot_append_window(into, from);
	for_each_section(section) {
		if ((sections & SECTION_BIT(section)) &&
		    (into->sections[section] || from->sections[section]))
			section_ops[section]->merge(into, from);
	}
}

void snapshot_merge(struct snapshot *into, const struct snapshot *from)
{
	snapshot_append(into, from, ALL_SECTIONS);
	snapshot_coalesce(into);
}

struct snapshot *snapshot_copy(const struct snapshot *snapshot, unsigned int sections)
{
	struct snapshot *copy = snapshot_new();

	snapshot_append(copy, snapshot, sections);
	return copy;
}

void snapshot_filter(struct snapshot *snapshot, const struct filter *filter)
{
	filter_describe(filter, snapshot);
	for_each_section(section)
		SECTION_CALL(section, filter, snapshot, filter, false);
}

void snapshot_group(struct snapshot *snapshot, unsigned int by)
{
	for_each_section(section)
		SECTION_CALL(section, group, snapshot, by);
	snapshot_coalesce(snapshot);
}

void snapshot_update_tasks(struct snapshot *snapshot, task_updater *update, void *context)
{
	for_each_section(section)
		SECTION_CALL(section, update_tasks, snapshot, update, context);
}

void snapshot_set_host(struct snapshot *snapshot)
{
	snapshot->several_hosts = true;
	for_each_section(section)
		SECTION_CALL(section, rebase, snapshot, snapshot->host, 0);
}

void snapshot_shift_clock(struct snapshot *snapshot, uint64_t shift_ns)
{
	snapshot->start_ns += shift_ns;
	snapshot->end_ns += shift_ns;
	/* One clock cannot have the steps of two hosts. */
	snapshot->nr_steps = 0;
	for_each_section(section)
		SECTION_CALL(section, rebase, snapshot, NULL, shift_ns);
}
