/* CPU time and lost time by cgroup and cause, added up over reports, in a bounded number of series.
 */
#pragma once

#include "analysis/engine/run.h"

#define MOST_METRIC_CGROUPS 100
#define METRIC_CAUSE_COUNT 13

struct cgroup_series {
	char *cgroup; /* its path, or "[unknown]" */
	uint64_t cpu_ns, lost_ns[METRIC_CAUSE_COUNT];
	uint64_t seen_ns; /* metrics.observed_ns when it last had a row */
};

/* Zeroed, it has seen nothing. */
struct metrics {
	VEC(struct cgroup_series) named;
	struct cgroup_series other; /* all the rest; its cgroup is NULL until there is one */
	bool knows_cause[METRIC_CAUSE_COUNT];
	uint64_t observed_ns;
};

const char *metric_cause_name(unsigned cause);

/* It must have the table `cgroups`. The largest of those get the free series. */
void metrics_add_report(struct metrics *metrics, const struct report *report);
void metrics_deinit(struct metrics *metrics);
