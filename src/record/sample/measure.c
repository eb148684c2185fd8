/*
 * A round of sampling. Next to nothing about a process changes unless it runs, so one reading of
 * its CPU clock, which costs far less than a file of /proc, dismisses each one that is idle.
 */
#include "record/sample/tracker.h"

#define THREADS_PER_TICK 16
/* An exit event follows its record by the time that it takes to free the process's memory. */
#define STRAY_AFTER_NS (2 * NS_PER_SECOND)

/* What clock_getcpuclockid() returns, without the system call that it makes to check. */
static clockid_t cpu_clock_of(pid_t pid)
{
	return (clockid_t)(~(unsigned)pid << 3 | 2);
}

static int compare_entries(const void *a, const void *b)
{
	return COMPARE(((const struct task_entry *)a)->id, ((const struct task_entry *)b)->id);
}

static void list_threads(struct tracker *tracker, struct process *process)
{
	task_list *listing = &tracker->listing;
	struct thread_record record;

	process->threads_are_unsure = !tracker->sources->connector;
	if (process->status.threads <= 1 && process->threads.count == 1)
		return;
	if (!procfs_list(&tracker->sources->procfs, process->pid, listing) || !listing->count)
		return;
	VEC_SORT(listing, compare_entries);
	for (size_t i = process->threads.count; i-- > 0;) {
		struct thread *thread = &process->threads.items[i];
		pid_t tid = thread->tid;
		struct task_entry *entry = bsearch(&(struct task_entry){ tid }, listing->items,
						   listing->count, sizeof(*entry), compare_entries);

		if (entry)
			entry->inode = 0;
		else if (thread->is_finished)
			*thread = process->threads.items[--process->threads.count];
		else
			tracker_finish_thread(tracker, process, thread,
					      tracker_take_record(tracker, tid, &record) ? &record
											 : NULL,
					      monotonic_ns());
	}
	VEC_FOR_EACH(entry, listing)
		if (entry->inode)
			process_add_thread(process, entry->id);
}

static void read_threads(struct tracker *tracker, struct process *process)
{
	struct sources *sources = tracker->sources;
	struct thread_record record;
	uint64_t peak_bytes = 0;

	if (process->threads_are_unsure)
		list_threads(tracker, process);
	VEC_FOR_EACH(thread, &process->threads) {
		if (thread->is_finished)
			continue;
		record.counters = thread->counters;
		if (!sources->taskstats.queries)
			procfs_thread_counters(&sources->procfs, process->pid, thread->tid,
					       !process->lacks_delays, &record.counters);
		else if (!taskstats_query(&sources->taskstats, thread->tid, &record))
			continue;
		if (tracker_id_has_passed_on(tracker, thread->tid))
			continue;
		counters_advance(&thread->counters, &record.counters);
		peak_bytes = MAX(peak_bytes, record.counters.value[COUNTER_PEAK_RSS_BYTES]);
	}
	if (!sources->taskstats.queries)
		procfs_peak_rss(&sources->procfs, process->pid, &peak_bytes);
	if (peak_bytes)
		counters_set(&process->total, COUNTER_PEAK_RSS_BYTES, peak_bytes);
	process_sum_threads(process);
	process->unswept_ticks = 0;
}

static void read_counters(struct tracker *tracker, struct process *process, bool is_last_round)
{
	uint64_t *cpu_ns = &process->total.value[COUNTER_CPU_NS];

	if (!process->is_sampled || is_last_round ||
	    ++process->unswept_ticks * THREADS_PER_TICK >= process->threads.count)
		read_threads(tracker, process);
	/* The clock also counts the threads that ended before we came. */
	if (!process->is_sampled && process->id <= tracker->inherited_count)
		process->gone.value[COUNTER_CPU_NS] += excess_over(process->clock_ns, *cpu_ns);
	counters_set(&process->total, COUNTER_CPU_NS, MAX(*cpu_ns, process->clock_ns));
	if (process->needs_baseline)
		process->baseline = process->total;
	process->needs_baseline = false;
}

/* These states can end without the process having run yet. */
static bool is_unsettled(const struct process *process)
{
	return process->status.state == 'R' || process->status.state == 'D' ||
	       process->unswept_ticks;
}

static void measure(struct tracker *tracker, struct process *process, bool is_last_round)
{
	struct task_status before = process->status, status;
	struct counters counters_before = process->total;
	struct timespec time;

	process->is_missing = clock_gettime(cpu_clock_of(process->pid), &time) != 0;
	if (process->is_missing)
		return;

	uint64_t clock_ns = (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
	if (process->is_sampled && clock_ns == process->clock_ns && !is_unsettled(process))
		return;
	if (!procfs_status(&tracker->sources->procfs, process->pid, &status) ||
	    tracker_id_has_passed_on(tracker, process->pid))
		return;
	/* Another process has its PID. */
	process->is_missing = before.state && status.start_ticks != before.start_ticks;
	if (process->is_missing)
		return;

	/* Its main thread has ended, and so says nothing about the others. */
	if (status.state == 'Z' && status.threads > 1) {
		status.state = clock_ns != process->clock_ns ? 'R' : 'S';
		status.rss_bytes = before.rss_bytes;
	}
	process->status = status;
	process->clock_ns = clock_ns;
	if (!tracker->sources->connector &&
	    (status.image != before.image || strcmp(status.comm, before.comm) != 0))
		tracker_note_program(tracker, process, monotonic_ns(), false);
	tracker_rename(tracker, process, monotonic_ns(), status.comm);
	read_counters(tracker, process, is_last_round);
	if (!process->is_sampled || status.state != before.state ||
	    memcmp(counters_before.value, process->total.value, sizeof(counters_before.value)) != 0)
		journal_sample(tracker->journal, process);
	process->is_sampled = true;
}

static void end_missing(struct tracker *tracker)
{
	for (size_t i = tracker->processes.count; i-- > 0;) {
		struct process *process = tracker->processes.items[i];

		if (!process->is_missing)
			continue;
		tracker_end(tracker, process, monotonic_ns(), STATUS_UNKNOWN);
		/* Its PID may have a new holder that no event will announce. */
		tracker->needs_scan |= !tracker->sources->connector;
	}
}

void tracker_measure(struct tracker *tracker, bool forked, bool is_last_round)
{
	bool has_events = tracker->sources->connector, any_missing = false;
	/* Until the queue is empty, the events lag behind what /proc shows. */
	bool is_current = tracker_follow(tracker);

	if (is_current && tracker->needs_scan)
		VEC_FOR_EACH(each, &tracker->processes)
			(*each)->threads_are_unsure = true;
	if (is_current && (tracker->needs_scan || (forked && !has_events)))
		tracker_scan(tracker);
	VEC_FOR_EACH(each, &tracker->processes) {
		measure(tracker, *each, is_last_round);
		any_missing |= (*each)->is_missing;
	}
	/* Most of those have an exit event by now, which says more. */
	if (any_missing || tracker->events_head < tracker->events.count)
		is_current = tracker_follow(tracker);
	if (any_missing && is_current)
		end_missing(tracker);
	if (!has_events || !is_current)
		return;

	uint64_t before_ns =
		is_last_round ? UINT64_MAX : excess_over(monotonic_ns(), STRAY_AFTER_NS);
	for (int i = 0; i < CALLS_PER_FULL_QUEUE; i++)
		if (tracker_apply_stray_records(tracker, before_ns))
			break;
}
