/*
 * A thread named "sleeper" that sleeps in one known way, and one named "waker" that ends each
 * sleep. The sleeper waits for its turn by yielding, so that it has no other sleeps.
 */
#include "load.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#define BLOCK_BYTES 65536
#define FIRST_TIMER_NS 10000
#define LOCK_FILE "sleeps.lock"
#define FIFO "sleeps.fifo"
#define DISK_FILE "sleeps.disk"

static struct {
	pthread_mutex_t mutex;
	atomic_long prepared, done; /* rounds */
	atomic_int sleeper_tid;
	int waker_tid;
} * shared;

static long ms;
static int ends[2]; /* the sleeper's, and the waker's */
static struct sockaddr_in address;
static pid_t sleeper;
static char *page;

static void nothing(void)
{
}

static void nap(void)
{
	usleep(ms * 1000);
}

static void open_lock_file(void)
{
	ends[0] = (int)must(open(LOCK_FILE, O_CREAT | O_RDWR, 0600));
	ends[1] = (int)must(open(LOCK_FILE, O_RDWR));
}

static void file_hold(void)
{
	must(flock(ends[1], LOCK_EX));
}

static void file_release(void)
{
	must(flock(ends[1], LOCK_UN));
}

static void file_take(void)
{
	must(flock(ends[0], LOCK_EX));
	must(flock(ends[0], LOCK_UN));
}

static void mutex_hold(void)
{
	pthread_mutex_lock(&shared->mutex);
}

static void mutex_release(void)
{
	pthread_mutex_unlock(&shared->mutex);
}

static void mutex_take(void)
{
	mutex_hold();
	mutex_release();
}

static void remove_semaphore(void)
{
	semctl(ends[0], 0, IPC_RMID);
}

static void open_semaphore(void)
{
	ends[0] = (int)must(semget(IPC_PRIVATE, 1, 0600));
	atexit(remove_semaphore);
}

static void semaphore_up(void)
{
	must(semop(ends[0], &(struct sembuf){ .sem_op = 1 }, 1));
}

static void semaphore_down(void)
{
	must(semop(ends[0], &(struct sembuf){ .sem_op = -1 }, 1));
}

static void receive(void)
{
	must(read(ends[0], &(char){ 0 }, 1));
}

static void send_byte(void)
{
	must(write(ends[1], "x", 1));
}

/* A terminal's reader holds a kernel mutex. Here each read gives up after 100 ms. */
static void open_terminal(void)
{
	struct termios modes;

	ends[1] = (int)must(posix_openpt(O_RDWR | O_NOCTTY));
	must(unlockpt(ends[1]));
	ends[0] = (int)must(open(ptsname(ends[1]), O_RDWR | O_NOCTTY));
	must(tcgetattr(ends[0], &modes));
	cfmakeraw(&modes);
	modes.c_cc[VMIN] = 0;
	modes.c_cc[VTIME] = 1;
	must(tcsetattr(ends[0], TCSANOW, &modes));
}

static void receive_second(void)
{
	for (uint64_t start = now_ns(); now_ns() - start < 2 * ms * 1000000ULL;)
		sched_yield();
	receive();
}

static void open_pipe(void)
{
	must(pipe(ends));
}

static void open_unix(void)
{
	must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
}

static void open_listener(void)
{
	socklen_t size = sizeof(address);

	address = (struct sockaddr_in){ .sin_family = AF_INET,
					.sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	ends[0] = (int)must(socket(AF_INET, SOCK_STREAM, 0));
	must(bind(ends[0], (struct sockaddr *)&address, size));
	must(getsockname(ends[0], (struct sockaddr *)&address, &size));
	must(listen(ends[0], 1));
}

static void connect_client(void)
{
	ends[1] = (int)must(socket(AF_INET, SOCK_STREAM, 0));
	must(connect(ends[1], (struct sockaddr *)&address, sizeof(address)));
}

static void accept_client(void)
{
	must(accept(ends[0], NULL, NULL));
}

static void open_tcp(void)
{
	open_listener();
	connect_client();
	ends[0] = (int)must(accept(ends[0], NULL, NULL));
}

/* In odd rounds the sleeper has the server's end of a connection, and in even ones the client's. */
static int end_of_round(void)
{
	return (int)(shared->done % 2);
}

/* The system call tells a test which end it was. */
static void receive_from(int fd)
{
	char byte;

	must(end_of_round() ? recv(fd, &byte, 1, 0) : read(fd, &byte, 1));
}

static void receive_at_either_end(void)
{
	receive_from(ends[end_of_round()]);
}

static void receive_under_one_number(void)
{
	receive_from((int)must(dup2(ends[end_of_round()], STDIN_FILENO)));
}

static void send_from_other_end(void)
{
	char line[256];

	while (!shared->sleeper_tid ||
	       !strstr(read_proc(shared->sleeper_tid, "stat", line, sizeof(line)), ") S "))
		usleep(1);
	must(write(ends[!end_of_round()], "x", 1));
}

static long voluntary_switches(void)
{
	struct rusage used;

	must(getrusage(RUSAGE_THREAD, &used));
	return used.ru_nvcsw;
}

/* Shortens a timer until it wakes the thread before that can leave its CPU. */
static void expire_and_nap(void)
{
	must(prctl(PR_SET_TIMERSLACK, 1));
	for (long ns = FIRST_TIMER_NS; ns; ns = ns * 2 / 3) {
		long before = voluntary_switches();

		nanosleep(&(struct timespec){ .tv_nsec = ns }, NULL);
		if (voluntary_switches() == before)
			break;
	}
	nap();
}

static void poll_and_receive(void)
{
	must(poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, -1));
	receive();
}

static void poll_in_vain(void)
{
	must(poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, (int)ms));
}

static void wait_for_child(void)
{
	if (!must(fork())) {
		prctl(PR_SET_NAME, "waker");
		shared->waker_tid = gettid();
		nap();
		_exit(0);
	}
	must(wait(NULL));
}

static void stop(void)
{
	raise(SIGSTOP);
}

/* The parent hears of the stop just before the child is off its CPU. */
static void resume(void)
{
	must(waitpid(sleeper, NULL, WUNTRACED));
	must(kill(sleeper, SIGCONT));
}

static void open_userfaultfd(void)
{
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ends[1] = (int)must(syscall(SYS_userfaultfd, 0));
	must(ioctl(ends[1], UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	must(ioctl(ends[1], UFFDIO_REGISTER,
		   &(struct uffdio_register){ { (uintptr_t)page, getpagesize() },
					      .mode = UFFDIO_REGISTER_MODE_MISSING }));
}

static void drop_page(void)
{
	must(madvise(page, getpagesize(), MADV_DONTNEED));
}

static void touch_page(void)
{
	(void)*(volatile char *)page;
}

static void fill_page(void)
{
	must(ioctl(ends[1], UFFDIO_ZEROPAGE,
		   &(struct uffdio_zeropage){ .range = { (uintptr_t)page, getpagesize() } }));
}

static void make_fifo(void)
{
	unlink(FIFO);
	must(mkfifo(FIFO, 0600));
}

static void open_to_read(void)
{
	close((int)must(open(FIFO, O_RDONLY)));
}

static void open_to_write(void)
{
	close((int)must(open(FIFO, O_WRONLY)));
}

static void open_disk(void)
{
	ends[0] = (int)must(open(DISK_FILE, O_CREAT | O_RDWR, 0600));
	page = calloc(1, BLOCK_BYTES);
}

static void write_and_sync(void)
{
	must(pwrite(ends[0], page, BLOCK_BYTES, 0));
	must(fsync(ends[0]));
}

/* Touches more memory than its cgroup allows without a delay. */
static void grow(void)
{
	for (int i = 0; i < 16; i++)
		memset(mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0),
		       1, BLOCK_BYTES / 8);
}

/* In each round the waker prepares, naps and releases, while the sleeper blocks. */
static const struct way {
	const char *name;
	void (*open)(void), (*prepare)(void), (*block)(void), (*release)(void);
} ways[] = {
	{ "flock", open_lock_file, file_hold, file_take, file_release },
	{ "mutex", nothing, mutex_hold, mutex_take, mutex_release },
	{ "semaphore", open_semaphore, nothing, semaphore_down, semaphore_up },
	{ "kernel-mutex", open_terminal, nothing, receive_second, receive },
	{ "pipe", open_pipe, nothing, receive, send_byte },
	{ "unix", open_unix, nothing, receive, send_byte },
	{ "tcp", open_tcp, nothing, receive, send_byte },
	{ "both-ends", open_tcp, nothing, receive_at_either_end, send_from_other_end },
	{ "one-number", open_tcp, nothing, receive_under_one_number, send_from_other_end },
	{ "poll-pipe", open_pipe, nothing, poll_and_receive, send_byte },
	{ "poll-tcp", open_tcp, nothing, poll_and_receive, send_byte },
	{ "poll-timeout", open_pipe, nothing, poll_in_vain, nothing },
	{ "accept", open_listener, nothing, accept_client, connect_client },
	{ "timer", nothing, nothing, nap, nothing },
	{ "expired", nothing, nothing, expire_and_nap, nothing },
	{ "child", nothing, nothing, wait_for_child, nothing },
	{ "stop", nothing, nothing, stop, resume },
	{ "fault", open_userfaultfd, drop_page, touch_page, fill_page },
	{ "fifo", make_fifo, nothing, open_to_read, open_to_write },
	{ "disk", open_disk, nothing, write_and_sync, nothing },
	{ "memory", nothing, nothing, grow, nothing },
}, *way;

static long rounds;

static void *run_sleeper(void *unused)
{
	uint64_t born = now_ns(), blocked = 0;

	prctl(PR_SET_NAME, "sleeper");
	shared->sleeper_tid = gettid();
	for (long round = 1; round <= rounds; round++) {
		uint64_t start;

		while (shared->prepared < round)
			sched_yield();
		start = now_ns();
		way->block();
		blocked += now_ns() - start;
		shared->done = round;
	}
	printf("{\"tid\":%d,\"waker_tid\":%d,\"blocked_ns\":%lu,\"lifetime_ns\":%lu,\"cpu_ns\":%lu}\n",
	       gettid(), shared->waker_tid, blocked, now_ns() - born, cpu_time_ns());
	fflush(stdout);
	return NULL;
}

static void run_waker(void)
{
	prctl(PR_SET_NAME, "waker");
	for (long round = 1; round <= rounds; round++) {
		way->prepare();
		shared->prepared = round;
		nap();
		way->release();
		while (shared->done < round)
			usleep(200);
	}
}

/* A signal stops a whole process, so for that the sleeper is one of its own. */
void load_sleeps(char **arguments)
{
	pthread_t thread;

	for (way = ways; strcmp(way->name, arguments[0]) != 0;) {
		if (++way == ways + sizeof(ways) / sizeof(*ways))
			errx(2, "no such way to sleep");
	}
	rounds = argument(arguments, 1);
	ms = argument(arguments, 2);
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	shared->waker_tid = gettid();
	way->open();
	if (way->block != stop) {
		pthread_create(&thread, NULL, run_sleeper, NULL);
		run_waker();
		pthread_join(thread, NULL);
	} else if ((sleeper = (pid_t)must(fork()))) {
		run_waker();
		must(wait(NULL));
	} else {
		run_sleeper(NULL);
	}
}
