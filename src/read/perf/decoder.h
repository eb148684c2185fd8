/* Turns perf records into events, wherever their bytes came from. */
#pragma once

#include "read/perf/state.h"

void perf_decoder_init(struct perf_decoder *decoder, const struct perf_classes *classes,
		       const struct perf_part *part);
void perf_decoder_deinit(struct perf_decoder *decoder);

/* Adds a loss record if bytes have been skipped since the CPU's last event. */
void perf_decoder_tell_gap(struct perf_decoder *decoder, uint32_t cpu, uint64_t end_ns,
			   struct chunk *chunk);

/* Whether perf_decode_records() stops at every record of this type. */
bool perf_decoder_leaves(uint32_t type);

/*
 * Decodes whole records until the chunk is full, the bytes run out, or it meets a record that is
 * damaged or that it leaves to the caller. Returns the number of bytes used. LOAD_SLACK_BYTES
 * after them must be readable.
 */
size_t perf_decode_records(struct perf_decoder *decoder, const uint8_t *bytes, size_t size_bytes,
			   struct chunk *chunk);
