/* The maps, the configuration and the helpers that all the programs share. */
#pragma once

#include "vmlinux.h"

#include "shared/tables.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

extern const volatile struct kw_config config;
extern __u32 generations_in_use[KW_FLIPPED_TABLES];

/* The type of a map, which the loader sizes. */
#define KW_MAP(map_type, flags, key_type, value_type)                                              \
	struct {                                                                                   \
		__uint(type, map_type);                                                            \
		__uint(map_flags, flags);                                                          \
		__uint(max_entries, 1);                                                            \
		__uint(key_size, sizeof(key_type));                                                \
		__uint(value_size, sizeof(value_type));                                            \
	}

/* Declares an array, and its lookup function NAME_at(). */
#define KW_ARRAY(name, value_type, flags)                                                          \
	KW_MAP(BPF_MAP_TYPE_ARRAY, flags, __u32, value_type) name SEC(".maps") __weak;             \
                                                                                                   \
	static __always_inline __typeof__(value_type) *name##_at(__u32 index)                      \
	{                                                                                          \
		return bpf_map_lookup_elem(&(name), &index);                                       \
	}

/*
 * The same for a table of the common path. It is the one value of its map, so an entry's address
 * takes no helper: the loader makes the map's address that of its value. The bounds check is
 * repeated where clang cannot move it, and the verifier removes it again if it has seen the first.
 */
#define KW_TABLE(name, value_type)                                                                 \
	KW_MAP(BPF_MAP_TYPE_ARRAY, BPF_F_MMAPABLE, __u32, value_type) name SEC(".maps") __weak;    \
                                                                                                   \
	static __always_inline __typeof__(value_type) *name##_at(__u32 index)                      \
	{                                                                                          \
		__u64 length = config.lengths.name, offset = index;                                \
		__typeof__(value_type) *entry;                                                     \
                                                                                                   \
		kw_opaque(offset);                                                                 \
		if (kw_unlikely(offset >= length))                                                 \
			return NULL;                                                               \
		__asm__("if %1 < %3 goto +1; %1 = 0; %1 *= %4; %0 = %2 ll; %0 += %1"               \
			: "=&r"(entry), "+r"(offset)                                               \
			: "i"(&(name)), "r"(length), "i"(sizeof(value_type)));                     \
		__builtin_assume(entry);                                                           \
		return entry;                                                                      \
	}

KW_TABLE(cpus, struct kw_cpu)
KW_TABLE(runtimes, struct kw_series)
KW_TABLE(latencies, struct kw_series)
KW_TABLE(tasks, struct kw_task)
KW_TABLE(hists, struct kw_task_hist)
KW_ARRAY(labels, struct kw_label, BPF_F_MMAPABLE)
KW_ARRAY(row_index, __u64, BPF_F_MMAPABLE)
KW_ARRAY(free_rows, __u64, BPF_F_MMAPABLE)
KW_ARRAY(parked_softirqs, struct kw_softirq_frame, 0)

/* ledger_lose() for a caller that has not looked up its CPU. */
static __always_inline void loss_count(enum kw_loss cause)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());

	if (cpu)
		ledger_lose(&cpu->ledger, cause);
}

static __always_inline __u32 row_fixed(__u32 cpu, __u32 which)
{
	return cpu * KW_FIXED_ROWS + which;
}

/* The row of the open softirq, or of the work item that runs inside it. */
static __always_inline __u32 softirq_level_row(const struct kw_cpu *cpu, __u32 cpu_id)
{
	return cpu->bh_work.start ? cpu->bh_work.row
				  : row_fixed(cpu_id, cpu->ledger.softirq_frame.vec);
}

/*
 * The verifier forgets a register's type and value at a byte swap, and the JIT emits nothing for
 * this one. Linux 6.1 follows each path on which it knows a different value, so forgetting one
 * lets those paths join.
 */
static __always_inline __u64 forgotten(__u64 value)
{
	__asm__("%0 = le64 %0" : "+r"(value));
	return value;
}

/* A kernel pointer as a scalar, which the verifier lets us hash and pass to a global function. */
static __always_inline __u64 address_of(const void *pointer)
{
	return forgotten((__u64)pointer);
}

/* Copies a kernel string, even under lockdown, unlike bpf_probe_read_kernel_str(). Slow. */
static __always_inline void string_copy(char *to, __u32 size, __u64 from)
{
	bpf_snprintf(to, size, "%pks", &from, sizeof(from));
}

/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): a false positive */
#define kw_bitfield(pointer, field) BPF_CORE_READ_BITFIELD(pointer, field)

/* Up to four tries, unrolled: Linux 6.1 rejects a loop that clang enters from below. */
#define kw_retry(attempt) ((void)(!kw_unlikely(!(attempt)) || (attempt) || (attempt) || (attempt)))

static __always_inline bool instant_read(struct kw_instant *now, struct kw_ledger *ledger)
{
	__s64 irq = kw_once(ledger->irq);

	now->wall = bpf_ktime_get_ns();
	now->irq_free = now->wall - stopwatch_read(irq, now->wall);
	return kw_once(ledger->irq) == irq;
}

/* Reads the clocks in a hook that runs with interrupts on. Retries if an IRQ comes in between. */
static __always_inline struct kw_instant instant_take(struct kw_ledger *ledger)
{
	struct kw_instant now;

	kw_retry(instant_read(&now, ledger));
	return now;
}
