/*
 * What each thread is doing, and its waits for a CPU. A thread's state notices follow each other
 * without a hole from its birth, or time 0, to its death.
 */
#pragma once

#include "model/core/model.h"
#include "model/sched/agenda.h"

enum task_state {
	STATE_UNKNOWN, /* before its first event, after a loss, or where a switch is missing */
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_SLEEPING,
	STATE_BLOCKED,
	STATE_COUNT
};

struct state_notice {
	task_id task;
	uint32_t cpu; /* where it runs, or the one that ends its wait; else its last, or NO_CPU */
	enum task_state state;
	uint64_t begin_ns, end_ns;
};

/* It is an interrupt only as far as the pass reads INTERRUPT_KINDS, or the event has flags. */
struct waker {
	task_id task;	       /* a stand-in for an interrupt */
	const char *interrupt; /* its name, if it was recorded */
};

/* Sent at the switch-in, unless events were lost during the wait. */
struct wait_notice {
	task_id task;
	uint32_t cpu;
	int32_t prio;
	bool was_preempted;
	uint64_t begin_ns;
	struct waker waker; /* or the task that took the CPU from it */
};

struct states;

extern const struct model_part states_part;

/* Shows each living thread's latest states as if they ended at end_ns. Changes nothing. */
void states_show_open(const struct states *states, uint64_t end_ns, listener *listen, void *state);
/*
 * The same in steps, for any of the tasks below states_task_count(). With foresight, the model may
 * not have met some of those yet.
 */
size_t states_task_count(const struct states *states);
void states_show_task(const struct states *states, task_id task, uint64_t end_ns, listener *listen,
		      void *state);
/*
 * What that would show at later ends, as long as the task is in no notice and on no CPU. A dormant
 * one has time up to each of those ends, and none of it is running or waiting for a CPU.
 */
struct outlook states_outlook(const struct states *states, task_id task, uint64_t end_ns);
/* For one task, and without foresight. */
void states_show_open_of(const struct states *states, task_id task, uint64_t end_ns,
			 listener *listen, void *state);
/* The last of those, or a zeroed one. */
struct state_notice states_last(const struct states *states, task_id task, uint64_t end_ns);
/* Whether the task is known to wait for a CPU at end_ns. The notice has the CPU where it last ran.
 */
bool states_open_wait(const struct states *states, task_id task, uint64_t end_ns,
		      struct wait_notice *ret);

/*
 * Later events can change what an open state seemed to be. So a first pass keeps those that are
 * open at first_ns and at each step_ns from there, and a model that has it as its foresight shows
 * them as they turned out. The pass ends with states_keep_last().
 */
void states_keep_at_edges(struct states *states, uint64_t first_ns, uint64_t step_ns);
void states_keep_last(struct states *states, uint64_t end_ns);
