#include "util/budget.h"

#include "util/mem.h"

#include <stdatomic.h>
#include <stdint.h>

#define SHARES 5
#define MIN_SHARE_BYTES ((size_t)1 << 20)

/* Set aside for the libraries, the threads' stacks, and the copies of the kernel tables. */
#define FIXED_BYTES ((size_t)8 << 20)

static atomic_size_t cap = SIZE_MAX, available = SIZE_MAX;

void budget_set_cap(size_t bytes)
{
	cap = bytes;
}

void budget_set_available(size_t bytes)
{
	available = bytes;
}

size_t budget_available(void)
{
	return available;
}

size_t budget_share(void)
{
	size_t max = MIN((size_t)cap, (size_t)available);

	return MAX((max - MIN(max, FIXED_BYTES)) / SHARES, MIN_SHARE_BYTES);
}
