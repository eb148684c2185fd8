/*
 * CTF 1.8 and CTF 2, as LTTng and `perf data convert` write them.
 *
 * The metadata is parsed into types (metadata.h) and compiled into a layout (layout.h), once. Each
 * pass compiles plans that load only the fields it wants (program.h), and has one producer for each
 * stream (stream.h). The reader owns the layouts; a pass's producers share its plans.
 */
#pragma once

#include "read/reader.h"

/* Merges one or more directories, each with a file named "metadata". */
struct error *ctf_open(const text_list *directories, struct trace_info *info, struct reader **into);
