#pragma once

#include "analysis/boot/landmarks.h"
#include "base/table.h"

extern const struct table_spec boot_totals_table, boot_processes_table, boot_commands_table,
	boot_cpu_waits_table, boot_io_table, boot_disks_table, boot_initcalls_table,
	boot_marks_table;

/* Fills a new table of one of those specs. */
void boot_fill_table(struct table *table, const struct timeline *timeline,
		     const struct landmarks *landmarks);
