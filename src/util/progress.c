#include "util/progress.h"

#include "util/units.h"

#include <stdio.h>
#include <unistd.h>

#define QUIET_NS (500 * NS_PER_MS)

static const char bar[] = "##############################";

struct progress progress_begin(const char *label, uint64_t total)
{
	return (struct progress){ label, total, clock_ns(CLOCK_MONOTONIC), false };
}

void progress_show(struct progress *progress, uint64_t done)
{
	const int width = sizeof(bar) - 1;
	double percent = percent_of(done, progress->total);

	if (clock_ns(CLOCK_MONOTONIC) - progress->began_ns < QUIET_NS || !isatty(STDERR_FILENO))
		return;
	fprintf(stderr, "\r%s [%-*.*s] %3.0f%%", progress->label, width,
		(int)(percent * width / 100), bar, percent);
	progress->drawn = true;
}

void progress_end(struct progress *progress)
{
	if (progress->drawn)
		fputs("\r\033[K", stderr);
}
