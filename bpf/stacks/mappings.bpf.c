/*
 * Finds the VMA at a user address in the kernel's maple tree. So no process needs a table of its
 * mappings, and a new process is unwound from its first instruction. bpf_find_vma() works only once
 * per interrupt. This lookup takes no lock, so it validates what it finds.
 */
#include "stacks/unwind.h"

#define KW_TREE_LEVELS 8
#define KW_MAX_PIVOTS 15

/* A pointer to a node of a maple tree has the node's type in its low byte. */
#define KW_NODE_MASK 0xffULL
#define KW_NODE_TYPE(pointer) ((pointer) >> 3 & 0xf)

__u64 identified_file[sizeof(struct kw_file) / sizeof(__u64)];

static __always_inline __u64 kernel_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_kernel(&word, sizeof(word), (const void *)address);
	return word;
}

/* A pivot is the last address of its slot. Unused pivots are zero. */
__noinline __u64 node_child(__u64 pointer, __u64 address)
{
	__u64 node = pointer & ~KW_NODE_MASK, pivots[KW_MAX_PIVOTS] = {};
	__u64 count, slots, index = 0;

	if (!config.unwind)
		return 0;
	if (KW_NODE_TYPE(pointer) == bpf_core_enum_value(enum maple_type, maple_arange_64)) {
		count = bpf_core_field_size(struct maple_arange_64, pivot) / sizeof(*pivots);
		slots = bpf_core_field_offset(struct maple_arange_64, slot);
	} else {
		count = bpf_core_field_size(struct maple_range_64, pivot) / sizeof(*pivots);
		slots = bpf_core_field_offset(struct maple_range_64, slot);
	}
	bpf_probe_read_kernel(
		pivots, sizeof(pivots),
		(const void *)(node + bpf_core_field_offset(struct maple_range_64, pivot)));
	while (index < KW_MAX_PIVOTS && index < count && pivots[index] && pivots[index] < address)
		index++;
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

__noinline int mapping_find(struct kw_mapping *mapping, __u64 mm, __u64 address)
{
	struct vm_area_struct *vma;
	struct inode *inode;

	if (!config.unwind || !mapping)
		return false;
	vma = vma_at((void *)mm, address);
	*mapping = (struct kw_mapping){ .start = BPF_CORE_READ(vma, vm_start),
					.end = BPF_CORE_READ(vma, vm_end) };
	if (address < mapping->start || address >= mapping->end ||
	    (__u64)BPF_CORE_READ(vma, vm_mm) != mm)
		return false;
	mapping->executable = BPF_CORE_READ(vma, vm_flags) & VM_EXEC;
	inode = BPF_CORE_READ(vma, vm_file, f_inode);
	if (!inode) {
		mapping->anonymous = mapping->start !=
				     (__u64)BPF_CORE_READ((struct mm_struct *)mm, context.vdso);
		return true;
	}
	mapping->offset = BPF_CORE_READ(vma, vm_pgoff) << config.page_shift;
	mapping->file = (struct kw_file){ .inode = BPF_CORE_READ(inode, i_ino),
					  .size = BPF_CORE_READ(inode, i_size),
					  .changed = mtime_of(inode),
					  .device = BPF_CORE_READ(inode, i_sb, s_dev),
					  .generation = BPF_CORE_READ(inode, i_generation) };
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
