/* On which CPU a runnable task waited, and who held that CPU meanwhile. */
#pragma once

#include "model/sched/states.h"

struct queues;

extern const struct model_part queues_part;

/* `cpu` is NO_CPU if the trace does not tell. */
typedef void queue_visitor(void *context, uint32_t cpu, uint64_t begin_ns, uint64_t end_ns);
/* Divides a STATE_RUNNABLE notice at the task's migrations. Call it while the notice is sent. */
void queues_divide(const struct queues *queues, const struct state_notice *wait,
		   queue_visitor *visit, void *context);

/* The visits cover the span exactly. `holder` can be TASK_IDLE or TASK_UNKNOWN. */
typedef void holder_visitor(void *context, task_id holder, uint64_t begin_ns, uint64_t end_ns);
void queues_visit_holders(struct queues *queues, uint32_t cpu, uint64_t begin_ns, uint64_t end_ns,
			  holder_visitor *visit, void *context);
