/* What each thread did, and why each of its sleeps ended, for model/history/path.h to walk. */
#pragma once

#include "model/history/track.h"
#include "model/sched/queues.h"
#include "model/sched/wakes.h"

/* Where a task stood when it left its CPU. Any of it can be unknown. */
struct standpoint {
	const char *call;
	const char *file;
	const uint64_t *frames; /* kernel addresses, innermost first */
	size_t frame_count;
};

struct state_times {
	uint64_t ns[STATE_COUNT];
};

struct thread_history {
	/*
	 * `state` is an enum task_state. Running and runnable spans have a `cpu`. A sleep has a
	 * `place`, and either the `task` that ended it or a `cause` with its `detail`.
	 */
	struct track states;
	struct track stalls;	  /* in reclaim or compaction, which `detail` names */
	struct track instances;	  /* its calls or wake-up waits, if kept; `detail` names a call */
	struct state_times times; /* in the whole trace */
	uint64_t last_exec_ns;
	intern_id stack; /* at its last switch-out */
	bool last_wake_is_doubtful;
};

struct history {
	struct model *model;
	struct track_store *store;
	struct queues *queues;
	const struct states *states;
	const struct wakes *wakes;
	const struct calls *calls;
	struct file_calls *file_calls;
	const struct interrupts *interrupts;

	VEC(struct thread_history) threads;
	VEC(struct track) interrupts_by_cpu; /* the innermost at each time, which `detail` names */
	struct intern_pool parts;	     /* details, stacks and standpoints */
	task_id launched;		     /* the command that perf started, if it did */
	bool keeps_calls, keeps_wakeups;
	bool is_finished;
};

extern const struct model_part history_part;

/* After the last event: adds the states that were still going on. */
void history_finish(struct history *history, uint64_t end_ns);

/* Whether later events could still change the task's path up to end_ns, as by ending a sleep. */
bool history_awaits_events(struct history *history, task_id task, uint64_t end_ns);

struct state_times history_times(struct history *history, task_id task, uint64_t begin_ns,
				 uint64_t end_ns);

struct standpoint history_standpoint(const struct history *history, intern_id place);
