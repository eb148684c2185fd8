/*
 * A sliding view of a file for decoders that move forward through it. Unless it is to stay
 * open, the file is so only during a refill, and any number of windows works under the limit on
 * open files.
 */
#pragma once

#include "base/buffer.h"
#include "base/file.h"

struct window {
	const char *path; /* not owned */
	size_t usual_bytes;
	bool stays_open;	     /* its owner may set it */
	const struct buffer *memory; /* and this, which then stands for the file */
	struct file file;
	uint64_t offset;     /* in the file, of bytes.data */
	struct buffer bytes; /* followed by LOAD_SLACK_BYTES that may be read */
};

/* Keeps the memory of a window that was in use. */
void window_point_at(struct window *window, const char *path, size_t usual_bytes);
void window_deinit(struct window *window);

/* Moves the window to `offset` and reads at least size_bytes, unless the file ends first. */
struct error *window_refill(struct window *window, uint64_t offset, size_t size_bytes);

/* How many bytes from `offset` on are in view. */
static inline size_t window_available(const struct window *window, uint64_t offset)
{
	uint64_t skipped = offset - window->offset;

	return skipped < window->bytes.size ? window->bytes.size - (size_t)skipped : 0;
}

static inline const uint8_t *window_at(const struct window *window, uint64_t offset)
{
	return (const uint8_t *)window->bytes.data + (offset - window->offset);
}

/* Refills only if needed. Check window_available() afterwards: the file may end first. */
static inline struct error *window_need(struct window *window, uint64_t offset, size_t size_bytes)
{
	if (LIKELY(window_available(window, offset) >= size_bytes))
		return NULL;
	return window_refill(window, offset, size_bytes);
}

#define NOT_FOUND UINT64_MAX

/* Gives the offset of the first `needle` from `offset` on, or NOT_FOUND. */
struct error *find_in_file(const char *path, uint64_t offset, const char *needle, uint64_t *ret);
