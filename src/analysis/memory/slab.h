#pragma once

#include "analysis/memory/unconfirmed.h"

extern const struct topic slab_topic;

/* clang-format off */
/* Text has no room for all: the two levels are those of what matters for sites and for tasks. */
#define SLAB_USAGE_COLUMNS(hits, of_sites, of_tasks) \
	(hits, "ALLOCS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT), \
	(requested_bytes, "REQUESTED", UNIT_BYTES, RULE_SUM, LEVEL_WIDE), \
	(allocated_bytes, "ALLOCATED", UNIT_BYTES, RULE_SUM, LEVEL_TEXT), \
	(wasted_bytes, "WASTED", UNIT_BYTES, RULE_DIFFERENCE, LEVEL_WIDE, \
	 COLUMN(allocated_bytes), COLUMN(requested_bytes)), \
	(fragmentation, "FRAG", UNIT_RATIO, RULE_QUOTIENT, of_sites, COLUMN(wasted_bytes), \
	 COLUMN(allocated_bytes)), \
	(remote_allocations, "REMOTE", UNIT_COUNT, RULE_SUM, LEVEL_WIDE), \
	(failures, "FAILED", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true), \
	(frees, "FREES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE), \
	(freed_bytes, "FREED", UNIT_BYTES, RULE_SUM, of_tasks), \
	(released_bytes, "RELEASED", UNIT_BYTES, RULE_SUM, LEVEL_WIDE), \
	(retired_bytes, "RETIRED", UNIT_BYTES, RULE_SUM, LEVEL_WIDE), \
	(pingpong, "PINGPONG", UNIT_COUNT, RULE_SUM, of_sites), \
	(lifetimes, NULL, UNIT_COUNT, RULE_SUM, LEVEL_HIDDEN), \
	(lifetime_total_ns, NULL, UNIT_NS, RULE_SUM, LEVEL_HIDDEN), \
	(lifetime_mean_ns, "LIFETIME", UNIT_NS, RULE_QUOTIENT, of_sites, \
	 COLUMN(lifetime_total_ns), COLUMN(lifetimes)), \
	(lifetime_max_ns, "LONGEST", UNIT_NS, RULE_MAX, LEVEL_WIDE), \
	(peak_bytes, "PEAK", UNIT_BYTES, RULE_PEAK, of_tasks), \
	(live_objects, "OBJECTS", UNIT_COUNT, RULE_SUM, LEVEL_WIDE), \
	(live_bytes, "LIVE", UNIT_BYTES, RULE_SUM, LEVEL_TEXT, .has_bar = true, \
	 .confirmed = COLUMN(held_bytes)), \
	UNCONFIRMED_COLUMN, HELD_COLUMN(LEVEL_WIDE)

ROW_TYPE(slab_caller_row, CALL_SITE_COLUMNS, SLAB_USAGE_COLUMNS(hits, LEVEL_TEXT, LEVEL_WIDE));

ROW_TYPE(slab_thread_row, TASK_COLUMNS, SLAB_USAGE_COLUMNS(allocations, LEVEL_WIDE, LEVEL_TEXT));

ROW_TYPE(slab_cache_row,
	(cache, "CACHE", UNIT_TEXT, RULE_KEY, LEVEL_TEXT),
	(object_bytes, "SIZE", UNIT_BYTES, RULE_KEY, LEVEL_TEXT),
	SLAB_USAGE_COLUMNS(allocations, LEVEL_TEXT, LEVEL_WIDE));

ROW_TYPE(slab_address_row,
	(address, "ADDRESS", UNIT_ADDRESS, RULE_KEY, LEVEL_TEXT, .is_of_one_run = true),
	SLAB_USAGE_COLUMNS(hits, LEVEL_TEXT, LEVEL_WIDE));

ROW_TYPE(slab_totals_row, SLAB_USAGE_COLUMNS(allocations, LEVEL_TEXT, LEVEL_TEXT),
	(retirements, "RETIREMENTS", UNIT_COUNT, RULE_SUM, LEVEL_WIDE),
	(unmatched_frees, "UNMATCHED FREES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE),
	(double_frees, "DOUBLE FREES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE),
	(null_frees, "NULL FREES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE));

ROW_TYPE(slab_lifetime_row,
	(from_ns, "FROM", UNIT_NS, RULE_KEY, LEVEL_TEXT),
	(below_ns, "BELOW", UNIT_NS, RULE_KEY, LEVEL_TEXT),
	(count, "OBJECTS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .has_bar = true));
/* clang-format on */

extern const struct table_spec slab_callers_table, slab_threads_table, slab_caches_table,
	slab_addresses_table, slab_totals_table, slab_lifetimes_table;
