/* An event that is enabled in two instances is recorded twice, and must count once. */
#pragma once

#include "read/dat/file.h"

/*
 * For each CPU and event type, keeps the instance that has most of them, and marks the type as
 * repeated in the others. It reads the CPUs that have more than one stream.
 */
struct error *dat_mark_repeated_events(struct dat_file *file, struct trace_info *info);
