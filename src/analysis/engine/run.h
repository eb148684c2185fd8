/* Runs the requested analyses over a trace, all in one pass. */
#pragma once

#include "analysis/engine/analysis.h"
#include "read/source.h"

struct tally {
	struct anomaly anomaly;
	uint64_t count;
};

/* What is known of the trace; complete when the run has ended. */
struct outcome {
	const struct trace_info *info;
	uint64_t events, lost_events;
	uint32_t cpu_count;
	uint64_t begin_ns, end_ns; /* of the window */
	uint64_t trace_begin_ns;
	event_mask recorded;
	bool is_focused;		    /* only the recording's subject is counted */
	bool selects_no_task;		    /* the filters match none of the trace's */
	const struct period_window *window; /* that is being reported on, with --period */
	warning_list warnings;
	VEC(struct tally) anomalies;
};

void outcome_deinit(struct outcome *outcome);

/* The wanted tables of one scope, in the request's order, grouped but not sorted or derived. */
struct report {
	uint64_t begin_ns, end_ns;
	VEC(struct table *) tables;
	bool is_last;	    /* and so the outcome is complete */
	bool has_no_window; /* no period was found: it only ends the output */
};

/* NULL if it has none of that name. */
struct table *report_find(const struct report *report, const char *name);

struct run_sink {
	void *context;
	/* Called before any of the scope's log rows. Its end is exact only for windows. */
	void (*open_scope)(void *context, uint64_t begin_ns, uint64_t end_ns);
	void (*log_row)(void *context, const struct table_spec *table, const struct cell *cells);
	/* May take tables, leaving NULL. */
	struct error *(*report)(void *context, struct report *report);
	/* Called often. An error ends the run. */
	struct error *(*progress)(void *context, double fraction);
	const bool *has_enough; /* if it becomes true, the run soon ends as if the trace did */
};

#define MOST_INTERVALS 100000

/* *outcome starts zeroed, and is the caller's to free whatever happens. */
struct error *analyses_run(struct source *source, const struct request *request,
			   const struct run_sink *sink, struct outcome *outcome);
