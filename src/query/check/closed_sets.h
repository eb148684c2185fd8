/*
 * The columns whose values come from a fixed list. To select any other value there is a mistake,
 * which would let a count of 0 hold for ever.
 */
#pragma once

#include "analysis/engine/analysis.h"

struct closed_set {
	text_list values; /* empty if the column is open */
	/* If not NULL, what has no name goes by this and its number. */
	const char *number_prefix;
	/* If not NULL, gives the value for another name of it, or else NULL. */
	const char *(*resolve_alias)(const char *name);
};

struct closed_set closed_set_of(const struct table_spec *table, const char *column);
void closed_set_deinit(struct closed_set *set);
