#include "model/core/cpus.h"

#include "base/text.h"
#include "model/core/core.h"

static const struct anomaly missing_switch = {
	"missing_switches", "context switches that the trace implies but lacks"
};

static void set_current(struct cpu *cpu, task_id task, int32_t tid)
{
	cpu->current = task;
	cpu->current_tid = tid;
}

void cpus_start_with(struct model *model, const first_tasks *first)
{
	for (uint32_t number = 0; number < first->count; number++) {
		const struct first_task *found = &first->items[number];
		struct cpu *cpu = &model->cpus[number];

		if (!found->known || cpu->has_switched)
			continue;
		cpu->running = tasks_get(&model->tasks, found->tid);
		set_current(cpu, cpu->running, found->tid);
		tasks_set_name(&model->tasks, cpu->running, *found->comm ? found->comm : NULL);

		struct task *task = model_task(model, cpu->running);
		if (task->cpu >= first->count ||
		    found->switch_ns < first->items[task->cpu].switch_ns)
			task->cpu = (uint16_t)number;
	}
}

void cpus_see_task(struct model *model, struct cpu *cpu, int32_t tid)
{
	set_current(cpu, tasks_identify(&model->tasks, cpu->current, tid), tid);
	if (!cpu->has_switched && !cpu->running &&
	    (!model->info->recording.has_subject_only ||
	     model_task(model, cpu->current)->role == ROLE_SUBJECT)) {
		cpu->running = cpu->current;
		model_task(model, cpu->current)->cpu = (uint16_t)(cpu - model->cpus);
	}
}

static struct run_notice run_until(const struct model *model, uint32_t number, uint64_t end_ns)
{
	const struct cpu *cpu = &model->cpus[number];
	bool in_gap = model_cpu_gap_since(model, number, cpu->running_since_ns);

	return (struct run_notice){ in_gap ? TASK_UNKNOWN : cpu->running,
				    number,
				    cpu->has_switched ? cpu->running_prio : NO_PRIORITY,
				    MAX(cpu->running_since_ns, cpu->cut_ns),
				    end_ns,
				    NULL,
				    cpu->is_offline };
}

/*
 * A CPU's first task was switched in unseen if it was born in the trace, or ran elsewhere, as perf
 * does while it starts on each CPU in turn. In a snapshot, that can be before all CPUs are covered.
 */
static bool came_later(const struct model *model, task_id id)
{
	const struct task *task = model_task(model, id);

	return task_is_thread(id) &&
	       (task->born_ns || (task->has_run && !model->info->coverage.from_ns));
}

/* No switch ends it, so it is doubted if its task has moved on, or never had the switch-in. */
static struct run_notice unconfirmed_run(const struct model *model, uint32_t cpu, uint64_t end_ns)
{
	struct run_notice run = run_until(model, cpu, end_ns);
	const struct task *task = model_task(model, run.task);

	if (task_is_thread(run.task) &&
	    (task->cpu != cpu || (!model->cpus[cpu].has_switched && came_later(model, run.task))))
		run.task = TASK_UNKNOWN;
	/* This thread takes the CPU off line, which ends perf's events there. */
	if (task->comm && text_after(task->comm, "cpuhp/"))
		run.task = TASK_UNKNOWN;
	/* A tracer stops following a task before its last switch. */
	if (model->info->coverage.omits_tasks && task->has_exited)
		run.task = TASK_UNKNOWN;
	return run;
}

struct run_notice cpus_open_run(const struct model *model, uint32_t cpu, uint64_t end_ns)
{
	struct run_notice run = unconfirmed_run(model, cpu, end_ns);

	if (model->foresight &&
	    map_get(&model->foresight->broken_runs, cpu, run.begin_ns) != MAP_MISSING)
		run.task = TASK_UNKNOWN;
	return run;
}

void cpus_cut_run(struct model *model, task_id task)
{
	uint32_t number = model_task(model, task)->cpu;

	if (number == NO_CPU)
		return;

	struct run_notice run = cpus_open_run(model, number, model->now_ns);
	if (run.task != task || run.begin_ns >= run.end_ns)
		return;
	model_notify(model, NOTICE_RUN, &run);
	model->cpus[number].cut_ns = model->now_ns;
}

void cpus_forget(struct model *model, uint32_t number)
{
	struct cpu *cpu = &model->cpus[number];
	struct run_notice run = unconfirmed_run(model, number, model->now_ns);

	if (!run.task && model->remembers_broken_runs)
		map_set(&model->broken_runs, number, run.begin_ns, 0);
	if (run.task) {
		model_notify(model, NOTICE_RUN, &run);
		cpu->running_since_ns = model->now_ns;
	}
	cpu->running = TASK_UNKNOWN;
	cpu->has_switched = true;
	set_current(cpu, TASK_UNKNOWN, NO_TID);
}

static void on_cpu_state(void *state, const void *notice)
{
	struct model *model = state;
	const struct cpu_state_fields *fields = &((const struct event *)notice)->cpu_state;
	struct cpu *cpu = &model->cpus[fields->cpu];

	if (cpu->is_offline != fields->is_online)
		return;

	struct run_notice run = run_until(model, fields->cpu, model->now_ns);
	model_notify(model, NOTICE_RUN, &run);
	cpu->running = TASK_UNKNOWN;
	cpus_forget(model, fields->cpu);
	cpu->running_since_ns = model->now_ns;
	cpu->is_offline = !fields->is_online;
}

/* A CPU that never switches shows its task in no other way. */
static void on_known_state(void *state, const void *notice)
{
	struct model *model = state;
	const struct event *event = notice;
	enum known_state known = known_state_of(event->note.flags);
	uint32_t number = MIN(event->note.flags >> KNOWN_STATE_BITS, NO_CPU);
	task_id id = tasks_find(&model->tasks, event->note.pid);
	struct task *task = model_task(model, id);
	struct cpu *cpu = &model->cpus[number];

	if (!id || task->is_dead)
		return;
	if (number != NO_CPU && !task->has_run)
		task->cpu = (uint16_t)number;
	if (number != NO_CPU && !cpu->has_switched &&
	    (known == KNOWN_RUNNING || known == KNOWN_OFFLINE)) {
		cpu->is_offline = known == KNOWN_OFFLINE;
		cpu->running = cpu->is_offline ? TASK_UNKNOWN : id;
		cpu->running_prio = NO_PRIORITY;
		cpu->running_since_ns = model->now_ns;
		task->has_run = cpu->has_switched = true;
		set_current(cpu, cpu->running, NO_TID);
	}
	if (task_is_thread(id))
		model_notify(model, NOTICE_OF(EV_KNOWN_STATE), &(struct life_notice){ id, event });
}

/* Returns whether the run is known to be prev's. */
static bool end_run(struct model *model, const struct event *event, task_id prev)
{
	const struct cpu *cpu = &model->cpus[event->cpu];
	struct run_notice run = run_until(model, event->cpu, model->now_ns);

	run.ended_by = event;
	if (UNLIKELY(!cpu->has_switched)) {
		bool is_whole =
			!model_cpu_gap_since(model, event->cpu, 0) && !came_later(model, prev);

		if (!is_whole && model->remembers_broken_runs)
			map_set(&model->broken_runs, event->cpu, run.begin_ns, 0);
		if (is_whole)
			model_task(model, prev)->cpu = event->cpu;
		model_task(model, prev)->has_run = true;
		run.task = is_whole ? prev : TASK_UNKNOWN;
		run.prio = event->sched_switch.prev_prio;
	} else if (UNLIKELY(run.task != prev && run.task)) {
		model_count(model, &missing_switch);
		model->missing_switch_ns = model->now_ns;
		if (model->remembers_broken_runs)
			map_set(&model->broken_runs, event->cpu, run.begin_ns, 0);
		run.task = TASK_UNKNOWN;
	}
	model_notify(model, NOTICE_RUN, &run);
	return run.task && cpu->has_switched;
}

/* False if the switch has no counters, or they are the CPU's first. */
static bool advance_counters(struct model *model, const struct event *event, uint64_t *ret_deltas)
{
	const struct event_extra *extra = model_at(model, event->extra);
	const struct integer_array *now = extra ? model_at(model, extra->counters) : NULL;
	struct cpu *cpu = &model->cpus[event->cpu];
	bool had_any = cpu->counters;

	if (!now)
		return false;
	if (!had_any)
		cpu->counters =
			arena_alloc(&model->texts.storage, MOST_COUNTERS * sizeof(uint64_t));
	for (size_t i = 0; i < now->count; i++) {
		/* A counter that went back was reset. */
		ret_deltas[i] = now->items[i] - MIN(cpu->counters[i], now->items[i]);
		cpu->counters[i] = now->items[i];
	}
	return had_any;
}

static void on_switch(void *state, const void *notice)
{
	struct model *model = state;
	const struct event *event = notice;
	const struct switch_fields *fields = &event->sched_switch;
	struct tasks *tasks = &model->tasks;
	struct cpu *cpu = &model->cpus[event->cpu];
	struct switch_notice change = { .prev = cpu->current, .event = event };
	uint64_t deltas[MOST_COUNTERS];
	bool follows_last = false;

	if (UNLIKELY(fields->prev_tid != cpu->current_tid || !change.prev))
		change.prev = tasks_identify(tasks, change.prev, fields->prev_tid);
	change.next = tasks_get(tasks, fields->next_tid);
	see_name(model, change.prev, fields->prev_comm);
	see_name(model, change.next, fields->next_comm);
	model->current = change.prev;
	if (fields->prev_cgroup)
		moves_see_task_in(model, change.prev, fields->prev_cgroup);

	if (LIKELY(event->cpu != NO_CPU))
		follows_last = end_run(model, event, change.prev);
	if (UNLIKELY(model->info->coverage.counter_names.count) &&
	    advance_counters(model, event, deltas) && follows_last)
		change.counter_deltas = deltas;
	model_notify(model, NOTICE_SWITCH, &change);
	if (UNLIKELY(fields->leaving == LEAVES_DEAD))
		lives_end(model, change.prev, event);

	struct task *next = model_task(model, change.next);
	next->cpu = event->cpu;
	next->has_run = cpu->has_switched = true;
	cpu->is_offline = false;
	cpu->running = change.next;
	cpu->running_prio = fields->next_prio;
	cpu->running_since_ns = model->now_ns;
	/* A thread's pid comes with its next event. */
	set_current(cpu, change.next, fields->next_tid);
	if (UNLIKELY(next->pid == NO_TID) && model->info->dialect.events_name_task)
		cpu->current_tid = NO_TID;
}

/*
 * Where only the subject was recorded, nothing tells when another task leaves the CPU again. And a
 * switch between two of the subject's tasks is told a second time, as one from NO_TID.
 */
static void on_switch_of_subject(void *state, const void *notice)
{
	struct model *model = state;
	struct event event = *(const struct event *)notice;
	struct switch_fields *fields = &event.sched_switch;
	task_id next = tasks_find(&model->tasks, fields->next_tid);

	if (fields->prev_tid == NO_TID) {
		if (next && model->cpus[event.cpu].has_switched &&
		    model->cpus[event.cpu].running == next)
			return;
	} else if (model_task(model, next)->role != ROLE_SUBJECT ||
		   model_task(model, next)->is_dead) {
		fields->next_tid = NO_TID;
	}
	on_switch(model, &event);
}

static void on_filtered_switch(void *state, const void *notice)
{
	struct model *model = state;
	const struct switch_filter *filter = &model->info->coverage.switch_filter;
	struct cpu *cpu = &model->cpus[((const struct event *)notice)->cpu];

	on_switch(model, notice);
	model_task(model, model->current)->was_switched_out = true;

	/* Only a task that is followed shows its own switches, and its forks. */
	const struct task *next = model_task(model, cpu->running);
	if ((model->info->coverage.omits_tasks && !next->was_switched_out && !next->born_ns) ||
	    !switch_filter_fits(filter, next->tid, next->comm))
		cpu->running = TASK_UNKNOWN;
}

void cpus_attach(struct model *model)
{
	bool is_filtered = coverage_lacks_switches(&model->info->coverage);

	/* The first switch shown need not be a CPU's first, so it says nothing of the time before.
	 */
	for (uint32_t number = 0; is_filtered && number < MOST_CPUS; number++)
		model->cpus[number].has_switched = true;
	model_listen(model, EV_CPU_STATE, on_cpu_state, model);
	model_listen(model, EV_KNOWN_STATE, on_known_state, model);
	model_listen(model, EV_SWITCH,
		     model->info->recording.has_subject_only ? on_switch_of_subject
		     : is_filtered			     ? on_filtered_switch
							     : on_switch,
		     model);
}
