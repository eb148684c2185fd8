/*
 * Bounds-checked reading of bytes in memory. A read past the end gives zeros and marks the
 * cursor, so a parser reads a group of fields and then asks cursor_check() once.
 */
#pragma once

#include "base/error.h"

struct cursor {
	const uint8_t *at;
	size_t left_bytes;
	uint64_t file_offset; /* of `at`, for messages */
	bool swap;
	bool overrun;
};

struct cursor cursor_over(const void *bytes, size_t size_bytes, uint64_t file_offset, bool swap);

/* NULL if fewer bytes are left. */
const uint8_t *cursor_bytes(struct cursor *in, uint64_t size_bytes);
/* A cursor over the next bytes; empty and overrun if fewer are left. */
struct cursor cursor_take(struct cursor *in, uint64_t size_bytes);
uint8_t cursor_u8(struct cursor *in);
uint16_t cursor_u16(struct cursor *in);
uint32_t cursor_u32(struct cursor *in);
uint64_t cursor_u64(struct cursor *in);
/* A NUL-terminated string; "" if the NUL is missing. */
const char *cursor_text(struct cursor *in);

/* "byte N: <what> is cut short" if any read so far overran. */
struct error *cursor_check(const struct cursor *in, const char *what);
