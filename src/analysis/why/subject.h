/* Which task `why` explains, and over which span of time. */
#pragma once

#include "analysis/engine/scope.h"
#include "model/history/history.h"

struct subject {
	task_id task; /* TASK_UNKNOWN if nothing says which */
	uint64_t begin_ns, end_ns;
	const char *span_name; /* such as "its life" */
	const char *call;      /* with --worst syscall or period */
};

struct subject subject_choose(const struct scope *scope, struct history *history);

/* Whether it is a thread that passes the filters and lives in the scope. */
bool subject_could_be(const struct scope *scope, task_id task);

/* The task's time in each state, within the scope. */
struct state_times subject_times(const struct scope *scope, struct history *history, task_id task);

/* The time of --alive-at; 0 without one, or if the trace's clock cannot place it. */
uint64_t subject_alive_at_ns(const struct scope *scope);
