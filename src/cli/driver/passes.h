/* For the commands that gather tables in several passes over a trace, and print them later. */
#pragma once

#include "analysis/engine/run.h"

/* A top list is the one table that cannot be whole by default: it would hold every latency. */
#define USUAL_TOP_ROWS 100

/*
 * Shows progress. Frees the request's plan; its other lists are borrowed.
 * The first pass fills *outcome, and later ones add only their warnings.
 */
struct error *gather_pass(struct source *source, struct request *request, struct run_sink sink,
			  struct outcome *outcome);

/* Of top lists that were cut at USUAL_TOP_ROWS. */
void warn_of_cut_lists(const struct report *report, const char *remedy, warning_list *warnings);
