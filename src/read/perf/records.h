/* The producer that walks one part of a perf.data file. */
#pragma once

#include "read/perf/decoder.h"

struct producer *perf_records_new(const struct perf_classes *classes, const struct perf_part *part);
const struct perf_decoder *perf_records_decoder(const struct producer *producer);
