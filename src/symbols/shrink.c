#include "symbols/shrink.h"

#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static _Thread_local volatile sig_atomic_t guarded, shrank;

static void patch_with_zeros(int number, siginfo_t *fault, void *context)
{
	size_t page = getpagesize();

	if (!guarded || fault->si_code != BUS_ADRERR ||
	    mmap((void *)((uintptr_t)fault->si_addr & -page), page, PROT_READ | PROT_WRITE,
		 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
		abort();
	shrank = true;
}

void shrink_guard_init(void)
{
	sigaction(SIGBUS,
		  &(struct sigaction){ .sa_sigaction = patch_with_zeros, .sa_flags = SA_SIGINFO },
		  NULL);
}

void shrink_guard_begin(void)
{
	shrank = false;
	guarded = true;
}

bool shrink_guard_end(void)
{
	guarded = false;
	return shrank;
}
