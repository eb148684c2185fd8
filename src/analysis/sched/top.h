/* The tables of `kblame top`. */
#pragma once

#include "analysis/engine/analysis.h"

/* clang-format off */
#define TOP_LOSS(name, heading) \
	(name, heading, UNIT_NS, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true)
#define CULPRIT_COLUMNS(rule) \
	(cause, "CAUSE", UNIT_TEXT, rule, LEVEL_WIDE, NAMED_BY(cause_name, CAUSE_COUNT), \
	 .may_be_absent = true), \
	(detail, "DETAIL", UNIT_TEXT, rule, LEVEL_WIDE, .may_be_absent = true), \
	(culprit, "CULPRIT", UNIT_TEXT, rule, LEVEL_WIDE, .may_be_absent = true), \
	(culprit_pid, "ITS PID", UNIT_ID, RULE_SAME, LEVEL_WIDE, .may_be_absent = true, \
	 .is_of_one_run = true)

ROW_TYPE(top_row, TASK_COLUMNS,
	(cpu_ns, "CPU TIME", UNIT_NS, RULE_SUM, LEVEL_TEXT),
	(lost_ns, "LOST", UNIT_NS, RULE_SUM, LEVEL_TEXT),
	TOP_LOSS(cpu_wait_ns, "CPU WAIT"),
	TOP_LOSS(disk_ns, "DISK"),
	TOP_LOSS(throttled_ns, "THROTTLED"),
	TOP_LOSS(lock_ns, "LOCKS"),
	TOP_LOSS(kernel_ns, "BLOCKED"),
	TOP_LOSS(unknown_ns, "UNKNOWN"),
	TOP_LOSS(reclaim_ns, "RECLAIM"),
	TOP_LOSS(steal_ns, "STOLEN"),
	(wanted_ns, NULL, UNIT_NS, RULE_SUM, LEVEL_HIDDEN),
	CULPRIT_COLUMNS(RULE_SAME),
	(culprit_ns, "LOST TO IT", UNIT_NS, RULE_MAX, LEVEL_WIDE, .may_be_absent = true),
	(explanation, "CHIEF CULPRIT", UNIT_TEXT, RULE_SAME, LEVEL_TEXT, .may_be_absent = true,
	 .place = PLACE_LAST));

ROW_TYPE(top_culprit_row, TASK_COLUMNS,
	(ns, "LOST", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true),
	CULPRIT_COLUMNS(RULE_KEY),
	(first_ns, NULL, UNIT_TIMESTAMP, RULE_MIN, LEVEL_HIDDEN),
	(last_ns, NULL, UNIT_TIMESTAMP, RULE_MAX, LEVEL_HIDDEN),
	(explanation, "TO", UNIT_TEXT, RULE_SAME, LEVEL_TEXT, .place = PLACE_LAST));
/* clang-format on */

extern const struct table_spec top_table, top_culprits_table;
extern const struct topic top_topic;
