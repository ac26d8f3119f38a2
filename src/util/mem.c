#include "util/mem.h"

#include <malloc.h>
#include <stdio.h>

void *mem_check(void *pointer)
{
	if (!pointer) {
		fputs("kwork: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return pointer;
}

void *mem_alloc(size_t count, size_t size)
{
	return mem_check(calloc(MAX(count, 1), size));
}

char *mem_strdup(const char *text)
{
	return mem_check(strdup(text));
}

char *mem_vformat(const char *format, va_list args)
{
	char *text;

	return mem_check(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *mem_format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = mem_vformat(format, args);
	va_end(args);
	return text;
}

void *mem_dup(const void *bytes, size_t size)
{
	return size ? memcpy(mem_check(malloc(size)), bytes, size) : mem_alloc(1, 1);
}

/* If it were inlined, _FORTIFY_SOURCE=3 would hold callers to the size that was asked for. */
__attribute__((noinline)) void *mem_grow(void *array, size_t count, size_t size)
{
	if ((count + 1) * size <= malloc_usable_size(array))
		return array;
	return mem_check(reallocarray(array, MAX(2 * count, 4), size));
}

void *mem_shrink(void *array, size_t count, size_t size)
{
	return mem_check(reallocarray(array, MAX(count, 1), size));
}

void mem_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count)
		qsort(array, count, size, compare);
}

void mem_free_at(void *variable)
{
	free(*(void **)variable);
}
