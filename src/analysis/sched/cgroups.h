/* The tables of `kblame cgroups`, and what its two analyses share. */
#pragma once

#include "analysis/engine/analysis.h"
#include "model/sched/holds.h"

/* clang-format off */
#define LOST_COLUMN(name, heading) \
	(name, heading, UNIT_NS, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true)
#define LIMIT_COLUMN(name, heading) \
	(name, heading, UNIT_TEXT, RULE_SAME, LEVEL_WIDE, .may_be_absent = true)

ROW_TYPE(cgroup_row,
	(name, "NAME", UNIT_TEXT, RULE_SAME, LEVEL_TEXT, .names = NAMES_CGROUP),
	(cpu_ns, "CPU TIME", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true),
	(subtree_cpu_ns, "WITH THOSE BELOW", UNIT_NS, RULE_SUM, LEVEL_WIDE),
	(throttled_ns, "THROTTLED", UNIT_NS, RULE_SUM, LEVEL_TEXT),
	LOST_COLUMN(quota_wait_ns, "QUOTA WAIT"),
	(cpu_wait_ns, "CPU WAIT", UNIT_NS, RULE_SUM, LEVEL_TEXT),
	(disk_ns, "DISK", UNIT_NS, RULE_SUM, LEVEL_TEXT),
	LOST_COLUMN(io_throttled_ns, "I/O LIMIT"),
	LOST_COLUMN(memory_throttled_ns, "MEMORY.HIGH"),
	LOST_COLUMN(dirty_throttled_ns, "DIRTY"),
	LOST_COLUMN(real_time_throttled_ns, "RT LIMIT"),
	LOST_COLUMN(frozen_ns, "FROZEN"),
	LOST_COLUMN(reclaim_ns, "RECLAIM"),
	LOST_COLUMN(steal_ns, "STOLEN"),
	(lock_ns, "LOCKS", UNIT_NS, RULE_SUM, LEVEL_WIDE),
	(kernel_ns, "BLOCKED", UNIT_NS, RULE_SUM, LEVEL_TEXT),
	LOST_COLUMN(unknown_ns, "UNKNOWN"),
	(wanted_ns, NULL, UNIT_NS, RULE_SUM, LEVEL_HIDDEN),
	(cgroup, "CGROUP", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .names = NAMES_CGROUP),
	LIMIT_COLUMN(cpu_max, "CPU.MAX"),
	LIMIT_COLUMN(io_max, "IO.MAX IS"),
	LIMIT_COLUMN(memory_high, "MEMORY.HIGH IS"),
	LIMIT_COLUMN(memory_max, "MEMORY.MAX"));

ROW_TYPE(throttle_row, TASK_COLUMNS,
	(limit, "LIMIT", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, NAMED_BY(hold_kind_name, HOLD_KIND_COUNT)),
	(value, "VALUE", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .may_be_absent = true),
	(limit_cgroup, "SET ON", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .may_be_absent = true, .names = NAMES_CGROUP),
	(held_ns, "HELD BACK", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true));
/* clang-format on */

extern const struct topic cgroups_topic;
/* Not in the registry. It fills the table of cgroups also where all tasks' cgroups are unknown. */
extern const struct analysis any_cgroups_analysis;
extern const struct table_spec cgroups_table, throttles_table;

#define LEAST_NOTABLE_HOLD_NS (25 * NS_PER_MS)

/* What to change, to follow a finding. */
const char *hold_advice(enum hold_kind kind);

/* How long limits kept a row's tasks from a CPU, by a report's table of throttles if it has one. */
uint64_t throttles_from_cpu_ns(const struct report *report, const struct task_row *who);
