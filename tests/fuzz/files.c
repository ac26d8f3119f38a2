/* The libFuzzer target for the readers of perf.data and of recordings. */
#include "../unit/play.h"
#include "util/pool.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct query query = query_for_everything();
	/* No file is found there, so no path from the input is opened elsewhere. */
	struct symbol_paths symbols = { .symfs = "/dev/null/", .cache = "/dev/null/" };

	pool_set_threads(1);
	played_free(play_bytes(bytes, size, &query, symbols));
	return 0;
}
