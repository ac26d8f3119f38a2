#include "runtimes/hotspot/method.h"

#include "util/mem.h"

#include <inttypes.h>

#define JAVA_OBJECT "[java]"
#define HAS_LINES 1	      /* among a ConstMethod's flags */
#define SYMBOL_READ_BYTES 128 /* one read of this size gets most symbols whole */
#define MAX_CONST_BYTES 256
#define MAX_METHOD_BYTES (1 << 20)

/* In a line table, this byte comes before a step that does not fit in one. */
#define LONG_STEP 0xff

/* A byte from this up has more after it. A number has at most five, each worth 64 of the last. */
#define FIRST_HIGH_BYTE 192
#define MAX_NUMBER_BYTES 5

/* From JDK 21 no byte is 0, so each counts 1 less. */
uint32_t hotspot_number(const struct hotspot_layout *layout, struct bytes *stream)
{
	uint32_t number = 0, byte = FIRST_HIGH_BYTE;

	for (int i = 0; i < MAX_NUMBER_BYTES && byte >= FIRST_HIGH_BYTE; i++) {
		byte = bytes_uint(stream, 1);
		number += (byte - (layout->major >= 21)) << 6 * i;
	}
	return number;
}

static int64_t signed_number(const struct hotspot_layout *layout, struct bytes *stream)
{
	uint32_t number = hotspot_number(layout, stream);

	return (int32_t)(number >> 1 ^ -(number & 1));
}

/* The entries may be in any order. The last that starts at or before the position applies. */
static int64_t line_at(const struct hotspot_layout *layout, struct bytes table, int64_t position)
{
	int64_t start = 0, line = 0, best_start = 0, best = 0;

	for (unsigned int step; (step = bytes_uint(&table, 1));) {
		start += step == LONG_STEP ? signed_number(layout, &table) : step >> 3;
		line += step == LONG_STEP ? signed_number(layout, &table) : step & 7;
		if (start == position)
			return line;
		if (start < position && start >= best_start) {
			best_start = start;
			best = line;
		}
	}
	return best;
}

static char *symbol_bytes(const struct hotspot_layout *layout, struct memory *memory,
			  uint64_t symbol)
{
	char start[SYMBOL_READ_BYTES];
	struct bytes bytes = bytes_of(start, memory->read(memory, start, sizeof(start), symbol));
	uint64_t length = bytes_field(bytes, layout->symbol_length, sizeof(uint16_t));

	bytes = bytes_after(bytes, layout->symbol_text);
	if (!bytes.overrun && length <= bytes.left)
		return mem_format("%.*s", (int)length, bytes.at);
	memory->failed |= bytes.overrun;
	return memory_copy(memory, symbol + layout->symbol_text, length, UINT16_MAX);
}

/* Java has a character beyond 16 bits as two surrogates of three bytes each. UTF-8 takes four. */
static char *symbol_text(const struct hotspot_layout *layout, struct memory *memory,
			 uint64_t symbol)
{
	char *text = symbol_bytes(layout, memory, symbol);

	for (uint8_t *at = (uint8_t *)text; (at = (uint8_t *)strchr((char *)at, '\xed')); at++) {
		unsigned int plane;

		if (strnlen((char *)at, 6) < 6 || at[1] >> 4 != 0xa || at[3] != 0xed ||
		    at[4] >> 4 != 0xb)
			continue;
		plane = (at[1] & 0xf) + 1;
		at[0] = 0xf0 | plane >> 2;
		at[1] = 0x80 | (plane & 3) << 4 | (at[2] >> 2 & 0xf);
		at[2] = 0x80 | (at[2] & 3) << 4 | (at[4] & 0xf);
		memmove(at + 3, at + 5, strlen((char *)at + 5) + 1);
	}
	return text;
}

static char *pool_text(const struct hotspot_layout *layout, struct memory *memory, uint64_t pool,
		       uint64_t index)
{
	return symbol_text(
		layout, memory,
		memory_word(memory, pool + layout->pool_bytes + index * sizeof(uint64_t)));
}

/* As Class.getName() gives it: with dots, and a slash before the address of a hidden class. */
static char *class_name(const struct hotspot_layout *layout, struct memory *memory, uint64_t pool)
{
	uint64_t holder = memory_word(memory, pool + layout->pool_holder);
	char *name = symbol_text(layout, memory, memory_word(memory, holder + layout->class_name));
	char *plus = strrchr(name, '+');

	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
	if (plus && strncmp(plus, "+0x", strlen("+0x")) == 0)
		*plus = '/';
	return name;
}

/* The table follows the bytecode. Returns "FILE:LINE", to be freed; or NULL. */
static char *source_line(const struct hotspot_layout *layout, struct memory *memory,
			 uint64_t constant, struct bytes header, uint32_t position)
{
	uint64_t pool = bytes_field(header, layout->const_pool, sizeof(uint64_t));
	bool is_wanted = !(position & KW_NO_POSITION);
	uint64_t source = is_wanted ? memory_u16(memory, pool + layout->pool_source) : 0;
	uint64_t start = layout->const_bytes +
			 bytes_field(header, layout->const_code_bytes, sizeof(uint16_t));
	uint64_t size =
		bytes_field(header, layout->const_words, sizeof(uint32_t)) * sizeof(uint64_t) -
		start;
	autofree char *table = NULL, *file = NULL;
	int64_t line;

	if (!source || !(bytes_field(header, layout->const_flags, 1) & HAS_LINES))
		return NULL;
	table = memory_copy(memory, constant + start, size, MAX_METHOD_BYTES);
	file = pool_text(layout, memory, pool, source);
	line = line_at(layout, bytes_of(table, memory->failed ? 0 : size), position);
	return line > 0 ? mem_format("%s:%" PRId64, file, line) : NULL;
}

struct source_frame hotspot_method_frame(const struct hotspot_layout *layout, struct memory *memory,
					 uint64_t method, uint32_t position)
{
	uint64_t constant = memory_word(memory, method + layout->method_const);
	autofree char *copy = memory_copy(memory, constant, layout->const_bytes, MAX_CONST_BYTES);
	struct bytes header = bytes_of(copy, memory->failed ? 0 : layout->const_bytes);
	uint64_t pool = bytes_field(header, layout->const_pool, sizeof(uint64_t));
	autofree char *holder = class_name(layout, memory, pool);
	autofree char *name = pool_text(layout, memory, pool,
					bytes_field(header, layout->const_name, sizeof(uint16_t)));

	return (struct source_frame){ mem_format("%s.%s", holder, name), mem_strdup(JAVA_OBJECT),
				      source_line(layout, memory, constant, header, position) };
}
