/* What changed between two results, in one ranking across time, memory and I/O. */
#pragma once

#include "query/result.h"

struct diff_request {
	text_list measures; /* globs for TABLE or TABLE.COLUMN; none for the usual ones */
	bool as_rates;
};

extern const struct table_spec changes_table, total_changes_table, inputs_table;

void diff_describe_input(struct table *inputs, const char *role, const char *path,
			 const struct result *result);

/* Fails on a glob that fits nothing that a result could hold. */
struct error *diff_check_request(const struct diff_request *request);

/* Fills new tables of the first two specs. Fails if there is nothing to compare. */
struct error *diff_results(const struct result *before, const struct result *after,
			   const struct diff_request *request, struct table *changes,
			   struct table *totals, warning_list *warnings);
