#include "util/watchdog.h"

#include "util/cleanup.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/thread.h"
#include "util/units.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

/* Time is counted in ticks, since the clock also runs while the whole process is stopped. */
#define TICK_NS (100 * NS_PER_MS)
#define IMPATIENT_TICKS 30
#define MAX_TICKS 50
#define QUIET_DISK_TICKS 10

/* timeout(1) signals its child and then its process group, which is one request and not two. */
#define SAME_REQUEST_NS (80 * NS_PER_MS)

#define LAST_MESSAGE_US 400000
#define STATUS_SIGNALLED 128

static const int handled[] = { SIGINT, SIGTERM, SIGHUP };

static struct {
	struct sigaction saved[ARRAY_SIZE(handled)];
	sigset_t signals;
	sem_t signalled;
	atomic_int first_signal;
	_Atomic uint64_t first_request_ns; /* of INT or TERM */
	atomic_int ticks;
	atomic_int pauses;

	pthread_mutex_t lock;
	struct watchdog_client client;
	bool stopping;
	bool finished;
	int status; /* once finished */
} watchdog = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* A logout sends HUP more than once, so HUP never counts as the second signal. */
static void handle_signal(int number)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), first_ns = 0;
	int saved = errno;

	if (number != SIGHUP &&
	    !atomic_compare_exchange_strong(&watchdog.first_request_ns, &first_ns, now) &&
	    now > first_ns + SAME_REQUEST_NS)
		quick_exit(STATUS_SIGNALLED + number);
	atomic_compare_exchange_strong(&watchdog.first_signal, &(int){ 0 }, number);
	sem_post(&watchdog.signalled);
	errno = saved;
}

/* Bypasses stdio, because a stalled thread may hold the lock of stderr. */
static void write_message(const char *text)
{
	if (log_has_room())
		(void)!write(STDERR_FILENO, text, strlen(text));
}

static _Noreturn void give_up(void)
{
	const struct watchdog_client *client = &watchdog.client;
	char *lost;

	ualarm(LAST_MESSAGE_US, 0);
	pthread_mutex_lock(&watchdog.lock);
	if (watchdog.finished)
		quick_exit(watchdog.status);
	lost = client->give_up ? client->give_up(client->context) : NULL;
	write_message(mem_format("kwork: gave up %llu s after the signal%s%s\n",
				 MAX_TICKS * TICK_NS / NS_PER_S, lost ? ": " : "", lost ?: ""));
	quick_exit(EXIT_FAILURE);
}

static void stop_client(void)
{
	guard(&watchdog.lock);
	watchdog.stopping = true;
	if (watchdog.client.stop)
		watchdog.client.stop(watchdog.client.context);
}

static void *watch(void *unused)
{
	int disk_ticks = 0;

	thread_raise_priority(0);
	pthread_sigmask(SIG_UNBLOCK, &watchdog.signals, NULL);
	while (sem_wait(&watchdog.signalled))
		continue;
	stop_client();
	/* The main thread must write the result before the deadline. */
	thread_raise_priority(getpid());
	while (watchdog.ticks < MAX_TICKS) {
		struct timespec left = timespec_from_ns(TICK_NS);

		while (nanosleep(&left, &left))
			continue;
		if (!watchdog.pauses)
			watchdog.ticks++;
		else if (++disk_ticks == QUIET_DISK_TICKS)
			write_message(
				"Still writing the recording to the disk; another INT or TERM gives up the rest.\n");
	}
	give_up();
}

/* A shell ignores INT for every background job, so only an ignored HUP is deliberate. */
int watchdog_start(void)
{
	const struct sigaction action = { .sa_handler = handle_signal, .sa_flags = SA_RESTART };
	pthread_t thread;
	int err;

	sem_init(&watchdog.signalled, 0, 0);
	sigemptyset(&watchdog.signals);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++) {
		sigaction(handled[i], NULL, &watchdog.saved[i]);
		if (handled[i] == SIGHUP && watchdog.saved[i].sa_handler == SIG_IGN)
			continue;
		sigaddset(&watchdog.signals, handled[i]);
		sigaction(handled[i], &action, NULL);
	}
	pthread_sigmask(SIG_BLOCK, &watchdog.signals, NULL);
	err = thread_start(&thread, watch, NULL, "signals");
	return err ?: -pthread_detach(thread);
}

void watchdog_set_client(const struct watchdog_client *client)
{
	guard(&watchdog.lock);
	watchdog.client = *client;
	if (watchdog.stopping && watchdog.client.stop)
		watchdog.client.stop(watchdog.client.context);
}

void watchdog_finish(int status)
{
	guard(&watchdog.lock);
	watchdog.client = (struct watchdog_client){ 0 };
	watchdog.finished = true;
	watchdog.status = status;
}

int watchdog_signal(void)
{
	return watchdog.first_signal;
}

bool watchdog_is_impatient(void)
{
	return watchdog.ticks >= IMPATIENT_TICKS;
}

void watchdog_pause(void)
{
	watchdog.pauses++;
}

void watchdog_resume(void)
{
	watchdog.pauses--;
}

void watchdog_restore_signals(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaction(handled[i], &watchdog.saved[i], NULL);
}
