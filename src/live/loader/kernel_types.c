#include "live/loader/kernel_types.h"

#include "system/machine.h"
#include "util/hash.h"
#include "util/log.h"
#include "util/text.h"

#include <bpf/btf.h>
#include <unistd.h>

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

		if (*name && hash_find_str(names, name))
			pick(picker, id);
	}
	hash_free(names, free);
}

/* The list is an enum of the kernel's ids, and is the last type. */
static void list_attach_points(const struct picker *picker)
{
	btf__add_enum(picker->picked, NULL, sizeof(__u32));
	for (__u32 id = 1; id < btf__type_cnt(picker->all); id++) {
		const struct btf_type *type = btf__type_by_id(picker->all, id);
		const char *prefix = btf_is_func(type) ? ITERATOR_PREFIX : TRACEPOINT_PREFIX;
		const char *name = btf__name_by_offset(picker->all, type->name_off);

		if ((btf_is_func(type) || btf_is_typedef(type)) && text_starts_with(name, prefix))
			btf__add_enum_value(picker->picked, name, id);
	}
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
	list_attach_points(&picker);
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

unsigned int kernel_attach_id(const struct btf *kernel, const char *prefix, const char *name)
{
	const struct btf_type *list = btf__type_by_id(kernel, btf__type_cnt(kernel) - 1);
	autofree char *wanted = mem_format("%s%s", prefix, name);

	array_for_each(point, btf_enum(list), btf_vlen(list)) {
		if (strcmp(btf__name_by_offset(kernel, point->name_off), wanted) == 0)
			return point->val;
	}
	return 0;
}

bool kernel_has_tracepoint(const struct btf *kernel, const char *tracepoint)
{
	return kernel_attach_id(kernel, TRACEPOINT_PREFIX, tracepoint);
}
