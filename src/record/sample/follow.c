/* Applies process events and exit records. */
#include "record/sample/tracker.h"

/* So that a storm of forks cannot keep the ticks from happening. */
#define EVENTS_PER_CALL 1024
/* More than the kernel's queue holds. */
#define LOOK_AHEAD_RECORDS 32768
#define LOOK_AHEAD_EVENTS 32768
/* From a task's start, as /proc rounds it, to the report of its fork. */
#define LONGEST_FORK_NS ((int64_t)NS_PER_SECOND)

static void note_overflow(struct tracker *tracker, const char *what)
{
	tracker->overflow_count++;
	journal_lost(tracker->journal, what, 0);
}

/* Keeps counts above 0 in the map. */
static void add_to_count(struct map *counts, pid_t major, pid_t minor, int change)
{
	uint32_t before = map_remove(counts, (uint64_t)major, (uint64_t)minor);
	int count = (before == MAP_MISSING ? 0 : (int)before) + change;

	if (count > 0)
		map_set(counts, (uint64_t)major, (uint64_t)minor, (uint32_t)count);
}

static bool hold_next_event(struct tracker *tracker)
{
	struct task_event event;
	enum receipt receipt;

	while ((receipt = connector_next(tracker->sources->connector, &event)) ==
	       RECEIVED_OVERFLOW) {
		note_overflow(tracker, "process_events");
		tracker->needs_scan = true;
	}
	if (receipt != RECEIVED)
		return false;
	VEC_PUSH(&tracker->events, event);
	if (event.kind == TASK_FORKED)
		add_to_count(&tracker->coming_forks, event.tid, 0, 1);
	return true;
}

static bool take_event(struct tracker *tracker, struct task_event *ret)
{
	if (tracker->events_head > tracker->events.count / 2) {
		tracker->events.count -= tracker->events_head;
		memmove(tracker->events.items, tracker->events.items + tracker->events_head,
			tracker->events.count * sizeof(*ret));
		tracker->events_head = 0;
	}
	if (tracker->events_head == tracker->events.count && !hold_next_event(tracker))
		return false;
	*ret = tracker->events.items[tracker->events_head++];
	if (ret->kind == TASK_FORKED)
		add_to_count(&tracker->coming_forks, ret->tid, 0, -1);
	return true;
}

bool tracker_id_has_passed_on(struct tracker *tracker, pid_t tid)
{
	while (tracker->sources->connector &&
	       tracker->events.count - tracker->events_head < LOOK_AHEAD_EVENTS &&
	       hold_next_event(tracker))
		continue;
	return map_get(&tracker->coming_forks, (uint64_t)tid, 0) != MAP_MISSING;
}

static bool receive_record(struct tracker *tracker, struct thread_record *ret)
{
	struct taskstats_link *link = &tracker->sources->taskstats;
	enum receipt receipt = RECEIVED_NOTHING;

	while (link->exits && (receipt = taskstats_next_exit(link, ret)) == RECEIVED_OVERFLOW)
		note_overflow(tracker, "exit_records");
	return receipt == RECEIVED;
}

static void drop_taken_records(struct tracker *tracker)
{
	struct early_record *items = tracker->early.items;

	while (tracker->early_head < tracker->early.count && !items[tracker->early_head].record.tid)
		tracker->early_head++;
	if (tracker->early_head <= tracker->early.count / 2)
		return;
	tracker->early.count -= tracker->early_head;
	memmove(items, items + tracker->early_head, tracker->early.count * sizeof(*items));
	tracker->early_head = 0;
}

/* Records come in nearly the order of the events, so the kernel's queue does the holding. */
bool tracker_take_record(struct tracker *tracker, pid_t tid, struct thread_record *ret)
{
	for (size_t i = tracker->early_head; i < tracker->early.count; i++) {
		struct thread_record *record = &tracker->early.items[i].record;

		if (record->tid == tid) {
			*ret = *record;
			record->tid = 0;
			drop_taken_records(tracker);
			return true;
		}
	}
	while (receive_record(tracker, ret)) {
		if (ret->tid == tid)
			return true;
		VEC_PUSH(&tracker->early, (struct early_record){ *ret, monotonic_ns() });
	}
	return false;
}

static bool hold_next_record(struct tracker *tracker)
{
	struct thread_record record;

	if (!receive_record(tracker, &record))
		return false;
	VEC_PUSH(&tracker->early, (struct early_record){ record, monotonic_ns() });
	return true;
}

static const struct early_record *find_record_of(struct tracker *tracker, pid_t pid)
{
	for (size_t i = tracker->early_head; i < tracker->early_head + LOOK_AHEAD_RECORDS; i++) {
		if (i == tracker->early.count && !hold_next_record(tracker))
			break;
		if (tracker->early.items[i].record.tid == pid)
			return &tracker->early.items[i];
	}
	return NULL;
}

/* A parent that is gone from /proc as well has its record further back in the queue. */
static struct process *add_from_record(struct tracker *tracker, struct early_record early,
				       unsigned depth)
{
	const struct thread_record *record = &early.record;

	if (record->ppid && !tracker_adopt_parent(tracker, record->ppid) &&
	    depth < ANCESTOR_LIMIT) {
		const struct early_record *parent = find_record_of(tracker, record->ppid);

		if (parent && parent->record.pid == record->ppid)
			add_from_record(tracker, *parent, depth + 1);
	}
	if (tracker_find(tracker, record->pid) || !tracker_wants_child_of(tracker, record->ppid))
		return tracker_find(tracker, record->pid);
	return tracker_add(tracker, record->pid, record->ppid,
			   (int64_t)(early.received_ns - record->process_age_ns), record->comm);
}

static struct process *owner_of(struct tracker *tracker, const struct early_record *early)
{
	const struct thread_record *record = &early->record;

	/* An old kernel does not say whether it was a thread or a process. */
	if (!record->pid)
		return tracker_find(tracker, record->tid);
	/* A thread's record can trail that of the last one. */
	if (!record->is_last && !tracker_find(tracker, record->pid) &&
	    tracker_ended_recently(tracker, record->pid))
		return NULL;

	struct process *process = record->is_last ? tracker_find(tracker, record->pid)
						  : tracker_adopt(tracker, record->pid);
	return process ? process : add_from_record(tracker, *early, 0);
}

static void apply_stray_record(struct tracker *tracker, const struct early_record *early)
{
	const struct thread_record *record = &early->record;
	struct process *process = owner_of(tracker, early);

	if (!process)
		return;

	struct thread *thread = process_find_thread(process, record->tid);
	if (!thread || thread->is_finished)
		thread = process_add_thread(process, record->tid);
	tracker_finish_thread(tracker, process, thread, record, early->received_ns);
	if (record->is_last)
		tracker_end(tracker, process, early->received_ns, (int)record->exit_status);
}

bool tracker_apply_stray_records(struct tracker *tracker, uint64_t before_ns)
{
	for (int i = 0; i < EVENTS_PER_CALL; i++) {
		if (tracker->early_head == tracker->early.count && !hold_next_record(tracker))
			return true;

		struct early_record early = tracker->early.items[tracker->early_head];
		if (early.received_ns >= before_ns)
			return true;
		tracker->early.items[tracker->early_head].record.tid = 0;
		drop_taken_records(tracker);
		apply_stray_record(tracker, &early);
	}
	return false;
}

int tracker_finish_unreported(struct tracker *tracker, struct process *process,
			      struct thread *thread, uint64_t time_ns)
{
	struct thread_record record;
	bool found = tracker_take_record(tracker, thread->tid, &record);

	if (tracker->sources->connector)
		add_to_count(&tracker->owed_exits, process->pid, thread->tid, 1);
	tracker_finish_thread(tracker, process, thread, found ? &record : NULL, time_ns);
	return found ? (int)record.exit_status : STATUS_UNKNOWN;
}

static void on_new_thread(struct tracker *tracker, struct process *process,
			  const struct task_event *event)
{
	struct thread *thread = process_find_thread(process, event->tid);

	/* One that has no start was listed ahead of this event. */
	if (thread && !thread->start_ns)
		return;
	if (thread)
		tracker_finish_unreported(tracker, process, thread, event->time_ns);
	process_add_thread(process, event->tid)->start_ns = event->time_ns;
}

/* A scan can get ahead of the events, and a task is in /proc just before its event. */
static bool is_own_fork(const struct tracker *tracker, const struct process *process,
			uint64_t time_ns)
{
	return process->found_ns > time_ns ||
	       (process->awaits_fork && !tracker->overflow_count &&
		(int64_t)time_ns - process->start_ns < LONGEST_FORK_NS);
}

static void on_fork(struct tracker *tracker, const struct task_event *event)
{
	struct process *process = tracker_find(tracker, event->pid);

	if (event->tid != event->pid) {
		if (process)
			on_new_thread(tracker, process, event);
		return;
	}
	if (process && is_own_fork(tracker, process, event->time_ns)) {
		process->awaits_fork = false;
		return;
	}
	/* If the last holder's record was lost, one under its PID may be the new one's. */
	if (process && tracker->overflow_count)
		VEC_FOR_EACH(thread, &process->threads)
			thread->tid = -1;
	if (process)
		tracker_end(tracker, process, event->time_ns, STATUS_UNKNOWN);
	if (!tracker->tasks_only)
		tracker_adopt_parent(tracker, event->ppid);
	if (tracker_wants_child_of(tracker, event->ppid))
		tracker_add(tracker, event->pid, event->ppid, (int64_t)event->time_ns, NULL);
}

/* A thread that calls exec kills the others, and takes over the main thread's id. */
static void promote_thread(struct tracker *tracker, struct process *process, uint64_t time_ns)
{
	struct thread_record record;
	pid_t survivor = 0;

	for (size_t i = process->threads.count; i-- > 0;) {
		struct thread *thread = &process->threads.items[i];

		if (thread->tid == process->pid || thread->is_finished)
			continue;
		if (tracker_take_record(tracker, thread->tid, &record))
			tracker_finish_thread(tracker, process, thread, &record, time_ns);
		else
			survivor = thread->tid;
	}

	struct thread *leader = process_find_thread(process, process->pid);
	if (!survivor || !leader)
		return;
	if (!leader->is_finished) {
		bool found = tracker_take_record(tracker, process->pid, &record);

		tracker_finish_thread(tracker, process, leader, found ? &record : NULL, time_ns);
	}

	struct thread *thread = process_find_thread(process, survivor);
	*leader = *thread;
	leader->tid = process->pid;
	*thread = process->threads.items[--process->threads.count];
}

/* Whether it is the report that an earlier holder of the id, which has been ended, still owes. */
static bool is_owed_exit(struct tracker *tracker, const struct thread *thread,
			 const struct task_event *event)
{
	if (!thread || thread->is_finished || event->time_ns < thread->start_ns)
		return true;
	if (event->ppid)
		return false;

	/* Once this holder has written its record, either report will do for it. */
	const struct early_record *early = find_record_of(tracker, event->tid);
	return !early || event->time_ns < thread->start_ns + early->record.age_ns;
}

/* With tasks_only, the earlier holder can be a task that was not followed. */
static bool is_foreign_exit(const struct tracker *tracker, const struct process *process,
			    const struct thread *thread, const struct task_event *event,
			    const struct thread_record *record)
{
	return tracker->tasks_only && (event->time_ns < thread->start_ns ||
				       (!event->ppid && record && record->ppid != process->ppid &&
					!tracker_wants_child_of(tracker, record->ppid)));
}

static void on_exit_event(struct tracker *tracker, struct process *process,
			  const struct task_event *event)
{
	struct thread *thread = process ? process_find_thread(process, event->tid) : NULL;
	bool is_owed = map_get(&tracker->owed_exits, (uint64_t)event->pid, (uint64_t)event->tid) !=
		       MAP_MISSING;
	struct thread_record record;

	if (is_owed && is_owed_exit(tracker, thread, event)) {
		add_to_count(&tracker->owed_exits, event->pid, event->tid, -1);
		return;
	}

	bool found = tracker_take_record(tracker, event->tid, &record);
	if (!thread && found && tracker->overflow_count) {
		apply_stray_record(tracker, &(struct early_record){ record, event->time_ns });
		return;
	}
	if (!thread || thread->is_finished ||
	    is_foreign_exit(tracker, process, thread, event, found ? &record : NULL))
		return;
	tracker_finish_thread(tracker, process, thread, found ? &record : NULL, event->time_ns);
	/* With threads that we may not know of, it ends when /proc no longer has it. */
	if (!process->live_threads && (!process->threads_are_unsure || (found && record.is_last)))
		tracker_end(tracker, process, event->time_ns,
			    (int)(is_owed && found ? record.exit_status : event->exit_status));
}

static void apply_event(struct tracker *tracker, struct task_event *event)
{
	struct process *process = tracker_find(tracker, event->pid);

	event->time_ns = MAX(event->time_ns, tracker->journal->origin_ns);
	/* The kernel's stamps know nothing of time namespaces. */
	event->time_ns = MIN(event->time_ns, monotonic_ns());

	if (event->kind == TASK_FORKED) {
		on_fork(tracker, event);
	} else if (event->kind == TASK_EXITED) {
		on_exit_event(tracker, process, event);
	} else if (process && event->kind == TASK_EXECUTED) {
		promote_thread(tracker, process, event->time_ns);
		tracker_note_program(tracker, process, event->time_ns, true);
	} else if (process && event->tid == event->pid) {
		tracker_rename(tracker, process, event->time_ns, event->comm);
	}
}

bool tracker_follow(struct tracker *tracker)
{
	struct task_event event;

	if (!tracker->sources->connector)
		return tracker_apply_stray_records(tracker, UINT64_MAX);
	for (int i = 0; i < EVENTS_PER_CALL; i++) {
		if (!take_event(tracker, &event))
			return true;
		apply_event(tracker, &event);
	}
	return false;
}
