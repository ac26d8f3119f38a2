/* Reads a jit-PID.dump: a header, then records that each start with a type, a size and a time. */
#include "symbols/jit/formats.h"
#include "util/bytes.h"
#include "util/mem.h"

#define MAGIC 0x4a695444
#define HEADER_BYTES 40
#define RECORD_HEADER_BYTES 16
#define FLAG_CYCLE_TIMES 1

/* The fields and the name of a record. The code that follows them is not needed. */
#define MAX_READ_BYTES 4096

enum {
	RECORD_LOAD,
	RECORD_MOVE,
};

static struct bytes read_at(FILE *file, off_t at, uint8_t *buffer, size_t size)
{
	return bytes_of(buffer, fseeko(file, at, SEEK_SET) ? 0 : fread(buffer, 1, size, file));
}

static bool add_record(const struct jit_reading *reading, uint32_t type, struct bytes body,
		       uint64_t time_ns)
{
	struct jit_function function = { .born_ns = time_ns };
	uint64_t from;

	bytes_take(&body, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* pid, tid, and an alias */
	from = type == RECORD_MOVE ? bytes_u64(&body) : 0;
	function.start = bytes_u64(&body);
	function.size = bytes_u64(&body);
	bytes_u64(&body); /* a serial number */
	if (body.overrun)
		return true;
	if (type == RECORD_MOVE)
		return jit_index_move(reading->index, from, function);
	function.name = (const char *)body.at;
	function.name_length = strnlen(function.name, body.left);
	return !function.name_length || jit_index_add(reading->index, &function);
}

/* It stops at a record that is not all there yet. */
static bool read_records(const struct jit_reading *reading, bool uses_times)
{
	uint8_t buffer[MAX_READ_BYTES];
	off_t *at = &reading->cursor->at;

	for (;;) {
		struct bytes header = read_at(reading->file, *at, buffer, RECORD_HEADER_BYTES);
		uint32_t type = bytes_u32(&header), size = bytes_u32(&header);
		uint64_t time_ns = bytes_u64(&header);
		size_t wanted = MIN(size - RECORD_HEADER_BYTES, sizeof(buffer));

		if (header.overrun || size < RECORD_HEADER_BYTES ||
		    size > reading->info.st_size - *at)
			return true;
		*at += size;
		if (type <= RECORD_MOVE &&
		    !add_record(reading, type,
				bytes_of(buffer, fread(buffer, 1, wanted, reading->file)),
				uses_times ? time_ns : reading->since_ns))
			return false;
	}
}

bool jitdump_read(const struct jit_reading *reading)
{
	uint8_t buffer[HEADER_BYTES];
	struct bytes header = read_at(reading->file, 0, buffer, sizeof(buffer));
	uint32_t magic = bytes_u32(&header), size;
	uint64_t flags;

	bytes_u32(&header); /* the version */
	size = bytes_u32(&header);
	bytes_take(&header,
		   3 * sizeof(uint32_t) + sizeof(uint64_t)); /* the machine, pid and time */
	flags = bytes_u64(&header);
	if (header.overrun || magic != MAGIC || size < HEADER_BYTES)
		return true;
	reading->cursor->at = MAX(reading->cursor->at, size);
	return read_records(reading, reading->uses_times && !(flags & FLAG_CYCLE_TIMES));
}
