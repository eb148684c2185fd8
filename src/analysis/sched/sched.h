#pragma once

#include "analysis/engine/latency.h"

extern const struct topic sched_topic;

/* clang-format off */
#define SCHED_WAIT_COLUMNS \
	HISTOGRAM_COLUMN(wakeup_waits), \
	HISTOGRAM_COLUMN(preempted_waits), \
	(wakeups, "WAKEUPS", UNIT_COUNT, RULE_COUNT_OF, LEVEL_TEXT, COLUMN(wakeup_waits)), \
	(wakeup_wait_ns, "WAITED", UNIT_NS, RULE_SUM_OF, LEVEL_TEXT, COLUMN(wakeup_waits)), \
	LATENCY_COLUMNS(wakeup_wait_, wakeup_waits, LEVEL_WIDE), \
	(preemptions, "PREEMPTIONS", UNIT_COUNT, RULE_COUNT_OF, LEVEL_WIDE, \
	 COLUMN(preempted_waits)), \
	(preempted_ns, "PREEMPTED", UNIT_NS, RULE_SUM_OF, LEVEL_TEXT, COLUMN(preempted_waits)), \
	(preempted_p99_ns, "PRE.P99", UNIT_NS, RULE_P99_OF, LEVEL_WIDE, COLUMN(preempted_waits)), \
	(preempted_max_ns, "PRE.MAX", UNIT_NS, RULE_MAX_OF, LEVEL_TEXT, COLUMN(preempted_waits))
#define SCHED_PLACE_COLUMNS \
	SCHED_WAIT_COLUMNS, (wait_ns, "BOTH", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true)

ROW_TYPE(sched_thread_row, TASK_COLUMNS, SCHED_WAIT_COLUMNS,
	(timed_ns, NULL, UNIT_NS, RULE_SUM, LEVEL_HIDDEN),
	(wait_ns, "ALL", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true),
	(cut_wait_ns, "OF IT CUT", UNIT_NS, RULE_DIFFERENCE, LEVEL_TEXT, COLUMN(wait_ns),
	 COLUMN(timed_ns), .shown_unless_zero = true));

ROW_TYPE(sched_priority_row,
	(prio, "PRIO", UNIT_ID, RULE_KEY, LEVEL_TEXT),
	SCHED_PLACE_COLUMNS);

ROW_TYPE(sched_cpu_row,
	CPU_COLUMN(LEVEL_TEXT),
	SCHED_PLACE_COLUMNS);

ROW_TYPE(sched_state_row, TASK_COLUMNS,
	(running_ns, "RUNNING", UNIT_NS, RULE_SUM, LEVEL_TEXT),
	(runnable_ns, "WAITING", UNIT_NS, RULE_SUM, LEVEL_TEXT),
	(sleeping_ns, "SLEEPING", UNIT_NS, RULE_SUM, LEVEL_TEXT),
	(uninterruptible_ns, "UNINTERRUPTIBLE", UNIT_NS, RULE_SUM, LEVEL_TEXT),
	(unknown_ns, "UNKNOWN", UNIT_NS, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true),
	(life_ns, "LIFE", UNIT_NS, RULE_SUM, LEVEL_TEXT));

ROW_TYPE(sched_log_row, LATENCY_ROW_COLUMNS, LOG_TASK_COLUMNS,
	(prio, "PRIO", UNIT_ID, RULE_KEY, LEVEL_TEXT),
	CPU_COLUMN(LEVEL_TEXT),
	(waker_tid, "BY TID", UNIT_ID, RULE_KEY, LEVEL_TEXT),
	(waker, "WOKEN OR PREEMPTED BY", UNIT_TEXT, RULE_KEY, LEVEL_TEXT),
	(waker_pid, NULL, UNIT_ID, RULE_KEY, LEVEL_HIDDEN));
/* clang-format on */

extern const struct table_spec sched_threads_table, sched_priorities_table, sched_cpus_table,
	sched_states_table;
extern const struct latency_spec sched_latencies;
