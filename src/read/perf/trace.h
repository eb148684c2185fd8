/* perf.data, from perf or from Android's simpleperf: as a file, a saved pipe or a directory. */
#pragma once

#include "read/reader.h"

bool perf_recognise(const uint8_t *head, size_t size_bytes);
/* Of the directory form, `path` is the file named "data". */
struct error *perf_open(const char *path, struct trace_info *info, struct reader **into);
