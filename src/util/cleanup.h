/* Descriptors and locks that are released at the end of their scope, like mem.h's autofree. */
#pragma once

#include <pthread.h>
#include <unistd.h>

#define autoclose __attribute__((cleanup(fd_close_at)))

/* Holds a mutex until the end of the scope. */
#define guard(mutex)                                                                               \
	__typeof__(mutex) guarded_ __attribute__((cleanup(mutex_unlock_at), unused)) =             \
		(pthread_mutex_lock(mutex), (mutex))

/* Moves a descriptor out of an autoclose variable. */
static inline int fd_take(int *variable)
{
	int fd = *variable;

	*variable = -1;
	return fd;
}

static inline void fd_close_at(const int *variable)
{
	if (*variable >= 0)
		close(*variable);
}

static inline void mutex_unlock_at(pthread_mutex_t *const *variable)
{
	pthread_mutex_unlock(*variable);
}
