/* A virtual machine whose one CPU spins. */
#include "load.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define PAGE_BYTES 4096

/* An x86 CPU starts 16 bytes below 4 GiB. */
#define LAST_PAGE 0xfffff000
#define RESET_OFFSET 0xff0

static void interrupt(int number)
{
}

static int make_vcpu(void)
{
	int kvm = (int)must(open("/dev/kvm", O_RDWR | O_CLOEXEC));
	int vm = (int)must(ioctl(kvm, KVM_CREATE_VM, 0));
	unsigned char *code =
		mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region memory = { .guest_phys_addr = LAST_PAGE,
						      .memory_size = PAGE_BYTES,
						      .userspace_addr = (uintptr_t)code };

	must(code == MAP_FAILED ? -1 : 0);
	/* A jump to itself. */
	code[RESET_OFFSET] = 0xeb;
	code[RESET_OFFSET + 1] = 0xfe;
	must(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &memory));
	return (int)must(ioctl(vm, KVM_CREATE_VCPU, 0));
}

void load_vm(char **arguments)
{
	int vcpu = make_vcpu();
	uint64_t before = cpu_time_ns();

	signal(SIGALRM, interrupt);
	alarm_after(argument(arguments, 0));
	if (!ioctl(vcpu, KVM_RUN, 0) || errno != EINTR)
		err(1, "the guest stopped");
	printf("%llu\n", (unsigned long long)(cpu_time_ns() - before));
}
