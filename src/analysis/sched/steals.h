/* Shares the time that a hypervisor stole from a CPU among those that ran there meanwhile. */
#pragma once

#include "analysis/engine/scope.h"
#include "model/core/cpus.h"
#include "model/sched/machine.h"

struct robbed_run {
	uint64_t begin_ns, end_ns;
	task_id task;
	cgroup_id cgroup;
	bool counts;
};

typedef VEC(struct robbed_run) robbed_runs;

/* Zeroed, it has seen no run. */
struct steals {
	VEC(robbed_runs) by_cpu; /* the latest, if stolen time is recorded */
};

typedef bool run_selector(void *context, task_id task, uint32_t cpu);
typedef void steal_counter(void *context, const struct robbed_run *run, uint64_t ns);

void steals_see_run(struct steals *steals, const struct scope *scope, const struct run_notice *run,
		    run_selector *counts, void *context);
void steals_share(struct steals *steals, const struct scope *scope,
		  const struct steal_notice *steal, run_selector *counts, steal_counter *count,
		  void *context);
void steals_deinit(struct steals *steals);
