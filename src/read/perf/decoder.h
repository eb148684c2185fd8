/* Turns perf records into events, wherever their bytes came from. */
#pragma once

#include "read/perf/classes.h"
#include "read/perf/followed.h"

struct perf_cpu {
	uint64_t last_ns;
	uint64_t samples;
	uint32_t gaps_told;
	int32_t running_tid; /* by the switch records */
};

struct perf_decoder {
	const struct perf_file *file;
	const struct perf_classes *classes;
	struct map late_ids; /* attributes by the ids that simpleperf announces between samples */

	struct perf_cpu *cpus; /* up to NO_CPU */
	uint64_t newest_ns;
	uint64_t least_plausible_ns, plausible_span_ns;
	bool has_stated_times;
	uint64_t lost_in_gaps;

	/* Skipped bytes may have held events of any CPU, from its last one to its next. */
	uint32_t gaps;
	enum loss_cause gap_cause;

	uint32_t foreign_tids;
	bool in_pid_namespace; /* so its COMM and FORK records name other tasks than its events */
	struct followed_tasks followed;
	struct buffer values;
};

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
