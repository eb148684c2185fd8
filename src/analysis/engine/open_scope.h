/* A scope while the analyses count into it. Several can be open at once. */
#pragma once

#include "analysis/engine/analysis.h"
#include "analysis/engine/outcome.h"

struct open_scope {
	struct scope scope;
	bool *own_tasks;
	VEC(struct table *) held_logs;
	void *states[]; /* by analysis */
};

/*
 * It starts as a copy of `pattern`. It takes `own_tasks`, which replace the selection's unless they
 * are NULL. If it holds its logs, their rows wait for open_scope_release_logs().
 */
struct open_scope *open_scope_new(const struct scope *pattern, uint64_t begin_ns, bool *own_tasks,
				  bool holds_logs);
void open_scope_free(struct open_scope *open);

void open_scope_release_logs(const struct open_scope *open, const struct log_sink *sink);

/* Once what is "valid in an analysis's report" has been set. It ends the analyses. */
struct error *open_scope_report(struct open_scope *open, const struct grouping *by,
				struct report *into);
