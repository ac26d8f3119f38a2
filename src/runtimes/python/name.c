#include "runtimes/python/name.h"

#include "runtimes/python/layout.h"
#include "runtimes/python/lines.h"
#include "util/mem.h"

#include <inttypes.h>

#define UNKNOWN_FILE "[unknown]"
#define MAX_TABLE_BYTES (4 << 20)

/* A string or a bytes object, as far as a block has it. */
struct part {
	struct bytes data;
	unsigned int character_bytes; /* 0 for a string that is not laid out as usual */
	uint64_t size;		      /* of the whole block */
	bool is_whole;
};

static struct part part_of(const struct python_layout *layout, enum python_part which,
			   struct bytes block)
{
	struct bytes head = block;
	uint64_t length = bytes_u64(&head), start = PYTHON_BYTES_DATA;
	struct part part = { .character_bytes = 1 };

	if (which != PYTHON_LINES) {
		uint32_t state = (bytes_u64(&head), bytes_u32(&head));

		start = python_text_offset(layout, state);
		part.character_bytes = state & PYTHON_COMPACT ? PYTHON_CHARACTER_BYTES(state) : 0;
	}
	part.size = start - PYTHON_LENGTH +
		    (uint32_t)MIN(length, UINT32_MAX) * 1ULL * part.character_bytes;
	part.data = bytes_after(block, start - PYTHON_LENGTH);
	part.is_whole = block.left == part.size;
	return part;
}

struct reader {
	const struct python_layout *layout;
	const struct kw_name_request *request;
	struct memory *memory;
};

static struct part copied_part(const struct reader *reader, enum python_part which)
{
	return part_of(reader->layout, which,
		       bytes_of(reader->request->bytes + KW_BLOCK_AT(which),
				reader->request->site.sizes[which]));
}

/* For a part that is too long for its block, or was not in memory. Free `*copy` afterwards. */
static struct part live_part(const struct reader *reader, enum python_part which, char **copy)
{
	uint64_t address = reader->request->site.blocks[which], size;
	char head[PYTHON_HEAD_BYTES] = { 0 };

	memory_read(reader->memory, head, which == PYTHON_LINES ? sizeof(uint64_t) : sizeof(head),
		    address);
	size = part_of(reader->layout, which, bytes_of(head, sizeof(head))).size;
	*copy = memory_copy(reader->memory, address, size,
			    which == PYTHON_LINES ? MAX_TABLE_BYTES : PYTHON_MAX_TEXT_BYTES);
	if (!memory_confirms(reader->memory, reader->request))
		return (struct part){ 0 };
	return part_of(reader->layout, which, bytes_of(*copy, size));
}

/* Python has a byte of a path that is not UTF-8 as a surrogate. It becomes that byte again. */
static char *put_character(char *to, uint32_t character)
{
	static const uint8_t first_bytes[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	if (character >= 0xdc80 && character <= 0xdcff)
		more = 0;
	*to++ = (char)(first_bytes[more] | character >> 6 * more);
	while (more--)
		*to++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	return to;
}

/* Returns UTF-8, to be freed; or NULL. */
static char *read_text(const struct reader *reader, enum python_part which)
{
	struct part part = copied_part(reader, which);
	autofree char *copy = NULL;
	char *text;

	if (!part.is_whole)
		part = live_part(reader, which, &copy);
	if (!part.is_whole || __builtin_popcount(part.character_bytes) != 1)
		return NULL;
	text = mem_alloc(2 * part.data.left + 1, 1);
	for (char *end = text; part.data.left;)
		end = put_character(end, bytes_uint(&part.data, part.character_bytes));
	return text;
}

/* The start of a long table is often enough. Returns "FILE:LINE", to be freed; or NULL. */
static char *read_line(const struct reader *reader, const char *path)
{
	const struct kw_site *site = &reader->request->site;
	struct part table = copied_part(reader, PYTHON_LINES);
	unsigned int minor = reader->layout->minor;
	autofree char *copy = NULL;
	int64_t line;
	bool found = python_line(minor, table.data, table.is_whole, (int32_t)site->position, &line);

	if (!found && !table.is_whole) {
		table = live_part(reader, PYTHON_LINES, &copy);
		found = python_line(minor, table.data, table.is_whole, (int32_t)site->position,
				    &line);
	}
	return found ? mem_format("%s:%" PRId64, basename(path), line + (int32_t)site->subject)
		     : NULL;
}

bool python_name(const void *layout, const struct kw_name_request *request, struct memory *memory,
		 struct source_frames *frames)
{
	const struct reader reader = { layout, request, memory };
	autofree char *name = read_text(&reader, PYTHON_NAME);
	autofree char *path = read_text(&reader, PYTHON_FILE) ?: mem_strdup(UNKNOWN_FILE);

	if (!name)
		return false;
	/* From 3.13 such a frame checks what a constructor returns. Tracebacks leave it out. */
	if (strcmp(name, "__init__") == 0 && strcmp(path, name) == 0)
		return true;
	source_frames_add(frames, (struct source_frame){ mem_strdup(name), mem_strdup(path),
							 request->site.position == KW_NO_POSITION
								 ? NULL
								 : read_line(&reader, path) });
	return true;
}
