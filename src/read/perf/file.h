/* Everything in a perf.data file but its records: the header, the attributes, the features. */
#pragma once

#include "base/file.h"
#include "read/tracepoint/formats.h"

#define PERF_ABSENT UINT32_MAX

/* One recorded event, and where its samples keep each part, in bytes after the record's header. */
struct perf_attribute {
	uint32_t type;
	uint64_t config;
	uint64_t sample_type, read_format;
	bool is_sampled; /* only some occurrences were recorded */
	bool has_id_trailer;

	uint32_t id_at, tid_at, time_at, cpu_at;
	uint32_t fixed_bytes; /* up to the first part of varying size */
	/* The same for the trailer of other records, in bytes before the record's end. */
	uint32_t trailer_id_at, trailer_time_at, trailer_cpu_at, trailer_bytes;
};

struct perf_file {
	char *path;
	bool swap;
	uint64_t data_offset, data_end;
	VEC(struct perf_attribute) attributes;
	struct map attributes_by_id;
	struct tracepoint_formats formats;
};

struct error *perf_file_load(const char *path, struct perf_file *into, struct trace_info *info);
void perf_file_deinit(struct perf_file *perf);

/* `attribute` holds one perf_event_attr, of any age, and `ids` its 64-bit ids. */
struct error *perf_file_add_attribute(struct perf_file *perf, struct cursor attribute,
				      struct cursor ids);
/* Features that say nothing of use are ignored. */
struct error *perf_file_add_feature(struct perf_file *perf, unsigned feature, struct cursor body,
				    struct trace_info *info);
