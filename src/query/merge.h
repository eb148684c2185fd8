/* Adds results up, one at a time. The sum is the same in whatever order they come. */
#pragma once

#include "query/result.h"

struct growing_table {
	struct table_merger rows;
	uint64_t runs, duration_ns;
	bool *is_partial; /* by column: some run did not record it */
};

/* A zeroed merger is empty. */
struct result_merger {
	VEC(struct growing_table) tables;
};

void result_merger_deinit(struct result_merger *merger);
void result_merger_add(struct result_merger *merger, const struct result *result);
/* Moves the sum into a zeroed result. */
void result_merger_finish(struct result_merger *merger, struct result *ret);

/* Names the tables that only some of the runs recorded. */
void result_warn_of_partial_tables(const struct result *result, warning_list *warnings);
