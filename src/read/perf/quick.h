/*
 * The hot loop of perf.data. It takes tracepoint samples that have no part of varying size before
 * their raw record, with its state in registers, and stops at anything else.
 */
#pragma once

#include "read/perf/state.h"

/* Like perf_decode_records(), for a file in the host's byte order. */
size_t perf_quick_decode(struct perf_decoder *decoder, const uint8_t *bytes, size_t size_bytes,
			 struct chunk *chunk);
