/*
 * A destination for tables and for the rows of logs, which may come from several passes. Each is
 * borrowed for one call. No call returns an error: the first stays in `error` for the caller.
 */
#pragma once

#include "analysis/engine/analysis.h"

struct exporter {
	void (*log_row)(struct exporter *exporter, const struct table_spec *table,
			const struct cell *cells);
	/* With its derived columns filled. */
	void (*table)(struct exporter *exporter, const struct table *table);
	/* Once, at the end. */
	void (*finish)(struct exporter *exporter, const struct outcome *outcome);
	void (*free)(struct exporter *exporter);

	struct error *error; /* the first; nothing is written after it */
};

static inline void exporter_free(struct exporter *exporter)
{
	if (!exporter)
		return;
	error_free(exporter->error);
	exporter->free(exporter);
}
DEFINE_FREEP(struct exporter *, exporter_free)
