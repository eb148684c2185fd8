/* The producer that walks the data section of a perf.data file. */
#pragma once

#include "read/perf/file.h"
#include "read/reader.h"

struct producer *perf_records_new(const struct perf_file *file, const struct trace_info *info,
				  const struct read_request *request);
