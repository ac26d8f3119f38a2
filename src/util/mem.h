/* Allocation that exits when memory runs out, and small helpers for arrays. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* The macros of sys/param.h evaluate an argument twice, which is wrong for a clock reading. */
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

/* Defines a function for qsort() that orders structs by one member, the lowest first. */
#define DEFINE_ORDER(name, type, member)                                                           \
	static int name(const void *left, const void *right)                                       \
	{                                                                                          \
		return COMPARE(((const type *)left)->member, ((const type *)right)->member);       \
	}

/* Allocates a struct, with these initializers. */
#define mem_new(type, ...) ((type *)mem_dup(&(type){ __VA_ARGS__ }, sizeof(type)))

/* Frees a variable when it goes out of scope. */
#define autofree __attribute__((cleanup(mem_free_at)))

/* Grows the array if it is full, and returns a pointer to a new, uninitialized last element. */
#define array_push(array, count)                                                                   \
	((array) = mem_grow(array, count, sizeof(__typeof__(*(array)))), &(array)[(count)++])

/* The same, for a new element at index `at`. */
#define array_insert(array, count, at)                                                             \
	((void)array_push(array, count),                                                           \
	 memmove((array) + (at) + 1, (array) + (at),                                               \
		 ((count)-1 - (at)) * sizeof(__typeof__(*(array)))),                               \
	 &(array)[at])

/* Points `each` at every element in turn. The body must not grow the array. */
#define array_for_each(each, array, count)                                                         \
	for (__typeof__(*(array)) *(each) = (array); (each) < (array) + (count); (each)++)

/* The same for an array of pointers, where `each` is the element itself. */
#define pointers_for_each(each, array, count)                                                      \
	for (__typeof__(**(array)) *const *each##_at = (array), *(each);                           \
	     each##_at < (array) + (count) && ((each) = *each##_at, true); each##_at++)

/* Returns its argument, or exits if that is NULL. */
__attribute__((returns_nonnull)) void *mem_check(void *pointer);

/* Like calloc(). */
__attribute__((returns_nonnull)) void *mem_alloc(size_t count, size_t size);
__attribute__((returns_nonnull)) char *mem_strdup(const char *text);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *mem_format(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *mem_vformat(const char *format,
									 va_list args);
__attribute__((returns_nonnull)) void *mem_dup(const void *bytes, size_t size);

/* Makes room for more than `count` elements. The allocator knows the array's capacity. */
__attribute__((returns_nonnull)) void *mem_grow(void *array, size_t count, size_t size);
__attribute__((returns_nonnull)) void *mem_shrink(void *array, size_t count, size_t size);

/* qsort(), also for an array that is still NULL. */
void mem_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *));
void mem_free_at(void *variable);
