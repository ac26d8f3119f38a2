#include "data/sleeps/calls.h"

#include "util/mem.h"

#include <string.h>

#define READS " read readv recvfrom recvmsg recvmmsg "

static const struct call {
	const char *names; /* each between spaces */
	enum call_purpose purpose;
	unsigned int traits;
} calls[] = {
	{ READS "write writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 sendto sendmsg "
		"sendmmsg connect sendfile splice tee vmsplice ",
	  FOR_DATA, CALL_ON_DESCRIPTOR },
	{ " futex ", FOR_FUTEX, CALL_FUTEX },
	{ " epoll_wait epoll_pwait epoll_pwait2 io_uring_enter restart_syscall ", FOR_EVENTS,
	  CALL_POLLS },
	{ " poll ppoll ", FOR_EVENTS, CALL_POLLS | CALL_COUNT_SECOND },
	{ " select pselect6 ", FOR_EVENTS, CALL_POLLS | CALL_COUNT_FIRST },
	{ " nanosleep clock_nanosleep ", FOR_TIME, 0 },
	{ " accept accept4 ", FOR_CLIENT, CALL_ON_DESCRIPTOR },
	{ " flock fcntl semop semtimedop ", FOR_LOCK, 0 },
	{ " futex_waitv futex_wait ", FOR_FUTEX, 0 },
	{ " fsync fdatasync sync syncfs msync sync_file_range ", FOR_DISK, 0 },
	{ " io_getevents io_pgetevents ", FOR_COMPLETIONS, 0 },
	{ " msgrcv msgsnd mq_timedreceive mq_timedsend ", FOR_MESSAGE, 0 },
	{ " pause rt_sigsuspend rt_sigtimedwait ", FOR_SIGNAL, CALL_POLLS },
	{ " wait4 waitid vfork clone clone3 ", FOR_CHILD, 0 },
	{ " kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal ", FOR_ANYTHING,
	  CALL_SIGNALS },
};

static bool is_among(const char *name, const char *names)
{
	size_t length = name ? strlen(name) : 0;

	for (const char *at = names; length && (at = strstr(at + 1, name));) {
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	}
	return false;
}

static struct call call_named(const char *name)
{
	array_for_each(call, calls, ARRAY_SIZE(calls)) {
		if (is_among(name, call->names))
			return *call;
	}
	return (struct call){ 0 };
}

enum call_purpose call_purpose(const char *name)
{
	return call_named(name).purpose;
}

unsigned int call_traits(const char *name)
{
	return call_named(name).traits;
}

bool call_is_read(const char *name)
{
	return is_among(name, READS);
}
