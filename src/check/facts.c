#include "check/facts.h"

#include "system/cgroups.h"
#include "system/machine.h"
#include "system/privilege.h"
#include "util/units.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

static void add_fact(struct findings *findings, const char *topic, bool is_ok, const char *ok_text,
		     enum verdict verdict, const char *problem_text)
{
	findings_add(findings, FINDING_MACHINE, topic, is_ok ? VERDICT_FINE : verdict, "%s",
		     is_ok ? ok_text : problem_text);
}

static void find_kernel(struct findings *findings)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	struct utsname system;
	struct stat btf;

	uname(&system);
	findings_add(findings, FINDING_MACHINE, "kernel", VERDICT_FINE,
		     "Linux %s on %s%s, %ld CPU%s", system.release, system.machine,
		     strstr(system.version, "PREEMPT_RT") ? ", PREEMPT_RT" : "", cpus,
		     plural(cpus));
	add_fact(findings, "btf", !stat(KERNEL_BTF, &btf) && btf.st_size, KERNEL_BTF,
		 VERDICT_FAILED, "none; mount /sys, or boot a kernel with CONFIG_DEBUG_INFO_BTF=y");
}

static void find_symbols(struct findings *findings)
{
	bool kernel = !access("/proc/kallsyms", F_OK);

	add_fact(
		findings, "symbols", kernel && privilege_has(CAP_SYS_PTRACE),
		"of the kernel and of every process", VERDICT_LIMITED,
		kernel ? "of the kernel and of your own processes; others need root or CAP_SYS_PTRACE"
		       : "none of the kernel; boot one with CONFIG_KALLSYMS=y");
}

void facts_find(struct findings *findings, const struct perf_event *default_event)
{
	bool may_trace = privilege_has(CAP_SYS_ADMIN) ||
			 (privilege_has(CAP_BPF) && privilege_has(CAP_PERFMON));

	find_kernel(findings);
	add_fact(findings, "privilege", may_trace, "CAP_BPF and CAP_PERFMON", VERDICT_FAILED,
		 "none; run as root, or with CAP_BPF and CAP_PERFMON");
	add_fact(
		findings, "counters", perf_event_is_hardware(default_event),
		"profiles sample cycles", VERDICT_LIMITED,
		"no hardware counters, so profiles sample cpu-clock, which cannot see inside a hard IRQ");
	find_symbols(findings);
	add_fact(findings, "cgroups", cgroup_id("/"), "v2", VERDICT_LIMITED,
		 "v2 is not mounted; --cgroup needs it");
	add_fact(findings, "ids", !machine_pid_ns(), "of the whole machine", VERDICT_LIMITED,
		 "of a PID namespace; tasks outside it have names but no ids, and no user frames");
}
