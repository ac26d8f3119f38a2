#include "data/sleeps/blocked.h"

#include "data/sleeps/calls.h"

bool sleep_is_imposed(const struct sleep *sleep)
{
	if (sleep->idle)
		return false;
	if (sleep->kind == SLEEP_LOCK)
		return sleep->resource || !call_is_futex(sleep->call);
	return sleep->kind == SLEEP_DISK || sleep->kind == SLEEP_FAULT ||
	       sleep->kind == SLEEP_MEMORY || sleep->kind == SLEEP_STOPPED;
}

bool sleep_awaits_answer(const struct sleep *sleep)
{
	return sleep->kind == SLEEP_NETWORK && call_is_read(sleep->call) &&
	       !sleep_awaits_work(sleep);
}

bool sleep_awaits_work(const struct sleep *sleep)
{
	return sleep->idle || (sleep->resource == RESOURCE_SERVER_SOCKET &&
			       call_is_read(sleep->call) && !sleep_is_imposed(sleep));
}

bool sleep_reads_pipe(const struct sleep *sleep)
{
	return sleep->kind == SLEEP_PIPE && sleep->resource != RESOURCE_UNIX_CLIENT &&
	       call_is_read(sleep->call);
}

bool sleep_may_await_work(const struct sleep *sleep)
{
	return sleep_reads_pipe(sleep) || (sleep->kind == SLEEP_OTHER && !sleep->call);
}

bool sleep_awaits_events(const struct sleep *sleep)
{
	return call_is_poll(sleep->call) && (sleep->idle || sleep->kind != SLEEP_TIMER);
}

bool sleep_needs_stacks(const struct sleep *sleep)
{
	return (call_is_futex(sleep->call) || sleep_awaits_events(sleep)) &&
	       !sleep_is_imposed(sleep);
}
