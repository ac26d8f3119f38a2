/* Says which work a row of the kernel's tables stands for. */
#pragma once

#include "live/probes.h"

/* The kernel's strings, with an end that does not depend on a writer. */
struct label_text {
	char name[KW_NAME_LEN + 1];
	char queue[KW_QUEUE_LEN + 1];
	char queuer[KW_NAME_LEN + 1];
};

/* A row with its keys, whose strings may be in `text`. */
struct row label_row(const struct probes *probes, unsigned int index, struct label_text *text);
