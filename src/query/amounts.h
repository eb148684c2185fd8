/* For tables whose rows are about other tables' cells, and so each have a unit of their own. */
#pragma once

#include "base/table.h"

/* clang-format off */
#define AMOUNT_COLUMN(name, heading, ...) \
	(name, heading, UNIT_REAL, RULE_SAME, LEVEL_TEXT, \
	 .unit_from = COLUMN(unit_code), __VA_ARGS__)
#define UNIT_COLUMNS \
	(unit, NULL, UNIT_TEXT, RULE_SAME, LEVEL_WIDE), \
	(unit_code, NULL, UNIT_ID, RULE_SAME, LEVEL_HIDDEN)
/* clang-format on */

#define UNIT_CELLS(of, is_rate) \
	.unit = cell_text(amount_unit_name(of, is_rate)), .unit_code = cell_unsigned(of)

static inline const char *amount_unit_name(enum unit unit, bool is_rate)
{
	switch (unit) {
	case UNIT_TIMESTAMP:
	case UNIT_NS:
		return is_rate ? "ns/s" : "ns";
	case UNIT_COUNT:
		return is_rate ? "count/s" : "count";
	case UNIT_BYTES:
		return is_rate ? "bytes/s" : "bytes";
	case UNIT_PAGES:
		return is_rate ? "pages/s" : "pages";
	case UNIT_RATIO:
		return "ratio";
	default:
		return "number";
	}
}

/* Unknown for a run of no length. */
static inline struct cell cell_per_second(struct cell cell, uint64_t duration_ns)
{
	if (cell.type == CELL_UNKNOWN || !duration_ns)
		return cell_unknown();
	return cell_real(cell_to_double(cell) * (double)NS_PER_SECOND / (double)duration_ns);
}
