/*
 * Finds the VMA at a user address in the kernel's maple tree. So no process needs a table of its
 * mappings, and a new process is unwound from its first instruction. bpf_find_vma() works only once
 * per interrupt. This lookup takes no lock, so it validates what it finds.
 */
#include "stacks/unwind.h"

#define KW_TREE_LEVELS 8
#define KW_MAX_PIVOTS 15
#define KW_PIVOTS_AT_ONCE 8 /* the BPF stack has no room for all */

/* A pointer to a node of a maple tree has the node's type in its low byte. */
#define KW_NODE_MASK 0xffULL
#define KW_NODE_TYPE(pointer) ((pointer) >> 3 & 0xf)

__u64 identified_file[sizeof(struct kw_file) / sizeof(__u64)];

/* A pivot is the last address of its slot. Unused pivots are zero. */
__noinline __u64 node_child(__u64 pointer, __u64 address)
{
	__u64 node = pointer & ~KW_NODE_MASK, pivots[KW_PIVOTS_AT_ONCE] = {};
	__u64 first, count, slots, index = 0;

	if (!finds_mappings())
		return 0;
	if (KW_NODE_TYPE(pointer) == bpf_core_enum_value(enum maple_type, maple_arange_64)) {
		count = bpf_core_field_size(struct maple_arange_64, pivot) / sizeof(*pivots);
		slots = bpf_core_field_offset(struct maple_arange_64, slot);
	} else {
		count = bpf_core_field_size(struct maple_range_64, pivot) / sizeof(*pivots);
		slots = bpf_core_field_offset(struct maple_range_64, slot);
	}
	first = node + bpf_core_field_offset(struct maple_range_64, pivot);
	for (; index < KW_MAX_PIVOTS && index < count; index++) {
		if (index % KW_PIVOTS_AT_ONCE == 0)
			bpf_probe_read_kernel(pivots, sizeof(pivots),
					      (const void *)(first + index * sizeof(*pivots)));
		if (!pivots[index % KW_PIVOTS_AT_ONCE] ||
		    pivots[index % KW_PIVOTS_AT_ONCE] >= address)
			break;
	}
	return kernel_word(node + slots + index * sizeof(__u64));
}

static __always_inline struct vm_area_struct *vma_at(struct mm_struct *mm, __u64 address)
{
	__u64 pointer = (__u64)BPF_CORE_READ(mm, mm_mt.ma_root);

	for (int level = 0; pointer && level < KW_TREE_LEVELS; level++) {
		bool is_leaf = KW_NODE_TYPE(pointer) ==
			       bpf_core_enum_value(enum maple_type, maple_leaf_64);

		pointer = node_child(pointer, address);
		if (is_leaf)
			return (void *)pointer;
	}
	return NULL;
}

/* The field was renamed in Linux 6.7, and split in 6.11. */
static __always_inline __u64 mtime_of(void *inode)
{
	struct inode___6_11 *split = inode;
	struct inode___6_7 *renamed = inode;
	struct inode *old = inode;

	if (bpf_core_field_exists(split->i_mtime_nsec))
		return BPF_CORE_READ(split, i_mtime_sec) << 32 | BPF_CORE_READ(split, i_mtime_nsec);
	if (bpf_core_field_exists(renamed->__i_mtime))
		return BPF_CORE_READ(renamed, __i_mtime.tv_sec) << 32 |
		       BPF_CORE_READ(renamed, __i_mtime.tv_nsec);
	return BPF_CORE_READ(old, i_mtime.tv_sec) << 32 | BPF_CORE_READ(old, i_mtime.tv_nsec);
}

/* Shared memory and huge pages have inodes too, but loaders map programs privately. */
static __always_inline struct inode *inode_of(struct vm_area_struct *vma)
{
	return BPF_CORE_READ(vma, vm_flags) & (VM_MAYSHARE | VM_HUGETLB)
		       ? NULL
		       : BPF_CORE_READ(vma, vm_file, f_inode);
}

/* What to add to an address of a file's mapping to get its offset in the file. */
static __always_inline __u64 bias_of(struct vm_area_struct *vma)
{
	return (BPF_CORE_READ(vma, vm_pgoff) << config.page_shift) - BPF_CORE_READ(vma, vm_start);
}

static __always_inline void mapping_set_file(struct kw_mapping *mapping, struct vm_area_struct *vma,
					     struct inode *inode)
{
	mapping->anonymous = false;
	mapping->offset = mapping->start + bias_of(vma);
	mapping->file.inode = BPF_CORE_READ(inode, i_ino);
	mapping->file.size = BPF_CORE_READ(inode, i_size);
	mapping->file.changed = mtime_of(inode);
	mapping->file.device = BPF_CORE_READ(inode, i_sb, s_dev);
	mapping->file.generation = BPF_CORE_READ(inode, i_generation);
}

__noinline int mapping_find(struct kw_mapping *mapping, __u64 mm, __u64 address)
{
	struct vm_area_struct *vma;
	struct inode *inode;

	if (!finds_mappings() || !mapping)
		return false;
	vma = vma_at((void *)mm, address);
	*mapping = (struct kw_mapping){ .start = BPF_CORE_READ(vma, vm_start),
					.end = BPF_CORE_READ(vma, vm_end) };
	if (address < mapping->start || address >= mapping->end ||
	    (__u64)BPF_CORE_READ(vma, vm_mm) != mm)
		return false;
	mapping->executable = BPF_CORE_READ(vma, vm_flags) & VM_EXEC;
	inode = inode_of(vma);
	if (inode)
		mapping_set_file(mapping, vma, inode);
	else
		mapping->anonymous = mapping->start !=
				     (__u64)BPF_CORE_READ((struct mm_struct *)mm, context.vdso);
	return true;
}

/*
 * A program that wants its code on huge pages copies it to anonymous memory at the same address.
 * The copy then lies right before the rest of that code, or between two mappings of its file.
 * src/symbols/spaces.c has the same rule.
 */
__noinline int mapping_find_moved(struct kw_mapping *mapping, __u64 mm)
{
	struct vm_area_struct *vma, *before;
	struct inode *inode;

	if (!finds_mappings() || !mapping)
		return false;
	vma = vma_at((void *)mm, mapping->end);
	inode = inode_of(vma);
	if (!inode || BPF_CORE_READ(vma, vm_start) != mapping->end)
		return false;
	if (!(BPF_CORE_READ(vma, vm_flags) & VM_EXEC)) {
		before = vma_at((void *)mm, mapping->start - 1);
		if (inode_of(before) != inode || (!(BPF_CORE_READ(before, vm_flags) & VM_EXEC) &&
						  bias_of(before) != bias_of(vma)))
			return false;
		vma = before;
	}
	if ((__s64)(mapping->start + bias_of(vma)) < 0)
		return false;
	mapping_set_file(mapping, vma, inode);
	return true;
}

/* Never attached. The loader maps a file, and runs this to get the file's struct kw_file. */
SEC("raw_tp")
int identify_file(const __u64 *arguments)
{
	struct kw_mapping mapping = {};
	bool found =
		mapping_find(&mapping, address_of(bpf_get_current_task_btf()->mm), arguments[0]);

	__builtin_memcpy(identified_file, &mapping.file, sizeof(identified_file));
	return found;
}
