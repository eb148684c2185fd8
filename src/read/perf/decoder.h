/* Turns perf records into events, wherever their bytes came from. */
#pragma once

#include "read/perf/file.h"
#include "read/tracepoint/decoder.h"

#define PERF_RECORD_HEADER_BYTES 8

/* perf's own record types; the kernel's are in linux/perf_event.h. */
enum perf_user_record {
	PERF_USER_TRACING_DATA = 66,
	PERF_USER_FINISHED_ROUND = 68,
	PERF_USER_AUXTRACE = 71,
	PERF_USER_COMPRESSED = 81,
	PERF_USER_FINISHED_INIT = 82,
	PERF_USER_COMPRESSED2 = 83,
};

struct perf_class {
	struct perf_attribute attribute;
	const struct tracepoint_decoder *tracepoint; /* NULL for other samples */
	const struct binding *binding;
	bool keeps_stack;
};

struct perf_cpu {
	uint64_t last_ns;
	bool has_given_event;
};

struct perf_decoder {
	const struct perf_file *file;
	struct arena arena;
	struct perf_class *classes; /* one for each attribute */

	/* Ids are usually a dense range. */
	uint64_t first_id;
	VEC(const struct perf_class *) class_by_id;

	struct perf_cpu *cpus; /* up to NO_CPU */
	uint64_t newest_ns, newest_at_last_round_ns;
	uint64_t lost_in_gaps;
	uint32_t foreign_tids;
	bool in_pid_namespace; /* so its COMM and FORK records name other tasks than its events */
	struct buffer values;
};

void perf_decoder_init(struct perf_decoder *decoder, const struct perf_file *file,
		       const struct trace_info *info, const struct read_request *request);
void perf_decoder_deinit(struct perf_decoder *decoder);

/*
 * Decodes whole records until the chunk is full, the bytes run out, or it meets a record that the
 * caller has to deal with: a damaged one, or one that is compressed or has bytes trailing it.
 * Returns the number of bytes used. LOAD_SLACK_BYTES after them must be readable.
 */
size_t perf_decode_records(struct perf_decoder *decoder, const uint8_t *bytes, size_t size_bytes,
			   struct chunk *chunk);
