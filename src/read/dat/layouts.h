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

/* Replaces the content of `into` with up to size_bytes of the file, and gives a cursor over it. */
struct error *dat_read_part(const struct dat_file *file, uint64_t offset, uint64_t size_bytes,
			    struct buffer *into, struct cursor *ret);
struct error *dat_add_instance(struct dat_file *file, const char *name, uint32_t page_bytes);
