/*
 * Reads the text that ftrace, trace-cmd report, perf script, atrace and systrace print.
 *
 * Text declares little, so opening reads the header (header.h) and surveys the first events. A pass
 * has one producer (decoder.h), which cuts each line into the columns that all events share
 * (columns.h) and the event's own fields (classes.h).
 */
#pragma once

#include "read/reader.h"

bool text_trace_recognise(const uint8_t *head, size_t size_bytes);
struct error *text_trace_open(const char *path, struct trace_info *info, struct reader **into);
