/* A cursor over bytes from a file. Every read passes through its one bounds check. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A read past the end, and every later read, gives 0 or NULL. Check `overrun` once at the end. */
struct bytes {
	const uint8_t *at;
	size_t left;
	bool overrun;
};

static inline struct bytes bytes_of(const void *start, size_t size)
{
	return (struct bytes){ start, size, false };
}

static inline const uint8_t *bytes_take(struct bytes *bytes, uint64_t size)
{
	const uint8_t *start = bytes->at;

	if (size > bytes->left || !start) {
		*bytes = (struct bytes){ .overrun = true };
		return NULL;
	}
	bytes->at += size;
	bytes->left -= size;
	return start;
}

/* Safe against overflow, for a count that comes from the file. */
static inline const uint8_t *bytes_take_array(struct bytes *bytes, uint64_t count, size_t size)
{
	return bytes_take(bytes, count > bytes->left ? UINT64_MAX : count * size);
}

static inline struct bytes bytes_part(struct bytes *bytes, uint64_t size)
{
	const uint8_t *start = bytes_take(bytes, size);

	return (struct bytes){ start, start ? size : 0, !start };
}

/* What is left after skipping some bytes. */
static inline struct bytes bytes_after(struct bytes bytes, uint64_t skipped)
{
	bytes_take(&bytes, skipped);
	return bytes;
}

static inline void bytes_copy(struct bytes *bytes, void *to, size_t size)
{
	const uint8_t *from = bytes_take(bytes, size);

	if (from)
		memcpy(to, from, size);
}

/* Reads a little-endian number of up to 8 bytes. */
static inline uint64_t bytes_uint(struct bytes *bytes, size_t size)
{
	uint64_t value = 0;

	bytes_copy(bytes, &value, size);
	return value;
}

/* The same at an offset, as in a struct. */
static inline uint64_t bytes_field(struct bytes bytes, uint64_t offset, size_t size)
{
	bytes_take(&bytes, offset);
	return bytes_uint(&bytes, size);
}

static inline uint64_t bytes_u64(struct bytes *bytes)
{
	return bytes_uint(bytes, sizeof(uint64_t));
}

static inline uint32_t bytes_u32(struct bytes *bytes)
{
	return bytes_uint(bytes, sizeof(uint32_t));
}

/* Reads a LEB128 number. */
static inline uint64_t bytes_leb(struct bytes *bytes, bool is_signed)
{
	uint64_t value = 0, byte;
	unsigned int shift = 0;

	do {
		byte = bytes_uint(bytes, 1);
		value |= shift < 64 ? (byte & 0x7f) << shift : 0;
		shift += shift < 64 ? 7 : 0;
	} while (byte & 0x80);
	return is_signed && shift < 64 && (byte & 0x40) ? value | UINT64_MAX << shift : value;
}

/* Reads a NUL-terminated string. Returns "" if the NUL is missing. */
static inline const char *bytes_text(struct bytes *bytes)
{
	size_t length = bytes->at ? strnlen((const char *)bytes->at, bytes->left) : 0;

	return (const char *)bytes_take(bytes, length + 1) ?: "";
}
