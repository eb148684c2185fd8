/*
 * Streams of a session that is still running, or was copied while it ran, end at different times:
 * each CPU's newest events are still in its buffer. Nothing marks this but the last packets.
 */
#pragma once

#include "read/ctf/stream.h"

/* Sets ends_early, and warns. */
struct error *ctf_find_early_endings(struct ctf_stream_files *streams, size_t count,
				     warning_list *warnings);

/* The end that the last packet declares. Leaves *ret_ns alone if that cannot be told. */
struct error *ctf_find_file_end(const struct ctf_file *file, uint64_t *ret_ns);
