/* Everything in a perf.data file but its samples: the header, the attributes, the features. */
#pragma once

#include "base/file.h"
#include "read/trace_info.h"
#include "read/tracepoint/formats.h"

#define PERF_ABSENT UINT32_MAX
#define PERF_MOST_ATTRIBUTES 16384
#define PERF_MOST_PARTS 8192

enum perf_feature {
	PERF_FEATURE_TRACING_DATA = 1,
	PERF_FEATURE_BUILD_IDS = 2,
	PERF_FEATURE_HOSTNAME = 3,
	PERF_FEATURE_RELEASE = 4,
	PERF_FEATURE_VERSION = 5,
	PERF_FEATURE_ARCH = 6,
	PERF_FEATURE_CPU_COUNT = 7,
	PERF_FEATURE_COMMAND_LINE = 11,
	PERF_FEATURE_EVENT_NAMES = 12,
	PERF_FEATURE_NUMA = 14,
	PERF_FEATURE_SAMPLE_TIMES = 21,
	PERF_FEATURE_DIRECTORY = 24,
	PERF_FEATURE_CLOCK_DATA = 29,
};

/* One recorded event, and where its samples keep each part, in bytes after the record's header. */
struct perf_attribute {
	uint32_t type;
	uint64_t config;
	uint64_t sample_type, read_format, branch_sample_type;
	uint64_t period;	   /* or the frequency */
	uint64_t user_registers;   /* a mask of those that its samples have */
	uint32_t user_stack_bytes; /* that each sample has room for */
	bool is_sampled;	   /* only some occurrences were recorded */
	bool has_every_sample;	   /* neither that, nor a mere counter */
	bool is_set_aside;	   /* its samples are listed and counted, but not analysed */
	bool has_id_trailer, has_switch_records, is_newest_first;
	bool has_frequency, omits_user_chain;
	uint8_t stack_kind;   /* see read/perf/stacks.h; EV_OTHER if it has none */
	bool tells_only_code; /* it is CODE_CHANGES_EVENT */

	uint32_t id_at, ip_at, tid_at, time_at, address_at, cpu_at, period_at;
	uint32_t fixed_bytes; /* up to the first part of varying size */
	/* The same for the trailer of other records, in bytes before the record's end. */
	uint32_t trailer_id_at, trailer_tid_at, trailer_time_at, trailer_cpu_at, trailer_bytes;

	const char *name;			/* NULL if the file does not say */
	const struct tracepoint_format *format; /* NULL unless its samples can be decoded */
};

/* Once this many samples of a part have been read, nothing older than horizon_ns follows. */
struct perf_milestone {
	uint64_t samples, horizon_ns;
};

struct installment;

/* A run of records. The directory form has one for each thread of the recorder. */
struct perf_part {
	char *path;
	uint64_t offset, end;
	bool is_unfinished;		       /* more was meant to follow `end` */
	VEC(struct perf_milestone) milestones; /* empty if round markers give the order */
	const struct installment *installment; /* in place of the file, or NULL */
};

struct perf_file {
	bool swap;
	bool is_pipe, is_directory, is_from_simpleperf;
	bool recorder_was_killed;
	bool has_event_for_code;
	VEC(struct perf_part) parts; /* the first holds the header */

	VEC(struct perf_attribute) attributes;
	struct map attributes_by_id;
	uint64_t lowest_id, highest_id;
	struct tracepoint_formats formats;

	bool follows_tasks, has_filter;
	bool uses_switch_records;		  /* in place of sched_switch */
	uint64_t first_sample_ns, last_sample_ns; /* 0 if the file does not say */
	uint64_t lost_in_other_parts;		  /* than the first */
};

/* `path` is the file with the header. */
struct error *perf_file_load(const char *path, struct perf_file *into, struct trace_info *info);
void perf_file_deinit(struct perf_file *perf);

/* `attribute` holds one perf_event_attr, of any age, and `ids` its 64-bit ids. */
struct error *perf_file_add_attribute(struct perf_file *perf, struct cursor attribute,
				      struct cursor ids);
void perf_file_name_attribute(struct perf_file *perf, size_t index, const char *name);
/* Features that say nothing of use are ignored. */
struct error *perf_file_add_feature(struct perf_file *perf, uint64_t feature, struct cursor body,
				    struct trace_info *info);
/* Reads the records before the first sample. In pipe form they are the whole header. */
struct error *perf_file_read_prologue(struct perf_file *perf, struct trace_info *info);
