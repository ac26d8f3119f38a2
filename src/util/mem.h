/* Allocation that ends the program when memory runs out, and small helpers for arrays. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Those of sys/param.h evaluate an argument twice, and a clock can move on in between. */
#undef MIN
#undef MAX
#define MIN(a, b) PICK(a, <, b, __COUNTER__)
#define MAX(a, b) PICK(a, >, b, __COUNTER__)
#define PICK(a, op, b, id) PICK_AS(a, op, b, id)
#define PICK_AS(a, op, b, id)                                                                      \
	({                                                                                         \
		__typeof__(1 ? (a) : (b)) a_##id = (a), b_##id = (b);                              \
		a_##id op b_##id ? a_##id : b_##id;                                                \
	})

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Frees a variable when it goes out of scope. */
#define autofree __attribute__((cleanup(mem_free_at)))

/* Adds an element that is not initialised to an array with a count and a capacity. */
#define array_push(array, count, capacity)                                                         \
	((array) = mem_grow(array, count, &(capacity), sizeof(__typeof__(*(array)))),              \
	 &(array)[(count)++])

/* Returns its argument, unless that is NULL. */
__attribute__((returns_nonnull)) void *mem_check(void *pointer);

/* Zeroed. */
__attribute__((returns_nonnull)) void *mem_alloc(size_t count, size_t size);
__attribute__((returns_nonnull)) char *mem_strdup(const char *text);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *mem_format(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *mem_vformat(const char *format,
									 va_list args);
__attribute__((returns_nonnull)) void *mem_grow(void *array, size_t count, size_t *capacity,
						size_t size);

/* qsort(), also for an array that is still NULL. */
void mem_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *));
void mem_free_at(void *variable);
