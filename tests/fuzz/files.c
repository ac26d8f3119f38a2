/* The libFuzzer target for the readers of perf.data and of recordings. */
#include "../unit/play.h"
#include "util/pool.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct request request = request_for_everything();

	/* No file is found there, so no path from the input is opened elsewhere. */
	request.symbols.symfs = request.symbols.cache = "/dev/null/";
	pool_set_threads(1);
	played_free(play_bytes(bytes, size, &request));
	return 0;
}
