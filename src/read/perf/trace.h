/*
 * perf.data, from perf or from Android's simpleperf: as a file, a saved pipe or a directory.
 *
 * Opening reads all but the samples (file.h). Each pass binds the recorded events to the vocabulary
 * (classes.h), and has one producer for each data file (records.h). CPUs are interleaved there and
 * only roughly in order, so the horizon follows perf's rounds, or else a survey (order.h).
 */
#pragma once

#include "read/reader.h"

bool perf_recognise(const uint8_t *head, size_t size_bytes);
/* Of the directory form, `path` is the file named "data". */
struct error *perf_open(const char *path, struct trace_info *info, struct reader **into);
