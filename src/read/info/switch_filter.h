/*
 * Whose switches a trace has, where it lacks some. A task's run is known only if the switch that
 * ends it is sure to be there. Otherwise other tasks may have run unseen before the next one shown.
 */
#pragma once

#include "base/vec.h"

/* One alternative of a kernel filter, which passes every switch away from the tasks that it fits.
 */
struct switch_clause {
	char *comm; /* a glob; NULL if it goes by the tid */
	int32_t tid;
	bool is_negated;
};

/* A zeroed filter passes everything. */
struct switch_filter {
	bool has_expression;
	VEC(struct switch_clause) clauses;
};

/* Takes the kernel's syntax. What is more than a list of alternatives is taken to fit no task. */
void switch_filter_add(struct switch_filter *filter, const char *expression);
/* `comm` can be NULL. */
bool switch_filter_fits(const struct switch_filter *filter, int32_t tid, const char *comm);
void switch_filter_deinit(struct switch_filter *filter);
