/*
 * Round markers tell the merge when it may hand out what it holds. A part without them would have
 * to be held whole, so it is read once beforehand, for the oldest time that follows each place.
 */
#pragma once

#include "read/perf/file.h"

/* Sets the milestones of the parts that need them, and what else that reading shows. */
struct error *perf_find_order(struct perf_file *file, struct trace_info *info);
