/* A 64-bit ELF file that is mapped into memory, and read by the addresses that its code uses. */
#pragma once

#include "symbols/elf_file.h"
#include "util/bytes.h"

struct image {
	struct bytes file;
	Elf *elf;
	uint64_t entry;
	bool arm64;
	GElf_Phdr *segments; /* of all types, cut to the file's size */
	size_t nr_segments;
};

/* Returns false for any other file; close even so. A thread may have only one image open. */
bool image_open(struct image *image, int fd);

/* Returns false if the file was truncated meanwhile, so that some reads gave zeros. */
bool image_close(struct image *image);

/* The first segment of a type, or NULL. */
const GElf_Phdr *image_segment(const struct image *image, uint32_t type);

/* Each returns UINT64_MAX for a place that is not loaded. */
uint64_t image_offset(const struct image *image, uint64_t address);
uint64_t image_address(const struct image *image, uint64_t offset);

/* The bytes from an address to the end of its segment; or none. */
struct bytes image_at(const struct image *image, uint64_t address);

/* Part of the file; or no bytes, if it is not all there. */
struct bytes image_part(const struct image *image, uint64_t offset, uint64_t size);
