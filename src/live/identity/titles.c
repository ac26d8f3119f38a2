#include "live/identity/titles.h"

#include "live/identity/cmdline.h"
#include "util/mem.h"
#include "util/units.h"

#define CLOSING_WAIT_NS (100 * NS_PER_MS)

static void read_titles(void *argument)
{
	struct title_batch *batch = argument;

	for (; batch->done < batch->count && !batch->is_abandoned; batch->done++)
		batch->at[batch->done].text = cmdline_read(batch->at[batch->done].id.pid);
}

void title_batch_start(struct title_batch *batch)
{
	job_start(&batch->job, read_titles, batch, JOB_URGENT);
}

void title_batch_free(struct title_batch *batch)
{
	if (!batch)
		return;
	batch->is_abandoned = true;
	if (!job_wait(&batch->job, CLOSING_WAIT_NS))
		return;
	array_for_each(title, batch->at, batch->count)
		free(title->text);
	free(batch->at);
	free(batch);
}
