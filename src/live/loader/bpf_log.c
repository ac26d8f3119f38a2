#include "live/loader/bpf_log.h"

#include "system/machine.h"
#include "util/log.h"
#include "util/mem.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

__attribute__((format(printf, 2, 0))) static int print_if_verbose(enum libbpf_print_level level,
								  const char *format, va_list args)
{
	return log_is_verbose() && level != LIBBPF_DEBUG ? vfprintf(stderr, format, args) : 0;
}

void bpf_log_init(void)
{
	libbpf_set_print(print_if_verbose);
}

/* libbpf's own probe parses the verifier's log, whose wording differs between 6.1 and 6.12. */
bool bpf_is_locked_down(void)
{
	static const struct bpf_insn read_nothing[] = {
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_1 },
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_2 },
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_3 },
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_probe_read_kernel },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", read_nothing,
			       ARRAY_SIZE(read_nothing), NULL);

	if (fd >= 0)
		close(fd);
	return fd == -EINVAL;
}

void bpf_log_load_error(int err)
{
	autofree char *program = realpath("/proc/self/exe", NULL);

	if (err == -EPERM && geteuid())
		log_error(
			"no privilege to load BPF programs; run as root, or: setcap cap_bpf,cap_perfmon+ep %s",
			program ?: "kwork");
	else if (err == -EPERM)
		log_error(
			"root here has no privilege to load BPF programs; run on the host, or give the container CAP_BPF and CAP_PERFMON");
	else if (err == -ENOMEM || err == -E2BIG)
		log_error(
			"no memory for the kernel's tables; lower their sizes (see --help), or raise the memory limit");
	else if (err == -EMFILE)
		log_error("too many open files; raise the limit with `ulimit -n 1024`");
	else if (machine_pid_ns() && bpf_is_locked_down())
		log_error(
			"this kernel's lockdown hides the ids of a PID namespace; run in the machine's own, as with `docker run --pid host'");
	else if (err == -ENOSYS)
		log_error("this kernel has no BPF; boot one with CONFIG_BPF_SYSCALL");
	else
		log_error(
			"the kernel refused the BPF programs (%s); kwork needs the BPF features of Linux 6.1 or later, and -v shows the reason",
			strerror(-err));
}
