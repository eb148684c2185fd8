/* The tables of network interfaces. */
#pragma once

#include "analysis/engine/analysis.h"

/* clang-format off */
#define PACKET_COLUMNS \
	(received_bytes, "RECEIVED", UNIT_BYTES, RULE_SUM, LEVEL_TEXT), \
	(received_packets, "PACKETS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT), \
	(sent_bytes, "SENT", UNIT_BYTES, RULE_SUM, LEVEL_TEXT), \
	(sent_packets, "PACKETS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT), \
	(refused_packets, "REFUSED", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true), \
	(bytes, "BYTES", UNIT_BYTES, RULE_SUM, LEVEL_WIDE), \
	(contended_bytes, NULL, UNIT_BYTES, RULE_SUM, LEVEL_HIDDEN)

ROW_TYPE(interface_row,
	(name, "NAME", UNIT_TEXT, RULE_KEY, LEVEL_TEXT),
	PACKET_COLUMNS);

ROW_TYPE(interface_totals_row, PACKET_COLUMNS);
/* clang-format on */

extern const struct table_spec interfaces_table, interface_totals_table;
