/* The libFuzzer target for what is read from the memory of Python and the JVM. */
#include "../unit/fake_process.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct source_frames frames = fake_process_walk(bytes, size);

	source_frames_release(&frames);
	return 0;
}
