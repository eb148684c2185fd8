/* What sqlite.c, which writes tables, shares with sqlite_query.c. */
#pragma once

#include <sqlite3.h>

#include "output/export/exporter.h"

struct inserter {
	const struct table_spec *table;
	sqlite3_stmt *statement;
};

struct database {
	struct exporter exporter;
	sqlite3 *handle;
	VEC(struct inserter) inserters;
	struct buffer text;
};
