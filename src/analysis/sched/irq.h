/* The tables of time in interrupts. */
#pragma once

#include "analysis/engine/latency.h"
#include "model/sched/interrupts.h"

extern const char *const softirq_names[11];

/* clang-format off */
ROW_TYPE(irq_row,
	(kind, "KIND", UNIT_TEXT, RULE_KEY, LEVEL_TEXT,
	 NAMED_BY(interrupt_kind_name, INTERRUPT_VECTOR + 1)),
	(number, "NR", UNIT_ID, RULE_KEY, LEVEL_TEXT, .is_renumbered = true),
	(name, "NAME", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .stand_in = COLUMN(number),
	 .ignores_case = true),
	HISTOGRAM_COLUMN(durations),
	(count, "COUNT", UNIT_COUNT, RULE_COUNT_OF, LEVEL_TEXT, COLUMN(durations)),
	(total_ns, "TOTAL", UNIT_NS, RULE_SUM_OF, LEVEL_TEXT, COLUMN(durations), .has_bar = true),
	LATENCY_COLUMNS(, durations, LEVEL_WIDE),
	(nested_ns, "NESTED", UNIT_NS, RULE_SUM, LEVEL_WIDE));

ROW_TYPE(softirq_raise_row,
	(number, "NR", UNIT_ID, RULE_KEY, LEVEL_TEXT, .is_renumbered = true),
	(name, "NAME", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .stand_in = COLUMN(number),
	 ONE_OF(softirq_names)),
	HISTOGRAM_COLUMN(waits),
	(count, "COUNT", UNIT_COUNT, RULE_COUNT_OF, LEVEL_TEXT, COLUMN(waits)),
	(total_ns, "TOTAL", UNIT_NS, RULE_SUM_OF, LEVEL_TEXT, COLUMN(waits)),
	LATENCY_COLUMNS(, waits, LEVEL_TEXT));

#define IRQ_LOAD_COLUMNS \
	(count, "COUNT", UNIT_COUNT, RULE_SUM, LEVEL_TEXT), \
	(hard_ns, "HARD", UNIT_NS, RULE_SUM, LEVEL_TEXT), \
	(soft_ns, "SOFT", UNIT_NS, RULE_SUM, LEVEL_TEXT), \
	(vector_ns, "VECTORS", UNIT_NS, RULE_SUM, LEVEL_TEXT), \
	(total_ns, "TOTAL", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true), \
	(window_ns, NULL, UNIT_NS, RULE_SUM, LEVEL_HIDDEN), \
	(share, "%CPU", UNIT_RATIO, RULE_QUOTIENT, LEVEL_TEXT, COLUMN(total_ns), COLUMN(window_ns))

ROW_TYPE(irq_cpu_row,
	CPU_COLUMN(LEVEL_TEXT),
	IRQ_LOAD_COLUMNS);

ROW_TYPE(irq_totals_row, IRQ_LOAD_COLUMNS);

ROW_TYPE(irq_log_row, LATENCY_ROW_COLUMNS,
	(number, "NR", UNIT_ID, RULE_KEY, LEVEL_TEXT, .is_renumbered = true),
	(name, "NAME", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .width = 20, .stand_in = COLUMN(number),
	 .ignores_case = true),
	CPU_COLUMN(LEVEL_TEXT),
	LOG_TASK_COLUMNS,
	(raised_ns, NULL, UNIT_TIMESTAMP, RULE_KEY, LEVEL_HIDDEN));
/* clang-format on */

extern const struct table_spec irqs_table, softirq_raises_table, irq_cpus_table, irq_totals_table;
extern const struct analysis irq_analysis;
extern const struct latency_spec irq_latencies;
