#pragma once

#include "analysis/engine/analysis.h"

/* Its options are a text_list of globs for the events' names. */
extern const struct analysis events_analysis;

/* clang-format off */
ROW_TYPE(event_row,
	(time_ns, "TIME", UNIT_TIMESTAMP, RULE_KEY, LEVEL_TEXT, .on_trace_clock = true,
	 .width = 20),
	CPU_COLUMN(LEVEL_TEXT),
	LOG_TASK_COLUMNS,
	(name, "EVENT", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .width = 24),
	(context, "CONTEXT", UNIT_FIELDS, RULE_SAME, LEVEL_WIDE),
	(fields, "FIELDS", UNIT_FIELDS, RULE_SAME, LEVEL_TEXT));
/* clang-format on */

extern const struct table_spec events_table;
