#include "runtimes/memory.h"

#include "util/mem.h"

#include <sys/uio.h>

#define MAX_TEXT_BYTES 256

static size_t read_process(const struct memory *memory, void *to, size_t size, uint64_t address)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the other process */
	struct iovec local = { to, size }, remote = { (void *)address, size };

	return MAX(process_vm_readv(memory->pid, &local, 1, &remote, 1, 0), 0);
}

struct memory memory_of(int pid)
{
	return (struct memory){ .read = read_process, .pid = pid };
}

void memory_read(struct memory *memory, void *to, size_t size, uint64_t address)
{
	memory->failed = memory->failed || memory->read(memory, to, size, address) != size;
	if (memory->failed)
		memset(to, 0, size);
}

char *memory_copy(struct memory *memory, uint64_t address, uint64_t size, size_t max)
{
	char *copy;

	memory->failed |= size > max;
	size = memory->failed ? 0 : size;
	copy = mem_alloc(size + 1, 1);
	memory_read(memory, copy, size, address);
	return copy;
}

/* The string may end right before a page that is not mapped. */
char *memory_text(struct memory *memory, uint64_t address)
{
	char text[MAX_TEXT_BYTES];
	size_t size = memory->failed ? 0 : memory->read(memory, text, sizeof(text), address);

	memory->failed |= !memchr(text, '\0', size);
	return mem_strdup(memory->failed ? "" : text);
}

uint64_t memory_uint(struct memory *memory, uint64_t address, size_t size)
{
	uint64_t value = 0;

	memory_read(memory, &value, size, address);
	return value;
}

/* The kernel gets 0 from a page that is not in memory. Nothing has changed such a page lately. */
bool memory_confirms(struct memory *memory, const struct kw_name_request *request)
{
	const struct kw_site *site = &request->site;

	for (size_t i = 0; i < KW_GUARDS; i++) {
		if (request->values[i] &&
		    memory_word(memory, site->guards[i]) != request->values[i])
			return false;
	}
	for (size_t i = 0; i < KW_BLOCKS; i++) {
		char now[KW_BLOCK_BYTES(KW_BLOCKS - 1)];

		if (!site->sizes[i])
			continue;
		memory_read(memory, now, site->sizes[i], site->blocks[i]);
		if (memcmp(now, request->bytes + KW_BLOCK_AT(i), site->sizes[i]) != 0)
			return false;
	}
	return !memory->failed;
}
