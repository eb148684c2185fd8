/*
 * What ran on each CPU. The runs of a CPU follow each other without a hole from time 0: where a
 * switch is missing or events were lost, the run is TASK_UNKNOWN's. So is a time off line.
 */
#pragma once

#include "model/core/model.h"

struct run_notice {
	task_id task;
	uint32_t cpu;
	int32_t prio; /* or NO_PRIORITY */
	uint64_t begin_ns, end_ns;
	const struct event *ended_by; /* the switch, or NULL */
	bool is_offline;
};

/* Follows the run that it ends. */
struct switch_notice {
	task_id prev, next;
	const uint64_t *counter_deltas; /* over prev's run, if the trace tells; else NULL */
	const struct event *event;
};

/* Tells the model, before the first event, who the first switches will take off. */
void cpus_start_with(struct model *model, const first_tasks *first);

/* The run that is still going on, as if it ended at end_ns. */
struct run_notice cpus_open_run(const struct model *model, uint32_t cpu, uint64_t end_ns);
