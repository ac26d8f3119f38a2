#include "system/machine.h"

#include "util/log.h"
#include "util/mem.h"
#include "util/units.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#define INITIAL_PID_NS_INODE 0xeffffffcU
#define STEAL_FIELD 8
#define HYPERVISOR_BIT (1U << 31)

/* To be freed. NULL if the file cannot be read. */
static char *first_line(const char *path)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size;

	if (!file)
		return NULL;
	if (getline(&line, &size, file) < 0) {
		free(line);
		line = NULL;
	}
	fclose(file);
	return line;
}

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
	FILE *file = fopen("/proc/stat", "re");
	char line[512];

	if (!file)
		return;
	memset(stats, 0, cpus * sizeof(*stats));
	while (fgets(line, sizeof(line), file) && strncmp(line, "cpu", 3) == 0) {
		if (isdigit((unsigned char)line[3]))
			parse_cpu_line(line + 3, stats, cpus);
	}
	fclose(file);
}

int machine_online_cpus(struct ids *online)
{
	char *line = first_line("/sys/devices/system/cpu/online");
	int err = line ? ids_parse(online, line) : -ENOENT;

	free(line);
	return err;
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

unsigned int machine_threads(void)
{
	char *line = first_line("/proc/loadavg");
	const char *slash = line ? strchr(line, '/') : NULL;
	unsigned int threads = slash ? strtoul(slash + 1, NULL, 10) : 0;

	free(line);
	return threads;
}

long machine_setting(const char *name, long otherwise)
{
	autofree char *path = mem_format("/proc/sys/kernel/%s", name);
	autofree char *line = first_line(path);

	return line ? strtol(line, NULL, 10) : otherwise;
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

/* The file describes the namespace of our children, which is another after unshare(). */
int64_t machine_clock_offset(void)
{
	autofree char *line = first_line("/proc/self/timens_offsets");
	struct stat ours, theirs;
	char *rest;
	int64_t seconds;

	if (!line || stat("/proc/self/ns/time", &ours) ||
	    stat("/proc/self/ns/time_for_children", &theirs) || ours.st_ino != theirs.st_ino)
		return 0;
	seconds = strtoll(strchrnul(line, ' '), &rest, 10);
	return seconds * (int64_t)NS_PER_S + strtoll(rest, NULL, 10);
}

static int first_missing(const struct ids *ids, bool (*exists)(int, const void *),
			 const void *context)
{
	ids_for_each(id, ids) {
		if (!exists(id, context))
			return id;
	}
	return -1;
}

static bool cpu_is_online(int cpu, const void *online)
{
	return ids_allow(online, cpu);
}

int machine_check_cpus(const struct ids *cpus)
{
	struct ids online = { 0 };
	int missing;

	machine_online_cpus(&online);
	missing = first_missing(cpus, cpu_is_online, &online);
	if (missing >= 0) {
		char *text = ids_text(&online);

		log_error("no CPU %d is online; choose from %s", missing, text);
		free(text);
	}
	ids_free(&online);
	return missing < 0 ? 0 : -ENODEV;
}

/* Signal 0 asks in our own PID namespace, which a /proc from outside it would not. */
static bool task_exists(int id, const void *as_process)
{
	return id &&
	       (!(*(const bool *)as_process ? tgkill(id, id, 0) : kill(id, 0)) || errno == EPERM);
}

int machine_check_tasks(const struct ids *ids, bool processes)
{
	int missing = first_missing(ids, task_exists, &processes);

	if (missing < 0)
		return 0;
	if (task_exists(missing, &(bool){ false }))
		log_error("%d is a thread, not a process; use -t %d", missing, missing);
	else
		log_error("no such %s: %d; `ps -eL` lists the ids of this PID namespace",
			  processes ? "process" : "thread", missing);
	return -ESRCH;
}

const struct machine_identity *machine_identity(void)
{
	static struct machine_identity identity;
	static struct utsname system;
	static char boot[sizeof("01234567")];
	FILE *file;

	if (identity.host)
		return &identity;
	uname(&system);
	file = fopen("/proc/sys/kernel/random/boot_id", "re");
	identity = (struct machine_identity){ system.nodename, system.release,
					      file ? fgets(boot, sizeof(boot), file) : NULL };
	if (file)
		fclose(file);
	return &identity;
}
