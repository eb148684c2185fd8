/* Buffered output that remembers its first failure. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct stream {
	struct buffer pending;
	int fd;
	bool outlives_reader; /* once nobody reads, the output is dropped without an error */
	int failure;	      /* an errno */
};

void stream_flush(struct stream *stream);

/* Call it between rows. */
static inline void stream_flush_if_full(struct stream *stream)
{
	if (stream->pending.size >= 64 * KIB)
		stream_flush(stream);
}

/* ERROR_CANCELLED if nobody reads any more. */
struct error *stream_error(const struct stream *stream);
void stream_deinit(struct stream *stream);
