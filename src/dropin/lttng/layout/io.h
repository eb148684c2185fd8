/* What the two halves of the I/O family share. */
#pragma once

#include "dropin/lttng/layout/family.h"

extern const struct lami_class io_processes_class, io_files_class, io_block_class, io_sectors_class,
	io_requests_class, io_service_class, io_interfaces_class;

void io_usage_plan(struct plan *plan);
void io_usage_report(struct lttng_output *output, struct report *report);

/* "unknown" for "[fd 3]", and a path from an unknown directory as it was given. */
const char *io_file_name(const char *path);
/* "(8,0)" for "8:0" */
struct word io_disk_word(const char *device);
