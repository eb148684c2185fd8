/* Many small allocations that never move and are freed together. A zeroed arena is empty. */
#pragma once

#include "base/macros.h"

struct arena {
	struct arena_block *newest;
	size_t used_bytes; /* of the newest block */
};

void arena_deinit(struct arena *arena);
/* Zeroed and aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size_bytes) __attribute__((returns_nonnull));
/* A copy with a NUL after it, so it serves for text too. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size_bytes);
char *arena_copy_text(struct arena *arena, const char *text);

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define ARENA_COPY_VEC(arena, vec) \
	arena_copy(arena, (vec)->items, (vec)->count * sizeof(*(vec)->items))
