/* The pieces that perf.data is made of, in this machine's byte order. */
#pragma once

#include "base/buffer.h"

static inline void encode_u32(struct buffer *into, uint32_t value)
{
	buffer_add(into, &value, sizeof(value));
}

static inline void encode_u64(struct buffer *into, uint64_t value)
{
	buffer_add(into, &value, sizeof(value));
}

/* With one to eight NULs, to a multiple of eight bytes. */
static inline void encode_padded_text(struct buffer *into, const char *text)
{
	buffer_add_text(into, text);
	buffer_add(into, &(uint64_t){ 0 }, 8 - strlen(text) % 8);
}

static inline void encode_string(struct buffer *into, const char *text)
{
	encode_u32(into, (uint32_t)align_up(strlen(text) + 1, 8));
	encode_padded_text(into, text);
}
