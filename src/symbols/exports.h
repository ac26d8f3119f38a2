/* Looks up the dynamic symbols of a file, through its GNU hash table. It reads only a few pages. */
#pragma once

#include "symbols/image.h"

/* Both members are 0 if the file does not define the symbol. */
struct export
{
	uint64_t address;
	uint64_t size;
};

struct export export_find(const struct image *image, const char *name);
