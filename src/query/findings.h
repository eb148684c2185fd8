/* What stands out in a summary, with the command that explains it. A healthy trace has none. */
#pragma once

#include "analysis/engine/analysis.h"

#define MOST_FINDINGS 5

extern const struct table_spec findings_table;

/* The column that each kind of finding is drawn from. Ends with a NULL code. */
extern const struct finding_source {
	const char *code, *table, *column;
} finding_sources[];

/*
 * The table "findings", from the summary's tables after table_derive_roughly() and with no rows
 * cut. The commands in it name `outcome`'s trace and the report's window.
 */
struct table *findings_from(const struct report *report, const struct outcome *outcome);

/* clang-format off */
ROW_TYPE(finding_row,
	(rank, "RANK", UNIT_ID, RULE_KEY, LEVEL_TEXT),
	(code, "CODE", UNIT_TEXT, RULE_KEY, LEVEL_WIDE),
	(message, "FINDING", UNIT_TEXT, RULE_KEY, LEVEL_TEXT),
	(command, "EXPLAIN IT WITH", UNIT_TEXT, RULE_KEY, LEVEL_TEXT));
/* clang-format on */
