/*
 * Why a sleep ended: another task, or something outside the scheduler. A wake-up from an interrupt
 * is explained by what else happened in that interrupt, and never by the interrupted task.
 */
#pragma once

#include "model/sched/causes.h"

/* As in struct block_notice. */
struct request_life {
	uint64_t released_ns, queued_ns, served_from_ns;
	uint32_t device;
	cgroup_id held_by;
	task_id ahead;
	bool was_held;
};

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
	struct request_life request; /* with CAUSE_DISK, as far as it is known */
	bool is_from_tick;   /* a timer of the coarse kind, which no alarm or sleep call uses */
	bool is_from_device; /* a handler of a hard interrupt woke it */
	bool is_doubtful;    /* it may have come from a timer interrupt that was not recorded */
};

struct wakes;

extern const struct model_part wakes_part;

/* The task's wake-up at end_ns, or a zeroed one. The pointer holds until the next event. */
const struct wake *wakes_ending(const struct wakes *wakes, task_id task, uint64_t end_ns);

/* As the detail of CAUSE_DISK. */
const char *wakes_name_disk(struct wakes *wakes, uint32_t device);

/* Whether it is a kernel thread whose job is to run softirqs or interrupt handlers. */
bool task_runs_interrupts(const struct task *task);
