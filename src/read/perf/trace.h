/* perf.data files. */
#pragma once

#include "read/reader.h"

bool perf_recognise(const uint8_t *head, size_t size_bytes);
struct error *perf_open(const char *path, struct trace_info *info, struct reader **ret);
