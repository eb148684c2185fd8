/* Cells as exact JSON values. */
#pragma once

#include "base/table.h"

void add_json_cell(struct buffer *into, const struct column *column, struct cell cell);
/* The members of a row's object, without its braces. Hidden columns are left out. */
void add_json_members(struct buffer *into, const struct column *columns, size_t count,
		      const struct cell *cells);

const char *json_unit_name(enum unit unit);
