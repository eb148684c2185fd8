#pragma once

#include "analysis/engine/analysis.h"

extern const struct topic cpu_topic;

/* clang-format off */
ROW_TYPE(cpu_thread_row, TASK_COLUMNS,
	(cpu_ns, "CPU TIME", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true,
	 .is_lower_bound = true),
	(window_ns, NULL, UNIT_NS, RULE_MAX, LEVEL_HIDDEN, .is_run_length = true),
	(cpu_share, "%CPU", UNIT_RATIO, RULE_QUOTIENT, LEVEL_TEXT, COLUMN(cpu_ns),
	 COLUMN(window_ns)),
	(switches, "SWITCHES", UNIT_COUNT, RULE_SUM, LEVEL_TEXT),
	(involuntary_switches, "PREEMPTED", UNIT_COUNT, RULE_SUM, LEVEL_WIDE),
	(migrations, "MIGRATIONS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT),
	(priorities, "PRIO", UNIT_TEXT, RULE_SET, LEVEL_TEXT));

#define CPU_USAGE_COLUMNS \
	(busy_ns, "BUSY", UNIT_NS, RULE_SUM, LEVEL_TEXT, .is_lower_bound = true), \
	(idle_ns, "IDLE", UNIT_NS, RULE_SUM, LEVEL_TEXT, .is_lower_bound = true), \
	(unknown_ns, "UNKNOWN", UNIT_NS, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true), \
	(offline_ns, "OFF LINE", UNIT_NS, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true), \
	(known_ns, NULL, UNIT_NS, RULE_SUM, LEVEL_HIDDEN), \
	(busy_share, "%BUSY", UNIT_RATIO, RULE_QUOTIENT, LEVEL_TEXT, COLUMN(busy_ns), \
	 COLUMN(known_ns), .has_bar = true), \
	(switches, "SWITCHES", UNIT_COUNT, RULE_SUM, LEVEL_TEXT)

ROW_TYPE(cpu_row,
	CPU_COLUMN(LEVEL_TEXT),
	CPU_USAGE_COLUMNS);

ROW_TYPE(cpu_totals_row,
	(cpus, "CPUS", UNIT_COUNT, RULE_MAX, LEVEL_TEXT),
	CPU_USAGE_COLUMNS,
	(base, NULL, UNIT_TEXT, RULE_SAME, LEVEL_HIDDEN));
/* clang-format on */

extern const struct table_spec cpu_threads_table, cpus_table, cpu_totals_table;

/* clang-format off */
ROW_TYPE(cpu_priority_row, TASK_COLUMNS,
	(prio, "PRIO", UNIT_ID, RULE_KEY, LEVEL_TEXT),
	(times, "TIMES", UNIT_COUNT, RULE_SUM, LEVEL_TEXT));
/* clang-format on */

extern const struct table_spec cpu_priorities_table;
