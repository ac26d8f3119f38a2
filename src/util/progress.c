#include "util/progress.h"

#include "util/log.h"
#include "util/mem.h"

#include <stdio.h>
#include <unistd.h>

#define QUIET_NS (500 * NS_PER_MS)

static const char bar[] = "##############################";

void progress_begin(struct progress *progress, const char *label, uint64_t total)
{
	progress->label = label;
	progress->total = total;
	progress->hidden = !isatty(STDERR_FILENO);
	progress->draw_at_ns = clock_ns(CLOCK_MONOTONIC_COARSE) + QUIET_NS;
}

void progress_show(struct progress *progress)
{
	const int width = sizeof(bar) - 1;
	double percent;

	if (progress->hidden || log_is_diverted() || !progress->total ||
	    clock_ns(CLOCK_MONOTONIC_COARSE) < progress->draw_at_ns)
		return;
	percent = MIN(percent_of(progress->done, progress->total), 100);
	fprintf(stderr, "\r%s [%-*.*s] %3.0f%%", progress->label, width,
		(int)(percent * width / 100), bar, percent);
	progress->draw_at_ns = clock_ns(CLOCK_MONOTONIC_COARSE) + PROGRESS_REDRAW_NS;
	progress->drawn = true;
}

void progress_end(struct progress *progress)
{
	if (progress->drawn && !log_is_diverted())
		fputs("\r\033[K", stderr);
	progress->drawn = false;
}
