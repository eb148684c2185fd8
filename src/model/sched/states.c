#include "model/sched/states.h"

#include "model/core/cpus.h"
#include "model/sched/interrupts.h"

static const struct anomaly wait_across_gap = { "waits_across_gaps",
						"waits for a CPU dropped for lost events" };
static const struct anomaly wait_without_end = { "waits_without_end",
						 "waits for a CPU dropped for missing switches" };

struct thread {
	uint64_t since_ns; /* notices have covered its life up to here */
	uint64_t woken_ns;
	struct waker waker;
	enum task_state state; /* running time is sent only when a run confirms it */
	bool is_woken;
	bool woken_early; /* by sched_waking, while it was still on its way to sleep */
	bool may_sleep;	  /* it left as LEAVES_RUNNABLE_OR_SLEEPING */
	/* With both, whole runs can be missing. A tracer that hides itself only leaves unseen. */
	bool came_unseen, left_unseen;
	bool was_seen_leaving;
	bool is_listed; /* as existing when the trace began */
};

typedef VEC(struct state_notice) state_list;

struct states {
	struct model *model;
	const struct interrupts *interrupts;
	VEC(struct thread) threads;
	VEC(uint64_t) left_ns; /* by CPU: when its task was last found to have left unseen */
	uint64_t switches, missing_switches;
	bool records_wakeups; /* a trace.dat or a text shows this only by having one */

	uint64_t last_edge_ns, next_edge_ns, edge_step_ns;
	VEC(state_list) kept; /* by task, in time order */
	const struct states *foresight;
};

/* Where state notices go: to the model's listeners, or to one. */
struct outlet {
	const struct model *model;
	listener *listen;
	void *state;
	const struct wait_notice *ending; /* the wait that ends now, if it is timed */
};

ALWAYS_INLINE void send(const struct outlet *outlet, task_id task, enum task_state state,
			uint64_t *since_ns, uint64_t end_ns)
{
	if (end_ns <= *since_ns)
		return;

	struct state_notice notice = { task, model_task(outlet->model, task)->cpu, state, *since_ns,
				       end_ns };
	if (outlet->ending && state == STATE_RUNNABLE)
		notice.cpu = outlet->ending->cpu;
	if (outlet->listen)
		outlet->listen(outlet->state, &notice);
	else
		model_notify(outlet->model, NOTICE_STATE, &notice);
	*since_ns = end_ns;
}

/* A state that began at `since` holds only until events are lost. */
ALWAYS_INLINE void send_until_gap(const struct outlet *outlet, task_id task, enum task_state state,
				  uint64_t *since_ns, uint64_t end_ns)
{
	if (UNLIKELY(model_gap_since(outlet->model, *since_ns))) {
		uint64_t gap_ns = model_next_gap_ns(outlet->model, *since_ns);

		send(outlet, task, state, since_ns, MIN(gap_ns, end_ns));
		state = STATE_UNKNOWN;
	}
	send(outlet, task, state, since_ns, end_ns);
}

static bool is_waiting(const struct thread *thread)
{
	return thread->is_woken || thread->state == STATE_RUNNABLE;
}

static uint64_t wait_begin_ns(const struct thread *thread)
{
	return thread->is_woken ? thread->woken_ns : thread->since_ns;
}

/* Until all CPUs are covered, a task can get one without a trace. */
static enum task_state state_of_wait(const struct model *model, uint64_t begin_ns)
{
	return begin_ns < model->info->coverage.from_ns ? STATE_UNKNOWN : STATE_RUNNABLE;
}

ALWAYS_INLINE void send_off_cpu(const struct outlet *outlet, task_id task, struct thread *thread,
				uint64_t end_ns)
{
	enum task_state state = thread->state == STATE_RUNNING ? STATE_UNKNOWN : thread->state;

	if (state == STATE_RUNNABLE)
		state = state_of_wait(outlet->model, thread->since_ns);
	send_until_gap(outlet, task, state, &thread->since_ns,
		       thread->is_woken ? MIN(thread->woken_ns, end_ns) : end_ns);
	if (thread->is_woken)
		send_until_gap(outlet, task, state_of_wait(outlet->model, thread->woken_ns),
			       &thread->since_ns, end_ns);
}

static bool lacks_events_since(const struct model *model, uint64_t begin_ns)
{
	return model_gap_since(model, begin_ns) || begin_ns < model->info->coverage.from_ns;
}

/* For a thread that is known to be off its CPU. Lost events would explain it otherwise. */
static void notice_unseen_leaving(const struct model *model, struct thread *thread)
{
	if (UNLIKELY(thread->state == STATE_RUNNING) &&
	    !lacks_events_since(model, thread->since_ns))
		thread->left_unseen = true;
}

/*
 * A tracer that follows some tasks shows the others only where they meet those. It misses most
 * switches, and never sees one of the others leave.
 */
ALWAYS_INLINE bool may_have_run_unseen(const struct states *states, const struct thread *thread)
{
	if (LIKELY(wait_begin_ns(thread) >= states->model->missing_switch_ns) ||
	    !is_waiting(thread))
		return false;
	return (thread->left_unseen && thread->came_unseen) ||
	       (!thread->was_seen_leaving && states->missing_switches > states->switches / 2);
}

/* The thread may have run unseen since it began to wait, so nothing is known from there on. */
static COLD void abandon_wait(const struct outlet *outlet, task_id task, struct thread *thread)
{
	if (thread->is_woken)
		send_off_cpu(outlet, task, thread, thread->woken_ns);
	thread->state = STATE_UNKNOWN;
	thread->is_woken = false;
}

ALWAYS_INLINE void send_run(const struct outlet *outlet, struct thread *thread,
			    const struct run_notice *run)
{
	send(outlet, run->task, STATE_UNKNOWN, &thread->since_ns, run->begin_ns);
	send(outlet, run->task, STATE_RUNNING, &thread->since_ns, run->end_ns);
}

/* Its fork may be among the lost events, so its life counts only from when it is first seen. */
static bool may_be_unborn(const struct model *model, const struct thread *thread)
{
	return UNLIKELY(!thread->since_ns) && model->gaps.count && !thread->is_listed;
}

static struct thread *thread_seen_at(struct states *states, task_id task, uint64_t time_ns)
{
	struct thread *thread = VEC_REACH(&states->threads, task);

	if (may_be_unborn(states->model, thread))
		thread->since_ns = time_ns;
	return thread;
}

static struct thread *thread_of(struct states *states, task_id task)
{
	return thread_seen_at(states, task, states->model->now_ns);
}

static void on_known_task(void *state, const void *notice)
{
	const struct life_notice *known = notice;

	VEC_REACH(&((struct states *)state)->threads, known->task)->is_listed |=
		!known->event->known_task.name_is_hint;
}

static void on_known_state(void *state, const void *notice)
{
	static const enum task_state states_by_note[] = { [KNOWN_RUNNING] = STATE_RUNNING,
							  [KNOWN_PREEMPTED] = STATE_RUNNABLE,
							  [KNOWN_WOKEN] = STATE_SLEEPING,
							  [KNOWN_SLEEPING] = STATE_SLEEPING,
							  [KNOWN_BLOCKED] = STATE_BLOCKED };
	struct states *states = state;
	const struct life_notice *known = notice;
	const struct note_fields *note = &known->event->note;
	struct thread *thread = VEC_REACH(&states->threads, known->task);

	if (thread->state || thread->is_woken || thread->since_ns ||
	    known_state_of(note->flags) >= ARRAY_SIZE(states_by_note))
		return;
	send(&(struct outlet){ states->model }, known->task, STATE_UNKNOWN, &thread->since_ns,
	     MIN(note->number, states->model->now_ns));
	thread->state = states_by_note[known_state_of(note->flags)];
	thread->is_woken = known_state_of(note->flags) == KNOWN_WOKEN;
	thread->woken_ns = thread->since_ns;
	thread->was_seen_leaving = thread->is_listed = true;
}

static void on_run(void *state, const void *notice)
{
	struct states *states = state;
	const struct run_notice *run = notice;

	if (task_is_thread(run->task))
		send_run(&(struct outlet){ states->model },
			 thread_seen_at(states, run->task, run->begin_ns), run);
}

static bool runs_elsewhere(const struct model *model, task_id task, uint32_t cpu)
{
	uint32_t last = model_task(model, task)->cpu;

	return last != cpu && model->cpus[last].running == task &&
	       model->cpus[last].running_since_ns == model->now_ns;
}

/* For a thread whose switch-in was not seen. If a loss explains that, its state held until then. */
static void send_unseen(struct states *states, task_id task, struct thread *thread)
{
	const struct model *model = states->model;

	if (UNLIKELY(model_gap_since(model, thread->since_ns)) &&
	    !may_have_run_unseen(states, thread))
		send_off_cpu(&(struct outlet){ model }, task, thread, model->now_ns);
	send(&(struct outlet){ model }, task, STATE_UNKNOWN, &thread->since_ns, model->now_ns);
}

static void switch_out(struct states *states, const struct switch_notice *change)
{
	static const enum task_state after[] = { [LEAVES_RUNNABLE] = STATE_RUNNABLE,
						 [LEAVES_SLEEPING] = STATE_SLEEPING,
						 [LEAVES_BLOCKED] = STATE_BLOCKED,
						 [LEAVES_DEAD] = STATE_UNKNOWN,
						 [LEAVES_RUNNABLE_OR_SLEEPING] = STATE_RUNNABLE };
	const struct model *model = states->model;
	struct thread *thread = thread_of(states, change->prev);
	enum leaving leaving = change->event->sched_switch.leaving;

	if (UNLIKELY(thread->state > STATE_RUNNING || thread->is_woken) &&
	    !lacks_events_since(model, thread->since_ns))
		thread->came_unseen = true;
	send_unseen(states, change->prev, thread);
	/* With a coarse clock, its next switch-in can come first. */
	if (UNLIKELY(runs_elsewhere(model, change->prev, change->event->cpu)))
		return;
	thread->state = after[leaving];
	thread->was_seen_leaving = true;
	thread->may_sleep = leaving == LEAVES_RUNNABLE_OR_SLEEPING;
	thread->is_woken = false;
	if (leaving == LEAVES_RUNNABLE) {
		thread->woken_early = false;
		thread->waker = (struct waker){ change->next };
	}
}

/* The early wake-up was the one that ended this sleep, which so had no length. */
static void confirm_early_wake(struct thread *thread)
{
	thread->is_woken = true;
	thread->woken_ns = thread->since_ns;
	thread->woken_early = false;
}

static void switch_in(struct states *states, const struct switch_notice *change)
{
	struct model *model = states->model;
	struct thread *thread = thread_of(states, change->next);

	if (thread->woken_early && thread->state > STATE_RUNNABLE && !states->records_wakeups)
		confirm_early_wake(thread);
	notice_unseen_leaving(model, thread);
	if (may_have_run_unseen(states, thread)) {
		model_count(model, &wait_without_end);
		abandon_wait(&(struct outlet){ model }, change->next, thread);
	}

	struct wait_notice wait = {
		change->next,	   change->event->cpu,	  change->event->sched_switch.next_prio,
		!thread->is_woken, wait_begin_ns(thread), thread->waker
	};
	bool is_timed = is_waiting(thread) && LIKELY(!lacks_events_since(model, wait.begin_ns));
	if (is_timed)
		model_notify(model, NOTICE_WAIT, &wait);
	else if (is_waiting(thread) && model->now_ns >= model->info->coverage.from_ns)
		model_count(model, &wait_across_gap);
	if (thread->state != STATE_RUNNING || thread->is_woken)
		send_off_cpu(&(struct outlet){ model, .ending = is_timed ? &wait : NULL },
			     change->next, thread, model->now_ns);
	thread->state = STATE_RUNNING;
	thread->is_woken = thread->woken_early = thread->may_sleep = false;
}

static void on_switch(void *state, const void *notice)
{
	struct states *states = state;
	const struct switch_notice *change = notice;

	states->switches++;
	states->missing_switches += states->model->missing_switch_ns == states->model->now_ns;
	if (task_is_thread(change->prev))
		switch_out(state, change);
	if (task_is_thread(change->next))
		switch_in(state, change);
}

static struct waker waker_of(const struct states *states, const struct event *event)
{
	const struct interrupt *interrupt = interrupts_innermost(states->interrupts, event);
	task_id actor = interrupts_actor(states->interrupts, event);

	/* The idle task wakes nobody: that is an interrupt which was not recorded. */
	if (actor == TASK_IDLE)
		return (struct waker){ TASK_HARDIRQ };
	if (interrupt && interrupts_stand_in(states->interrupts, event) == actor)
		return (struct waker){ actor, interrupt->name };
	return (struct waker){ actor };
}

/*
 * Any event can show that a CPU's task left unseen. Only wake-ups are heeded, as every command that
 * times waits reads those, and so all agree.
 */
static void check_running(struct states *states, uint32_t number)
{
	const struct cpu *cpu = &states->model->cpus[number];

	if (UNLIKELY(cpu->current != cpu->running))
		*VEC_REACH(&states->left_ns, number) = states->model->now_ns;
}

static bool is_on_cpu(const struct states *states, task_id task)
{
	uint32_t number = model_task(states->model, task)->cpu;
	const struct cpu *cpu = &states->model->cpus[number];

	return cpu->running == task && (number >= states->left_ns.count ||
					states->left_ns.items[number] <= cpu->running_since_ns);
}

/* A waiting thread is woken. False if it is still in the same wait. */
static bool end_stale_wait(struct states *states, task_id task, struct thread *thread,
			   bool is_waking)
{
	struct model *model = states->model;
	struct outlet outlet = { model };

	if (UNLIKELY(lacks_events_since(model, wait_begin_ns(thread)))) {
		send_off_cpu(&outlet, task, thread, model->now_ns);
		return true;
	}
	/* The kernel wakes only a sleeper, and a woken thread must run to become one again. */
	if (LIKELY(!is_waking || !thread->is_woken || thread->woken_ns == model->now_ns))
		return false;
	model_count(model, &wait_without_end);
	thread->came_unseen = thread->left_unseen = true;
	abandon_wait(&outlet, task, thread);
	return true;
}

static void on_wake(void *state, const void *notice)
{
	struct states *states = state;
	const struct model *model = states->model;
	const struct life_notice *wake = notice;
	struct thread *thread = thread_of(states, wake->task);
	bool is_waking = wake->event->kind == EV_WAKING;

	states->records_wakeups |= wake->event->kind == EV_WAKEUP;
	check_running(states, wake->event->cpu);
	/* After a loss, only the event's own task shows who runs. */
	if (is_on_cpu(states, wake->task) || UNLIKELY(wake->task == model->current)) {
		thread->woken_early = is_waking && wake->task != model->current;
		if (is_waking)
			thread->waker = waker_of(states, wake->event);
		return;
	}
	notice_unseen_leaving(model, thread);
	if (thread->may_sleep) {
		thread->state = STATE_SLEEPING;
		thread->may_sleep = false;
	}
	if (is_waiting(thread) && !end_stale_wait(states, wake->task, thread, is_waking))
		return;
	if (thread->woken_early && !is_waking && thread->state > STATE_RUNNABLE) {
		confirm_early_wake(thread);
		return;
	}
	thread->is_woken = true;
	thread->woken_early = false;
	thread->woken_ns = model->now_ns;
	thread->waker = waker_of(states, wake->event);
	model_notify(model, NOTICE_WOKEN, wake);
}

static void on_fork(void *state, const void *notice)
{
	struct states *states = state;
	const struct fork_notice *fork = notice;

	if (fork->is_first)
		*thread_of(states, fork->child) =
			(struct thread){ .since_ns = states->model->now_ns,
					 .state = STATE_SLEEPING };
}

static void on_death(void *state, const void *notice)
{
	struct states *states = state;
	task_id task = ((const struct life_notice *)notice)->task;

	send_unseen(states, task, thread_of(states, task));
}

/* As when another tracer took only some CPUs: a woken task can run there without a trace. */
static bool has_silent_cpu(const struct model *model)
{
	const struct recording *recording = &model->info->recording;

	for (uint32_t cpu = 0; cpu < MIN(model->info->machine.cpu_count, MOST_CPUS); cpu++)
		if (!model->cpus[cpu].has_switched)
			return !recording->has_subject_only && !recording->recorder_pids.count;
	return coverage_lacks_switches(&model->info->coverage);
}

void states_show_open_of(const struct states *states, task_id task, uint64_t end_ns,
			 listener *listen, void *state)
{
	const struct model *model = states->model;
	struct outlet outlet = { model, listen, state };
	struct thread thread = { 0 };

	if (!task_is_thread(task) || model_task(model, task)->is_dead)
		return;
	if (task < states->threads.count)
		thread = states->threads.items[task];

	struct run_notice run = cpus_open_run(model, model_task(model, task)->cpu, end_ns);
	if (may_be_unborn(model, &thread))
		thread.since_ns = run.task == task ? run.begin_ns : end_ns;
	if (run.task == task) {
		send_run(&outlet, &thread, &run);
		return;
	}
	if (!model_task(model, task)->has_run)
		thread.came_unseen = thread.left_unseen = true;
	if (may_have_run_unseen(states, &thread) || (thread.is_woken && has_silent_cpu(model)))
		abandon_wait(&outlet, task, &thread);
	send_off_cpu(&outlet, task, &thread, end_ns);
}

static void copy_state(void *last, const void *notice)
{
	*(struct state_notice *)last = *(const struct state_notice *)notice;
}

struct state_notice states_last(const struct states *states, task_id task, uint64_t end_ns)
{
	struct state_notice last = { 0 };

	states_show_open_of(states, task, end_ns, copy_state, &last);
	return last;
}

bool states_open_wait(const struct states *states, task_id task, uint64_t end_ns,
		      struct wait_notice *ret)
{
	struct state_notice last = states_last(states, task, end_ns);

	if (last.state != STATE_RUNNABLE)
		return false;

	const struct thread *thread = &states->threads.items[task];
	*ret = (struct wait_notice){ task,	    last.cpu,	  NO_PRIORITY, !thread->is_woken,
				     last.begin_ns, thread->waker };
	return true;
}

static void keep_state(void *state, const void *opaque)
{
	const struct state_notice *notice = opaque;
	state_list *kept = VEC_REACH(&((struct states *)state)->kept, notice->task);

	VEC_PUSH(kept, *notice);
}

static void keep_if_past_edge(void *state, const void *notice)
{
	struct states *states = state;
	uint64_t now_ns = states->model->now_ns;

	if (UNLIKELY(now_ns >= states->next_edge_ns)) {
		states->last_edge_ns =
			now_ns - (now_ns - states->next_edge_ns) % states->edge_step_ns;
		states->next_edge_ns = add_saturating(states->last_edge_ns, states->edge_step_ns);
	}
	if (((const struct state_notice *)notice)->begin_ns < states->last_edge_ns)
		keep_state(state, notice);
}

void states_keep_at_edges(struct states *states, uint64_t first_ns, uint64_t step_ns)
{
	states->next_edge_ns = first_ns;
	states->edge_step_ns = step_ns;
	model_listen(states->model, NOTICE_STATE, keep_if_past_edge, states);
}

void states_keep_last(struct states *states, uint64_t end_ns)
{
	states_show_open(states, end_ns, keep_state, states);
}

/* The first kept state that has not been sent. The task may be one that this pass has not met. */
static size_t first_foreseen(const struct states *states, task_id task)
{
	const state_list *kept = &states->foresight->kept.items[task];
	uint64_t since_ns = task < states->threads.count ? states->threads.items[task].since_ns : 0;
	size_t low = 0, high = kept->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (kept->items[middle].end_ns <= since_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t states_task_count(const struct states *states)
{
	return states->foresight ? states->foresight->kept.count : states->model->tasks.all.count;
}

void states_show_task(const struct states *states, task_id task, uint64_t end_ns, listener *listen,
		      void *state)
{
	if (!states->foresight) {
		states_show_open_of(states, task, end_ns, listen, state);
		return;
	}

	const state_list *kept = &states->foresight->kept.items[task];
	for (size_t at = first_foreseen(states, task);
	     at < kept->count && kept->items[at].begin_ns < end_ns; at++) {
		struct state_notice notice = kept->items[at];

		notice.end_ns = MIN(notice.end_ns, end_ns);
		listen(state, &notice);
	}
}

void states_show_open(const struct states *states, uint64_t end_ns, listener *listen, void *state)
{
	for (task_id task = FIRST_THREAD; task < states_task_count(states); task++)
		states_show_task(states, task, end_ns, listen, state);
}

static struct outlook foreseen_outlook(const struct states *states, task_id task, uint64_t end_ns)
{
	const state_list *kept = &states->foresight->kept.items[task];
	size_t at = first_foreseen(states, task);

	if (at == kept->count)
		return OUTLOOK_GONE;
	if (kept->items[at].begin_ns >= end_ns)
		return (struct outlook){ .until_ns = add_saturating(kept->items[at].begin_ns, 1) };
	for (; at < kept->count && kept->items[at].begin_ns < end_ns; at++)
		if (kept->items[at].state == STATE_RUNNING ||
		    kept->items[at].state == STATE_RUNNABLE)
			return OUTLOOK_BUSY;
	return (struct outlook){ .until_ns = kept->items[at - 1].end_ns, .is_dormant = true };
}

struct outlook states_outlook(const struct states *states, task_id task, uint64_t end_ns)
{
	if (states->foresight)
		return foreseen_outlook(states, task, end_ns);
	if (model_task(states->model, task)->is_dead)
		return OUTLOOK_GONE;

	struct thread thread = { 0 };
	if (task < states->threads.count)
		thread = states->threads.items[task];
	if (is_waiting(&thread) || thread.state == STATE_RUNNING || thread.since_ns >= end_ns ||
	    (!thread.since_ns && !thread.is_listed))
		return OUTLOOK_BUSY;
	return (struct outlook){ .until_ns = UINT64_MAX, .is_dormant = true };
}

static void init(void *state)
{
	struct states *states = state;
	struct model *model = states->model;

	states->interrupts = model_use(model, &interrupts_part);
	states->records_wakeups = model->info->coverage.declared.has[EV_WAKEUP];
	states->foresight = model->foresight ? model_find(model->foresight, &states_part) : NULL;
}

static void deinit(void *state)
{
	struct states *states = state;

	VEC_FOR_EACH(kept, &states->kept)
		VEC_FREE(kept);
	VEC_FREE(&states->kept);
	VEC_FREE(&states->left_ns);
	VEC_FREE(&states->threads);
}

const struct model_part states_part = {
	.strand = STRAND_CPUS,
	.reads = KINDS(EV_WAKING... EV_WAKEUP_NEW),
	.consults = PARTS(&interrupts_part),
	.state_size = sizeof(struct states),
	.init = init,
	.on[NOTICE_RUN] = on_run,
	.on[NOTICE_SWITCH] = on_switch,
	.on[NOTICE_WAKE] = on_wake,
	.on[NOTICE_KNOWN_TASK] = on_known_task,
	.on[NOTICE_OF(EV_KNOWN_STATE)] = on_known_state,
	.on[NOTICE_FORK] = on_fork,
	.on[NOTICE_DEATH] = on_death,
	.deinit = deinit,
};
