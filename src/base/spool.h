/*
 * Append-only bytes that stay in memory up to a budget, and beyond it go to a temporary file that
 * has no name. A zeroed spool with a budget is empty. After an I/O error it reads as zeros, and
 * `error` says why.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct spool {
	size_t budget_bytes;
	struct buffer recent; /* follows what is in the file */
	uint64_t spilled_bytes;
	bool has_file;
	int fd;
	struct error *error;
};

void spool_deinit(struct spool *spool);

/* Returns the offset. */
uint64_t spool_add(struct spool *spool, const void *bytes, size_t size_bytes);
/* The range must lie within what one call added. */
void spool_read(struct spool *spool, uint64_t offset, void *into, size_t size_bytes);
