/* The performance counters that perf knows by the same name on every machine. */
#pragma once

#include "read/perf/file.h"

/* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
#define PERF_READS_LOSSES (1 << 4)

struct perf_counter {
	const char *name;	/* perf's, and LTTng's after "perf:cpu:" */
	const char *trace_name; /* in coverage.coverage.counter_names */
	uint32_t type;
	uint64_t config;
};

/* Ends with a NULL name. */
extern const struct perf_counter perf_counters[];

/* NULL if there is none. */
const struct perf_counter *perf_counter_by_name(const char *name);
const struct perf_counter *perf_counter_by_config(uint32_t type, uint64_t config);

/* Whether each of its samples is a switch that holds the values of the counters in its group. */
bool perf_attribute_reads_counters(const struct perf_attribute *attribute);
/* Fills info->coverage.counter_names. The attributes have their formats. */
void perf_counters_describe(const struct perf_file *file, struct coverage *coverage);
/* `in` starts at the sample's values. Those that it lacks are 0. */
void perf_counters_load(const struct perf_attribute *attribute, struct cursor in, size_t count,
			uint64_t *ret_values);
