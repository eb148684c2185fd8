/* The columns that say what the page allocator was asked for. */
#pragma once

#include "analysis/memory/memory.h"

extern const char *const migrate_types[3];

/* clang-format off */
#define ORDER_COLUMNS \
	(order, "ORDER", UNIT_ID, RULE_KEY, LEVEL_TEXT), \
	(migrate_type, "MIGRATE TYPE", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, CLOSED_SET(migrate_types, \
	 .count = ARRAY_SIZE(migrate_types), .number_prefix = "")), \
	(migrate_number, NULL, UNIT_ID, RULE_KEY, LEVEL_HIDDEN)

#define GFP_COLUMNS(level) \
	(gfp_flags, "MASK", UNIT_ADDRESS, RULE_KEY, level), \
	(gfp_names, "FLAGS", UNIT_TEXT, RULE_KEY, LEVEL_WIDE, .ignores_case = true)

#define ORDER_CELLS(owner, origin) \
	.order = cell_unsigned((origin)->order), \
	.migrate_type = cell_migrate_type(owner, (origin)->migrate_type), \
	.migrate_number = cell_signed((origin)->migrate_type)
/* Bits are renumbered between kernels, so there are names only if the trace has them. */
#define GFP_CELLS(owner, info, flags) \
	.gfp_flags = cell_if((flags) != UNKNOWN_GFP_FLAGS && !(info)->dialect.invents_gfp_masks, \
			     cell_unsigned(flags)), \
	.gfp_names = cell_if((info)->dialect.gfp_names.count, \
			     cell_gfp_names(owner, info, flags, false))
/* clang-format on */

/* `owner` keeps the texts. */
struct cell cell_migrate_type(struct table *owner, int32_t type);
/* What has no name is a mask. Brief names lack their GFP_. */
struct cell cell_gfp_names(struct table *owner, const struct trace_info *info, uint64_t flags,
			   bool is_brief);
