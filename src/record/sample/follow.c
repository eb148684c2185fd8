/* Applies process events and exit records. */
#include "record/sample/tracker.h"

/* So that a storm of forks cannot keep the ticks from happening. */
#define EVENTS_PER_CALL 1024
/* More than the kernel's queue holds. */
#define LOOK_AHEAD_RECORDS 32768

static void note_overflow(struct tracker *tracker, const char *what)
{
	tracker->overflow_count++;
	journal_lost(tracker->journal, what, 0);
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
	if (!tracker_find(tracker, record->pid) && tracker_ended_recently(tracker, record->pid))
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

static void on_fork(struct tracker *tracker, const struct task_event *event)
{
	struct process *process = tracker_find(tracker, event->pid);

	if (event->tid != event->pid) {
		if (process && !process_find_thread(process, event->tid))
			process_add_thread(process, event->tid)->start_ns = event->time_ns;
		return;
	}
	/* A scan can get ahead of the events, and a task is in /proc just before its event. */
	if (process && process->found_ns &&
	    (process->found_ns > event->time_ns || !tracker->overflow_count))
		return;
	/* The exit of the PID's last holder was lost, and a record under it may be the new one's.
	 */
	if (process) {
		VEC_FOR_EACH(thread, &process->threads)
			thread->tid = -1;
		tracker_end(tracker, process, event->time_ns, STATUS_UNKNOWN);
	}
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

static void on_exit_event(struct tracker *tracker, struct process *process,
			  const struct task_event *event)
{
	struct thread *thread = process ? process_find_thread(process, event->tid) : NULL;
	struct thread_record record;
	bool found = tracker_take_record(tracker, event->tid, &record);

	if (!thread && found && tracker->overflow_count) {
		apply_stray_record(tracker, &(struct early_record){ record, event->time_ns });
		return;
	}
	if (!thread || thread->is_finished)
		return;
	tracker_finish_thread(tracker, process, thread, found ? &record : NULL, event->time_ns);
	/* With threads that we may not know of, it ends when /proc no longer has it. */
	if (!process->live_threads && (!process->threads_are_unsure || (found && record.is_last)))
		tracker_end(tracker, process, event->time_ns, (int)event->exit_status);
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
		enum receipt receipt = connector_next(tracker->sources->connector, &event);

		if (receipt == RECEIVED_NOTHING)
			return true;
		if (receipt == RECEIVED) {
			apply_event(tracker, &event);
			continue;
		}
		note_overflow(tracker, "process_events");
		tracker->needs_scan = true;
	}
	return false;
}
