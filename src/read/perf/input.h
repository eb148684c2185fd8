/* The records of one part of a perf.data file, in file order, with compressed ones unpacked. */
#pragma once

#include <linux/perf_event.h>

#include "base/bytes.h"
#include "read/container/file_window.h"
#include "read/perf/file.h"

#define PERF_RECORD_HEADER_BYTES 8

/* The recorders' own record types; the kernel's are in linux/perf_event.h. */
enum perf_user_record {
	PERF_USER_ATTRIBUTE = 64,
	PERF_USER_TRACING_DATA = 66,
	PERF_USER_FINISHED_ROUND = 68,
	PERF_USER_AUXTRACE = 71,
	PERF_USER_THREAD_MAP = 73,
	PERF_USER_EVENT_UPDATE = 78,
	PERF_USER_FEATURE = 80,
	PERF_USER_COMPRESSED = 81,
	PERF_USER_COMPRESSED2 = 83,

	SIMPLEPERF_FIRST = 32768,
	SIMPLEPERF_KALLSYMS = 32769,
	SIMPLEPERF_SPLIT = 32772,
	SIMPLEPERF_SPLIT_END = 32773,
	SIMPLEPERF_EVENT_IDS = 32774,
	SIMPLEPERF_TRACING_DATA = 32777,
};

enum perf_input_state {
	PERF_INPUT_RECORD,
	PERF_INPUT_END,
	PERF_INPUT_CUT,
	PERF_INPUT_DAMAGED,
};

struct perf_input {
	const struct perf_file *file;
	const struct perf_part *part;
	struct window window;
	uint64_t offset; /* in the file, of the next record that is not from `plain` */

	struct ZSTD_DCtx_s *zstd;
	struct buffer packed, plain;
	size_t packed_used, plain_used;
	bool may_unpack_more;
	uint64_t unpacked_bytes;

	/* Set by perf_input_peek(). */
	enum perf_input_state state;
	bool is_unpacked;
	struct cursor view; /* a whole record, and perhaps more; LOAD_SLACK_BYTES follow */
	uint32_t type;
	uint64_t record_bytes; /* with any payload that trails it, which need not be in view */
};

void perf_input_init(struct perf_input *input, const struct perf_file *file,
		     const struct perf_part *part);
void perf_input_deinit(struct perf_input *input);

struct error *perf_input_peek(struct perf_input *input);
/* Brings the trailing payload into view too, and gives what follows the record's header. */
struct error *perf_input_body(struct perf_input *input, struct cursor *ret);
void perf_input_advance(struct perf_input *input, uint64_t size_bytes);
/* Goes to the next place that looks like a run of records, or to the end if there can be none. */
struct error *perf_input_skip_damage(struct perf_input *input);

/* Types that nobody has defined yet pass, if they lie near those that exist. */
static inline bool perf_header_is_plausible(uint32_t type, size_t size_bytes)
{
	if (size_bytes < PERF_RECORD_HEADER_BYTES)
		return false;
	return type < PERF_USER_ATTRIBUTE ? type && size_bytes % 4 == 0 : type < 128;
}
