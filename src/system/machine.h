/* What the running system says about itself through /proc and /sys. */
#pragma once

#include "util/ids.h"

#include <stdint.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct cpu_stat {
	bool online;
	uint64_t steal_ns;
};

struct machine_identity {
	const char *host;
	const char *kernel;
	const char *boot; /* NULL if it is not known */
};

/* Cached by the first call, which must come before any thread starts. */
const struct machine_identity *machine_identity(void);

/* Fills one entry for each of `cpus` possible CPUs, if there is a /proc/stat. */
void machine_cpu_stats(struct cpu_stat *stats, unsigned int cpus);

/* Returns 0 or a negative errno. */
int machine_online_cpus(struct ids *online);

/* The CPUs that a thread may use, as a list to be freed. NULL if there is no such thread. */
char *machine_affinity(int tid);

/* Whether a hypervisor may take time from the CPUs. */
bool machine_is_virtual(unsigned int cpus);

/* Whether the timer interrupts through Hyper-V's own x86 vector, as on Azure and in WSL. */
bool machine_has_hyperv_vectors(void);

/* The number of threads in the whole system, whatever our PID namespace. */
unsigned int machine_threads(void);

/* Reads a number from /proc/sys/kernel. */
long machine_setting(const char *name, long fallback);

/* The inode of our PID namespace, or 0 for the initial one. */
uint32_t machine_pid_ns(void);

/* Whether /proc numbers processes as our PID namespace does. */
bool machine_proc_is_ours(void);

/* Our time namespace's offset of the monotonic clock. BPF programs do not see the offset. */
int64_t machine_clock_offset(void);

/* These two log the cause and return a negative errno unless all the ids exist. */
int machine_check_cpus(const struct ids *cpus);
int machine_check_tasks(const struct ids *ids, bool processes);
