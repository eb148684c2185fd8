/*
 * What is kept of a run to compare it with others: the portable form of its tables. It is what
 * diff, check and merge work on, whether it comes from a trace, a boot or a saved file.
 *
 * Two more tables describe the runs themselves, so that they are saved and merged like the rest:
 * "hosts", with the main figures of each host, and "host_warnings".
 */
#pragma once

#include "analysis/engine/analysis.h"

struct result_table {
	struct table *table;
	/* Of the runs that recorded its events. */
	uint64_t runs, duration_ns;
};

/* A table whose events were not recorded is absent. A zeroed result is empty. */
struct result {
	VEC(struct result_table) tables;
	VEC(struct table *) originals; /* as the analyses gave them, if they were asked for */
	bool is_from_trace;	       /* not from a boot archive or a saved file */
};

extern const struct table_spec hosts_table, host_warnings_table;

void result_deinit(struct result *result);
/* NULL if it is absent. */
struct result_table *result_find(const struct result *result, const char *name);

/* A cell of a table of totals; unknown if that is absent. */
struct cell result_total(const struct result *result, const char *table, const char *column);

/* Whether results hold this table unless others are asked for. */
bool result_holds(const struct analysis *analysis, const struct table_offer *offer);

void result_add_table(struct result *result, const struct table *table, uint64_t duration_ns);
/* After the last table. `host` may be NULL, and so may the name that the trace gives. */
void result_describe_run(struct result *result, const struct outcome *outcome, const char *host);
void result_name_unnamed_host(struct result *result, const char *host);
/* Puts tables and rows in an order that depends on nothing but their names, and derives columns. */
void result_settle(struct result *result);

/* All its runs together. The texts are the result's, and NULL unless all runs agree on them. */
struct run_facts {
	const char *host, *kernel, *format, *scope;
	uint64_t runs, duration_ns, events, lost_events, cpus;
};

struct run_facts result_facts(const struct result *result);
bool result_has_warning(const struct result *result, const char *code);
/* Each starts with `label`, or else with its host. The codes are the result's. */
void result_add_warnings(const struct result *result, const char *label, warning_list *into);
void result_warn_of_unlike_scopes(const struct result *first, const struct result *second,
				  warning_list *into);
