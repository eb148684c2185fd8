#pragma once

#include "analysis/memory/page_request.h"
#include "analysis/memory/unconfirmed.h"

extern const struct topic pages_topic;

/* clang-format off */
#define PAGE_USAGE_COLUMNS(level) \
	(allocations, "ALLOCS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT), \
	(failures, "FAILED", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true), \
	(allocated_pages, "PAGES", UNIT_PAGES, RULE_SUM, LEVEL_TEXT), \
	(allocated_bytes, "ALLOCATED", UNIT_BYTES, RULE_SUM, LEVEL_WIDE), \
	(frees, "FREES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE), \
	(freed_pages, "FREED", UNIT_PAGES, RULE_SUM, level), \
	(released_pages, "RELEASED", UNIT_PAGES, RULE_SUM, LEVEL_WIDE), \
	(retired_pages, "RETIRED", UNIT_PAGES, RULE_SUM, LEVEL_WIDE), \
	(peak_pages, "PEAK", UNIT_PAGES, RULE_PEAK, level), \
	(live_allocations, "LIVE BLOCKS", UNIT_COUNT, RULE_SUM, LEVEL_WIDE), \
	(live_pages, "LIVE", UNIT_PAGES, RULE_SUM, LEVEL_TEXT), \
	(unconfirmed_pages, "UNCONFIRMED", UNIT_PAGES, RULE_SUM, LEVEL_TEXT, \
	 .shown_unless_zero = true), \
	(held_pages, "HELD PAGES", UNIT_PAGES, RULE_DIFFERENCE, LEVEL_WIDE, COLUMN(live_pages), \
	 COLUMN(unconfirmed_pages)), \
	(live_bytes, "LIVE SIZE", UNIT_BYTES, RULE_SUM, LEVEL_TEXT, .has_bar = true, \
	 .confirmed = COLUMN(held_bytes)), \
	(unconfirmed_bytes, "UNCONFIRMED SIZE", UNIT_BYTES, RULE_SUM, LEVEL_WIDE), \
	HELD_COLUMN(LEVEL_WIDE)

ROW_TYPE(page_thread_row, TASK_COLUMNS, PAGE_USAGE_COLUMNS(LEVEL_TEXT));

ROW_TYPE(page_caller_row, CALL_SITE_COLUMNS, PAGE_USAGE_COLUMNS(LEVEL_WIDE));

ROW_TYPE(page_order_row, ORDER_COLUMNS, PAGE_USAGE_COLUMNS(LEVEL_WIDE));

ROW_TYPE(page_flags_row, GFP_COLUMNS(LEVEL_WIDE),
	(label, "GFP", UNIT_TEXT, RULE_SAME, LEVEL_TEXT),
	PAGE_USAGE_COLUMNS(LEVEL_WIDE));

ROW_TYPE(page_request_row, CALL_SITE_COLUMNS, ORDER_COLUMNS, GFP_COLUMNS(LEVEL_TEXT),
	PAGE_USAGE_COLUMNS(LEVEL_WIDE));

ROW_TYPE(page_totals_row, PAGE_USAGE_COLUMNS(LEVEL_TEXT),
	(failed_pages, "FAILED PAGES", UNIT_PAGES, RULE_SUM, LEVEL_WIDE),
	(unmatched_frees, "UNMATCHED FREES", UNIT_COUNT, RULE_SUM, LEVEL_WIDE),
	(unmatched_pages, "UNMATCHED PAGES", UNIT_PAGES, RULE_SUM, LEVEL_WIDE),
	(page_size_bytes, "PAGE SIZE", UNIT_BYTES, RULE_SAME, LEVEL_TEXT));
/* clang-format on */

extern const struct table_spec page_threads_table, page_callers_table, page_orders_table,
	page_flags_table, page_requests_table, page_totals_table;

/* clang-format off */
ROW_TYPE(page_frame_row,
	(frame, "PFN", UNIT_ID, RULE_KEY, LEVEL_TEXT),
	(page, "PAGE", UNIT_ADDRESS, RULE_KEY, LEVEL_TEXT),
	ORDER_COLUMNS, GFP_COLUMNS(LEVEL_TEXT), CALL_SITE_COLUMNS_AS(RULE_SAME),
	(allocations, "ALLOCS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT),
	(allocated_pages, "PAGES", UNIT_PAGES, RULE_SUM, LEVEL_WIDE),
	(live_allocations, "LIVE BLOCKS", UNIT_COUNT, RULE_SUM, LEVEL_WIDE),
	(live_pages, "LIVE", UNIT_PAGES, RULE_SUM, LEVEL_TEXT));
/* clang-format on */

extern const struct table_spec page_frames_table;
