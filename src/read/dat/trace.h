/* Reads trace-cmd's trace.dat, versions 6 and 7. */
#pragma once

#include "read/reader.h"

bool dat_recognise(const uint8_t *head, size_t size_bytes);
struct error *dat_open(const char *path, struct trace_info *info, struct reader **into);
