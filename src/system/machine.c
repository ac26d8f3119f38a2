#include "system/machine.h"

#include "util/log.h"
#include "util/mem.h"
#include "util/procfile.h"
#include "util/text.h"
#include "util/units.h"

#include <ctype.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#define INITIAL_PID_NS_INODE 0xeffffffcU
#define BOOT_ID_DIGITS 8
#define MAX_KERNEL_CPUS 8192
#define STEAL_FIELD 8
#define HYPERVISOR_BIT (1U << 31)

static void parse_cpu_line(char *numbers, struct cpu_stat *stats, unsigned int cpus)
{
	unsigned long cpu = strtoul(numbers, &numbers, 10);
	uint64_t ticks = 0;

	for (int field = 0; field < STEAL_FIELD; field++)
		ticks = strtoull(numbers, &numbers, 10);
	if (cpu < cpus)
		stats[cpu] = (struct cpu_stat){ true, ticks * (NS_PER_S / sysconf(_SC_CLK_TCK)) };
}

void machine_cpu_stats(struct cpu_stat *stats, unsigned int cpus)
{
	scoped_procfile file = procfile_open("/proc/stat");

	if (file.stream)
		memset(stats, 0, cpus * sizeof(*stats));
	while (procfile_next(&file) && text_starts_with(file.line, "cpu")) {
		if (isdigit((unsigned char)file.line[3]))
			parse_cpu_line(file.line + 3, stats, cpus);
	}
}

int machine_online_cpus(struct ids *online)
{
	autofree char *line = procfile_find("/sys/devices/system/cpu/online", "");

	return line ? ids_parse(online, line) : -ENOENT;
}

char *machine_affinity(int tid)
{
	cpu_set_t set[MAX_KERNEL_CPUS / CPU_SETSIZE];
	scoped_ids cpus = { 0 };

	if (sched_getaffinity(tid, sizeof(set), set))
		return NULL;
	for (int cpu = 0, left = CPU_COUNT_S(sizeof(set), set); left; cpu++) {
		if (!CPU_ISSET_S(cpu, sizeof(set), set))
			continue;
		if (cpus.count && cpus.ranges[cpus.count - 1].last == cpu - 1)
			cpus.ranges[cpus.count - 1].last = cpu;
		else
			*array_push(cpus.ranges, cpus.count) = (struct id_range){ cpu, cpu };
		left--;
	}
	return ids_text(&cpus);
}

bool machine_is_virtual(unsigned int cpus)
{
	autofree struct cpu_stat *stats = mem_alloc(cpus, sizeof(*stats));
#ifdef __x86_64__
	unsigned int eax, ebx, ecx, edx;

	if (__get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & HYPERVISOR_BIT))
		return true;
#endif
	machine_cpu_stats(stats, cpus);
	for (unsigned int cpu = 0; cpu < cpus; cpu++) {
		if (stats[cpu].steal_ns)
			return true;
	}
	return false;
}

/* On arm64 Hyper-V's interrupts are ordinary IRQs. */
bool machine_has_hyperv_vectors(void)
{
#ifdef __x86_64__
	autofree char *found = procfile_find(
		"/sys/devices/system/clockevents/clockevent0/current_device", "Hyper-V");

	return found;
#else
	return false;
#endif
}

unsigned int machine_threads(void)
{
	autofree char *line = procfile_find("/proc/loadavg", "");
	const char *slash = line ? strchr(line, '/') : NULL;

	return slash ? strtoul(slash + 1, NULL, 10) : 0;
}

long machine_setting(const char *name, long fallback)
{
	autofree char *path = mem_format("/proc/sys/kernel/%s", name);
	autofree char *line = procfile_find(path, "");

	return line ? strtol(line, NULL, 10) : fallback;
}

uint32_t machine_pid_ns(void)
{
	struct stat ns;

	if (stat("/proc/self/ns/pid", &ns) || ns.st_ino == INITIAL_PID_NS_INODE)
		return 0;
	return ns.st_ino;
}

bool machine_proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

/* timens_offsets describes our children's namespace, which is not ours after unshare(). */
int64_t machine_clock_offset(void)
{
	autofree char *line = procfile_find("/proc/self/timens_offsets", "");
	struct stat ours, theirs;
	char *rest;
	int64_t seconds;

	if (!line || stat("/proc/self/ns/time", &ours) ||
	    stat("/proc/self/ns/time_for_children", &theirs) || ours.st_ino != theirs.st_ino)
		return 0;
	seconds = strtoll(strchrnul(line, ' '), &rest, 10);
	return seconds * (int64_t)NS_PER_S + strtoll(rest, NULL, 10);
}

int machine_check_cpus(const struct ids *cpus)
{
	scoped_ids online = { 0 };

	machine_online_cpus(&online);
	ids_for_each(cpu, cpus) {
		if (!ids_allow(&online, cpu)) {
			autofree char *text = ids_text(&online);

			log_error("no CPU %d is online; choose from %s", cpu, text);
			return -ENODEV;
		}
	}
	return 0;
}

/* Signal 0 looks the id up in our own PID namespace, while /proc may belong to another. */
static bool task_exists(int id, bool as_process)
{
	return id && (!(as_process ? tgkill(id, id, 0) : kill(id, 0)) || errno == EPERM);
}

int machine_check_tasks(const struct ids *ids, bool processes)
{
	ids_for_each(id, ids) {
		if (task_exists(id, processes))
			continue;
		if (task_exists(id, false))
			log_error("%d is a thread, not a process; use -t %d", id, id);
		else
			log_error("no such %s: %d; `ps -eL` lists the ids of this PID namespace",
				  processes ? "process" : "thread", id);
		return -ESRCH;
	}
	return 0;
}

const struct machine_identity *machine_identity(void)
{
	static struct machine_identity identity;
	static struct utsname system;
	char *boot;

	if (identity.host)
		return &identity;
	uname(&system);
	boot = procfile_find("/proc/sys/kernel/random/boot_id", "");
	if (boot)
		boot[strnlen(boot, BOOT_ID_DIGITS)] = '\0';
	identity = (struct machine_identity){ system.nodename, system.release, boot };
	return &identity;
}
