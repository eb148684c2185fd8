/* The compressed blocks of trace.dat 7: a packed size, a plain size, and the packed bytes. */
#pragma once

#include "base/buffer.h"

#define DAT_BLOCK_HEADER_BYTES 8
#define DAT_MOST_EXPANSION 1024

enum dat_compression {
	DAT_PLAIN,
	DAT_ZLIB,
	DAT_ZSTD,
};

/* Whether a block of these sizes is within the limits on size and expansion. */
bool dat_sizes_are_plausible(uint32_t packed_bytes, uint32_t plain_bytes);

/* Whether these four bytes can start packed data. */
bool dat_starts_packed_data(enum dat_compression compression, const uint8_t *bytes);

/* Replaces the content of `into`, and leaves LOAD_SLACK_BYTES after it. False if damaged. */
bool dat_unpack(enum dat_compression compression, const void *packed, uint32_t packed_bytes,
		uint32_t plain_bytes, struct buffer *into);
