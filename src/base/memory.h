/*
 * Heap allocation that does not return on failure. Containers grow on the hot path, where no
 * caller could do better than stop, so the program decides once what stopping means.
 */
#pragma once

#include <stdlib.h>

#include "base/macros.h"

/* The handler must not return. Without one, running out of memory aborts. */
void memory_set_exhausted_handler(void (*handler)(void));
__attribute__((noreturn)) void memory_exhausted(void);

/* Puts the start of the heap on huge pages. Page faults are much of a short run. */
void memory_use_huge_heap(void);
/* For a run without end: large blocks are mapped, as the holes that they leave make a heap grow. */
void memory_use_lean_heap(void);

/* Zeroed. */
void *memory_new(size_t count, size_t size_bytes) __attribute__((returns_nonnull));
void *memory_resize(void *old, size_t count, size_t size_bytes) __attribute__((returns_nonnull));
char *memory_copy_text(const char *text) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* Zeroed, and backed by huge pages where the system allows: for tables probed at random. */
void *memory_map(size_t size_bytes) __attribute__((returns_nonnull));
/* Grows an array from memory_map(), or NULL. A large one moves without being copied. */
void *memory_remap(void *old, size_t old_count, size_t count, size_t item_bytes);
void memory_unmap(void *memory, size_t size_bytes);

#define NEW(type) ((type *)memory_new(1, sizeof(type)))

static inline void freep(void *pointer_variable)
{
	free(*(void **)pointer_variable);
}
