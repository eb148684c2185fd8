/* Tables in an SQLite database. kblame-sqlite(5) has the schema. */
#pragma once

#include "output/export/exporter.h"

/* An empty file to fill, or "" for a temporary database. */
struct error *sqlite_exporter_new(const char *path, struct exporter **ret);

/* Makes the table, empty, if it does not exist: a log may get no row. */
void sqlite_declare(struct exporter *exporter, const struct table_spec *table);

/*
 * Checks a query against the tables declared so far. *ret_missing, which the caller frees, is set
 * instead of an error if it names a table that does not exist.
 */
struct error *sqlite_check_query(struct exporter *exporter, const char *query, char **ret_missing);
/* Keeps `limit` rows, or with 0 all. The rest are counted only if that is soon done. */
struct error *sqlite_run_query(struct exporter *exporter, const char *query, size_t limit,
			       struct table **ret);
