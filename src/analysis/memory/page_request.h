/* The columns that say what the page allocator was asked for. */
#pragma once

#include "analysis/memory/memory.h"

/* clang-format off */
#define ORDER_COLUMNS \
	{ "order", "ORDER", UNIT_ID, RULE_KEY, LEVEL_TEXT }, \
	{ "migrate_type", "MIGRATE TYPE", UNIT_TEXT, RULE_KEY, LEVEL_TEXT }, \
	{ "migrate_number", NULL, UNIT_ID, RULE_KEY, LEVEL_HIDDEN }

#define GFP_COLUMNS(level) \
	{ "gfp_flags", "MASK", UNIT_ADDRESS, RULE_KEY, level }, \
	{ "gfp_names", "FLAGS", UNIT_TEXT, RULE_KEY, LEVEL_WIDE }
/* clang-format on */

void row_add_order(struct row *row, const struct origin *origin);
/* Bits are renumbered between kernels, so there are names only if the trace has them. */
void row_add_gfp(struct row *row, const struct scope *scope, uint64_t flags);
/* One cell for people: the names without their GFP_, or else the mask. */
void row_add_gfp_label(struct row *row, const struct scope *scope, uint64_t flags);
