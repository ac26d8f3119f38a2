#include "system/privilege.h"

#include "util/log.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel splits each capability set into two 32-bit halves. */
typedef struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3];

static long cap_syscall(long number, halves sets)
{
	return syscall(number,
		       &(struct __user_cap_header_struct){ .version = _LINUX_CAPABILITY_VERSION_3 },
		       sets);
}

bool privilege_has(unsigned int capability)
{
	halves sets = { 0 };

	cap_syscall(SYS_capget, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

int privilege_keep_only(uint64_t kept)
{
	halves sets = { 0 };

	cap_syscall(SYS_capget, sets);
	for (int half = 0; half < _LINUX_CAPABILITY_U32S_3; half++) {
		sets[half].effective = sets[half].permitted &= kept >> 32 * half;
		sets[half].inheritable = 0;
	}
	/* Without no_new_privs, root would regain every capability at an exec. */
	if (!cap_syscall(SYS_capset, sets) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return 0;
	log_error("cannot drop capabilities: %s", strerror(errno));
	return -EPERM;
}
