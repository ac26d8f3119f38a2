#include "symbols/image.h"

#include "symbols/shrink.h"
#include "util/mem.h"

#include <sys/mman.h>

/* Real programs have about 15. */
#define MAX_SEGMENTS 128

static void read_segments(struct image *image)
{
	GElf_Phdr segment;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(image->elf, i, &segment); i++) {
		if (segment.p_offset > image->file.left)
			continue;
		segment.p_filesz = MIN(segment.p_filesz, image->file.left - segment.p_offset);
		*array_push(image->segments, image->nr_segments) = segment;
	}
}

bool image_open(struct image *image, int fd)
{
	GElf_Ehdr header;
	struct stat info;
	void *start;

	*image = (struct image){ .elf = elf_file_begin(fd) };
	shrink_guard_begin();
	if (!gelf_getehdr(image->elf, &header) || gelf_getclass(image->elf) != ELFCLASS64 ||
	    fstat(fd, &info))
		return false;
	start = mmap(NULL, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (start == MAP_FAILED)
		return false;
	image->file = bytes_of(start, info.st_size);
	image->entry = header.e_entry;
	image->arm64 = header.e_machine == EM_AARCH64;
	read_segments(image);
	return true;
}

bool image_close(struct image *image)
{
	if (image->file.at)
		munmap((void *)image->file.at, image->file.left);
	elf_end(image->elf);
	free(image->segments);
	return !shrink_guard_end();
}

const GElf_Phdr *image_segment(const struct image *image, uint32_t type)
{
	array_for_each(segment, image->segments, image->nr_segments) {
		if (segment->p_type == type)
			return segment;
	}
	return NULL;
}

static const GElf_Phdr *segment_at(const struct image *image, uint64_t address)
{
	array_for_each(segment, image->segments, image->nr_segments) {
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return segment;
	}
	return NULL;
}

uint64_t image_offset(const struct image *image, uint64_t address)
{
	const GElf_Phdr *segment = segment_at(image, address);

	return segment ? address - segment->p_vaddr + segment->p_offset : UINT64_MAX;
}

uint64_t image_address(const struct image *image, uint64_t offset)
{
	array_for_each(segment, image->segments, image->nr_segments) {
		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
			return offset - segment->p_offset + segment->p_vaddr;
	}
	return UINT64_MAX;
}

struct bytes image_at(const struct image *image, uint64_t address)
{
	const GElf_Phdr *segment = segment_at(image, address);
	uint64_t skipped = segment ? address - segment->p_vaddr : 0;

	return segment ? image_part(image, segment->p_offset + skipped, segment->p_filesz - skipped)
		       : bytes_of(NULL, 0);
}

struct bytes image_part(const struct image *image, uint64_t offset, uint64_t size)
{
	struct bytes rest = bytes_after(image->file, offset);

	return bytes_part(&rest, size);
}
