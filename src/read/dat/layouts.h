/* The two layouts of trace.dat. Both start at `offset`, after the preamble. */
#pragma once

#include "read/dat/file.h"

/* One part after another, in a fixed order. */
struct error *dat_load_version_6(struct dat_file *file, uint64_t offset, struct trace_info *info);
/* Sections, found through a chain of option lists. */
struct error *dat_load_version_7(struct dat_file *file, uint64_t offset, struct trace_info *info);

/*
 * Version 7 lists where each CPU's data lies at the very end of the file. Without that list, this
 * finds the top instance's streams in the data that starts at `offset`.
 */
struct error *dat_recover_streams(struct dat_file *file, uint64_t offset, struct trace_info *info);
