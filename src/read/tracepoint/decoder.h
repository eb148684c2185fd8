/* Decodes the binary records of one tracepoint, as perf samples and ring buffers hold them. */
#pragma once

#include "base/bytes.h"
#include "read/binding.h"
#include "read/tracepoint/formats.h"

struct tracepoint_load {
	struct integer_load integer;
	uint16_t target;
	bool wide;
};

struct tracepoint_decoder {
	uint32_t least_bytes; /* a shorter record is damaged */
	uint32_t load_count, copy_count;
	struct integer_load common_pid, common_flags;
	struct tracepoint_load loads[MOST_SLOTS];
	struct slot copies[MOST_SLOTS]; /* texts and arrays */
	struct binding binding;

	bool big_endian;
	const struct tracepoint_field *fields;
	size_t field_count;
};

/* It lives in the arena, and borrows the formats and `info`. */
struct tracepoint_decoder *tracepoint_decoder_new(const struct tracepoint_formats *formats,
						  const struct tracepoint_format *format,
						  const struct trace_info *info,
						  const struct read_request *request,
						  struct arena *arena);

/* The bit of the kind that this format binds to. */
event_mask tracepoint_kind_bit(const struct tracepoint_formats *formats,
			       const struct tracepoint_format *format);

void tracepoint_copy_parts(const struct tracepoint_decoder *decoder, const uint8_t *record,
			   size_t size_bytes, struct draft *draft, struct chunk *chunk);
void tracepoint_list_fields(const struct tracepoint_decoder *decoder, const uint8_t *record,
			    size_t size_bytes, struct buffer *into);

/*
 * Fills a draft, with its tid and interrupt flags; the caller adds the time and the CPU, and
 * commits it with `values`. The record has at least least_bytes, then LOAD_SLACK_BYTES to spare.
 */
ALWAYS_INLINE struct draft *tracepoint_decode(const struct tracepoint_decoder *decoder,
					      const uint8_t *record, size_t size_bytes,
					      struct chunk *chunk, struct buffer *values)
{
	struct draft *draft = binding_begin(&decoder->binding, chunk);
	const struct tracepoint_load *load = decoder->loads;

	draft->event.tid = (int32_t)integer_load(&decoder->common_pid, record);
	draft->event.flags |=
		event_flags_from_kernel((uint32_t)integer_load(&decoder->common_flags, record));
	for (uint32_t left = decoder->load_count; left; left--, load++)
		draft_store(draft, load->target, load->wide, integer_load(&load->integer, record));
	if (decoder->copy_count)
		tracepoint_copy_parts(decoder, record, size_bytes, draft, chunk);
	if (UNLIKELY(decoder->binding.wants_fields))
		tracepoint_list_fields(decoder, record, size_bytes, values);
	return draft;
}
