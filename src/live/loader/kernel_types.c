#include "live/loader/kernel_types.h"

#include "system/machine.h"
#include "util/hash.h"
#include "util/log.h"
#include "util/text.h"

#include <bpf/btf.h>
#include <unistd.h>

#define TRACEPOINT_PREFIX "btf_trace_"

struct wanted {
	UT_hash_handle hh;
};

struct picker {
	const struct btf *all;
	struct btf *picked;
	__u32 *new_ids;
};

static struct btf_type *picked_type(const struct picker *picker, __u32 id)
{
	return (struct btf_type *)btf__type_by_id(picker->picked, id);
}

/* Copies a type, and returns its new id. Adding a type invalidates pointers to the others. */
static __u32 pick(struct picker *picker, __u32 old_id)
{
	const struct btf_type *type = btf__type_by_id(picker->all, old_id);
	__u32 id = picker->new_ids[old_id], inner;

	if (id || !old_id)
		return id;
	id = picker->new_ids[old_id] = btf__add_type(picker->picked, picker->all, type);
	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		inner = pick(picker, btf_members(type)[i].type);
		btf_members(picked_type(picker, id))[i].type = inner;
	}
	if (btf_is_array(type)) {
		struct btf_array array = { pick(picker, btf_array(type)->type),
					   pick(picker, btf_array(type)->index_type),
					   btf_array(type)->nelems };

		*btf_array(picked_type(picker, id)) = array;
	} else if (btf_is_ptr(type) || btf_is_mod(type) || btf_is_typedef(type)) {
		/* No relocation looks through a pointer. */
		inner = btf_is_ptr(type) ? 0 : pick(picker, type->type);
		picked_type(picker, id)->type = inner;
	}
	return id;
}

/* Returns "" for a type that no CO-RE relocation can start from. */
static const char *root_name(const struct btf *btf, __u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return btf_is_composite(type) || btf_is_any_enum(type) || btf_is_typedef(type)
		       ? btf__name_by_offset(btf, type->name_off)
		       : "";
}

/* The names of our types, without their CO-RE "___flavour" suffixes. */
static struct wanted *names_in(const struct btf *ours)
{
	struct wanted *names = NULL;

	for (__u32 id = 1; id < btf__type_cnt(ours); id++) {
		const char *name = root_name(ours, id), *flavour = strstr(name, "___");
		size_t length = flavour ? (size_t)(flavour - name) : strlen(name);
		struct wanted *wanted = length ? mem_alloc(1, sizeof(*wanted)) : NULL;

		if (wanted)
			HASH_ADD_KEYPTR(hh, names, name, length, wanted);
	}
	return names;
}

static void pick_named(struct picker *picker, struct wanted *names)
{
	for (__u32 id = 1; id < btf__type_cnt(picker->all); id++) {
		const char *name = root_name(picker->all, id);
		const struct wanted *wanted = NULL;

		if (*name)
			wanted = hash_find_str(names, name);
		if (wanted || text_starts_with(name, TRACEPOINT_PREFIX))
			pick(picker, id);
	}
	hash_free(names, free);
}

struct btf *kernel_types_pick(const struct btf *ours, int fd)
{
	struct btf *all = btf__parse_raw(KERNEL_BTF);
	struct picker picker = { .all = all };
	const void *bytes;
	__u32 size;

	if (!all)
		return NULL;
	picker.picked = mem_check(btf__new_empty());
	picker.new_ids = mem_alloc(btf__type_cnt(all), sizeof(*picker.new_ids));
	pick_named(&picker, names_in(ours));
	free(picker.new_ids);
	btf__free(all);
	bytes = btf__raw_data(picker.picked, &size);
	log_require(bytes && write(fd, bytes, size) == (ssize_t)size,
		    "write the kernel's types to a file in memory");
	return picker.picked;
}

bool kernel_has_field(const struct btf *kernel, const char *structure, const char *field)
{
	int id = btf__find_by_name_kind(kernel, structure, BTF_KIND_STRUCT);
	const struct btf_type *type = btf__type_by_id(kernel, MAX(id, 0));

	for (int i = 0; i < btf_vlen(type); i++) {
		if (strcmp(btf__name_by_offset(kernel, btf_members(type)[i].name_off), field) == 0)
			return true;
	}
	return false;
}

bool kernel_has_tracepoint(const struct btf *kernel, const char *tracepoint)
{
	autofree char *name = mem_format(TRACEPOINT_PREFIX "%s", tracepoint);

	return btf__find_by_name_kind(kernel, name, BTF_KIND_TYPEDEF) > 0;
}
