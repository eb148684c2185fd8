/*
 * Reads trace-cmd's trace.dat, versions 6 and 7.
 *
 * Opening reads all but the events (file.h). Each pass has one producer for each CPU of each
 * instance (stream.h), whose ring-buffer pages (pages.h) are in time order already.
 */
#pragma once

#include "read/reader.h"

bool dat_recognise(const uint8_t *head, size_t size_bytes);
struct error *dat_open(const char *path, struct trace_info *info, struct reader **into);
