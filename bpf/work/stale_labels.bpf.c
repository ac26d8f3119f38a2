/*
 * Finds the rows whose key has come to stand for another name. A key holds addresses, and the
 * kernel reuses those of an unloaded module's functions, and of the name of a freed IRQ handler.
 */
#include "work/rows.h"

#define KW_NAME_WORDS (KW_NAME_LEN / sizeof(__u64))

static __always_inline bool name_has_changed(const struct kw_label *label)
{
	const __u64 *old = (const __u64 *)label->name;
	__u64 name[KW_NAME_WORDS] = {}, differences = 0;

	name_format((char *)name, &label->key);
	for (__u32 i = 0; i < KW_NAME_WORDS; i++)
		differences |= name[i] ^ old[i];
	return differences;
}

static long label_check(__u32 index, const bool *with_functions)
{
	struct kw_label *label = labels_at(config.cpus * KW_FIXED_ROWS + index);

	if (!label)
		return 1;
	if (kw_once(label->ready) && label->key.text != KW_STALE_TEXT &&
	    (label->key.kind == KW_KIND_IRQ || *with_functions) && name_has_changed(label))
		label->key.text = KW_STALE_TEXT;
	return 0;
}

/*
 * Runs when a module has been loaded, before any of its code does. Freeing an IRQ handler has no
 * tracepoint, so the collector also runs this in each pass, with no module.
 */
SEC("raw_tp")
int BPF_PROG(check_labels, const void *module)
{
	bool with_functions = module;

	bpf_loop(kw_min(kw_once(rows_taken), pool_rows()), label_check, &with_functions, 0);
	return 0;
}
