#include "util/opener.h"

#include "util/cleanup.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/thread.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define EXIT_POLLS 100
#define EXIT_POLL_US 200
#define MAX_IDLE_THREADS 2

/* It comes with a socket for the reply, and perhaps the view's root. */
struct request {
	bool has_view;
	struct fs_view view;
	char path[PATH_MAX];
};

/* It comes with the file, if there is one. */
struct reply {
	int err;
	struct stat info;
};

union descriptors {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(2 * sizeof(int))];
};

static struct {
	int socket; /* either end, in its process; or -1 */
	pid_t pid;
	atomic_int idle_threads;
} helper = { .socket = -1 };

/* `fds` ends early at a -1. */
static bool send_with(int socket, const void *data, size_t size, const int fds[2])
{
	size_t fd_bytes = (fds[0] < 0 ? 0 : fds[1] < 0 ? 1 : 2) * sizeof(int);
	union descriptors control = { .bytes = { 0 } };
	struct msghdr message = { .msg_iov = &(struct iovec){ (void *)data, size },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = fd_bytes ? CMSG_SPACE(fd_bytes) : 0 };

	control.header.cmsg_len = CMSG_LEN(fd_bytes);
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&control.header), fds, fd_bytes);
	return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) > 0;
}

static bool receive_with(int socket, void *data, size_t size, int fds[2])
{
	union descriptors control;
	struct msghdr message = { .msg_iov = &(struct iovec){ data, size },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	fds[0] = fds[1] = -1;
	if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) <= 0)
		return false;
	if (CMSG_FIRSTHDR(&message))
		memcpy(fds, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
	return true;
}

static void answer(struct request *request, int reply_socket, int root_fd)
{
	struct reply reply = { 0 };
	autoclose int fd = -1;

	request->view.root_fd = root_fd;
	fd = foreign_open(request->has_view ? &request->view : NULL, request->path, &reply.info);
	reply.err = errno;
	send_with(reply_socket, &reply, sizeof(reply), (int[]){ fd, -1 });
}

/* Another thread is always ready for the next request, since this one may hang. */
static void *serve(void *unused)
{
	struct request request;
	pthread_t next;
	int fds[2];

	do {
		helper.idle_threads++;
		if (!receive_with(helper.socket, &request, sizeof(request), fds))
			_exit(EXIT_SUCCESS);
		if (!--helper.idle_threads && !pthread_create(&next, NULL, serve, NULL))
			pthread_detach(next);
		answer(&request, fds[0], fds[1]);
		fd_close_at(&fds[0]);
		fd_close_at(&fds[1]);
	} while (helper.idle_threads < MAX_IDLE_THREADS || gettid() == getpid());
	return NULL;
}

/* It ends when kwork does, and at no signal that is meant for kwork. */
static void run_helper(int socket)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, OPENER_NAME);
	thread_raise_priority(0);
	helper.socket = socket;
	close_range(0, socket - 1, 0);
	close_range(socket + 1, UINT_MAX, 0);
	serve(NULL);
}

/* Not every container's first process reaps orphans. */
static void stop_helper(void)
{
	shutdown(helper.socket, SHUT_RDWR);
	for (int polls = 0; polls < EXIT_POLLS && !waitpid(helper.pid, NULL, WNOHANG); polls++)
		usleep(EXIT_POLL_US);
}

void opener_start(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return;
	helper.pid = fork();
	if (!helper.pid)
		run_helper(ends[1]);
	close(ends[1]);
	if (helper.pid < 0) {
		close(ends[0]);
		return;
	}
	helper.socket = ends[0];
	atexit(stop_helper);
}

static int ask_helper(const struct request *request, struct stat *info)
{
	struct reply reply = { .err = EPIPE };
	int ends[2], fds[2] = { -1, -1 };
	bool was_sent;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -1;
	was_sent = send_with(helper.socket, request,
			     offsetof(struct request, path) + strlen(request->path) + 1,
			     (int[]){ ends[1], request->view.root_fd });
	close(ends[1]);
	if (was_sent)
		receive_with(ends[0], &reply, sizeof(reply), fds);
	close(ends[0]);
	*info = reply.info;
	errno = reply.err;
	return fds[0];
}

int opener_open(const struct fs_view *view, const char *path, struct stat *info)
{
	static atomic_flag warned = ATOMIC_FLAG_INIT;
	struct request request = { view, view ? *view : (struct fs_view){ .root_fd = -1 }, "" };
	int fd;

	if (!memccpy(request.path, path, '\0', sizeof(request.path)))
		return -1;
	fd = helper.socket < 0 ? foreign_open(view, path, info) : ask_helper(&request, info);
	if (fd < 0 && errno == ENOSYS && !atomic_flag_test_and_set(&warned))
		log_note(
			"openat2 is blocked, so JIT maps, debug files and the files of processes that have exited give no names. Under systemd, set DynamicUser=no.");
	return fd;
}
