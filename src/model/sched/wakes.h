/*
 * Why a sleep ended: another task, or something outside the scheduler. A wake-up from an interrupt
 * is explained by what else happened in that interrupt, and never by the interrupted task.
 */
#pragma once

#include "model/core/model.h"

enum cause {
	CAUSE_UNKNOWN,
	CAUSE_RUNNING,
	CAUSE_CPU_WAIT,
	CAUSE_INTERRUPT,
	CAUSE_DISK,
	CAUSE_NETWORK,
	CAUSE_TIMER,
	CAUSE_RECLAIM,
	CAUSE_COUNT
};

const char *cause_name(enum cause cause);

/*
 * With a waker and no cause, the sleep was the waker's doing. With both, the waker is a kernel
 * thread that only carried the cause, from when it was woken itself.
 */
struct wake {
	uint64_t time_ns; /* 0 if the task has not been woken */
	task_id waker;
	enum cause cause;
	const char *detail; /* a device, an interface or a handler; NULL if unknown */
	uint64_t carried_from_ns;
	bool is_doubtful; /* it may have come from a timer interrupt that was not recorded */
};

struct wakes;

extern const struct model_part wakes_part;

/* The task's latest. */
struct wake wakes_last(const struct wakes *wakes, task_id task);

/* Whether it is a kernel thread whose job is to run softirqs or interrupt handlers. */
bool task_runs_interrupts(const struct task *task);
