/*
 * Keeps a file of metrics current. A forked copy writes it, so that a disk that is stalling does
 * not keep the flight from its rings.
 */
#pragma once

#include "cli/driver/errand.h"
#include "query/metrics.h"

/* It starts zeroed, but for its path. */
struct exporter {
	const char *path;
	uint64_t lost_events, recordings; /* kept current by the caller */
	bool has_failed;		  /* at its last attempt */

	struct metrics metrics;
	struct errand errand;
	uint64_t next_write_ns;
};

/* The report must have the table of cgroups. */
void exporter_add(struct exporter *exporter, const struct report *report);
/* Writes the last figures, and waits for that. */
void exporter_finish(struct exporter *exporter);
void exporter_deinit(struct exporter *exporter);
