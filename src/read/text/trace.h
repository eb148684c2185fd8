/* Reads the text that ftrace, trace-cmd report, perf script, atrace and systrace print. */
#pragma once

#include "read/reader.h"

bool text_trace_recognise(const uint8_t *head, size_t size_bytes);
struct error *text_trace_open(const char *path, struct trace_info *info, struct reader **into);
