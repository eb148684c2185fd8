/*
 * Copying what another core is to read. Ordinary stores must first take each line away from that
 * core's cache, which halves the speed of both where they share no cache.
 */
#pragma once

#include <string.h>

#include "base/macros.h"

#define CACHE_LINE_BYTES 64

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Both are aligned to a cache line. */
static inline void copy_past_cache(void *into, const void *from, size_t lines)
{
#ifdef __SSE2__
	const size_t per_line = CACHE_LINE_BYTES / sizeof(__m128i);

	for (size_t at = 0; at < lines * per_line; at += per_line) {
#pragma GCC unroll 4
		for (size_t i = 0; i < per_line; i++)
			_mm_stream_si128((__m128i *)into + at + i,
					 _mm_load_si128((const __m128i *)from + at + i));
	}
	_mm_sfence();
#else
	memcpy(into, from, lines * CACHE_LINE_BYTES);
#endif
}
