/* A flight while it is under way: its events, cut at each edge, and its checkpoints. */
#include <unistd.h>

#include "base/text.h"
#include "record/flight_state.h"
#include "record/sideband.h"

#define USUAL_BYTES_PER_CPU (32 * MIB)
#define LEAST_USUAL_BYTES (64 * MIB)
/* An event is in its ring this long after its time, unless its CPU was paused. */
#define GRACE_NS (20 * NS_PER_MS)
#define LOOK_EVERY_NS NS_PER_SECOND
/* With many tasks, checkpoints are rarer: each MiB of one stands for a second. */
#define LEAST_CHECKPOINT_PAUSE_NS (500 * NS_PER_MS)
#define CHECKPOINT_NS_PER_BYTE 1000
/* Reading where a task sleeps takes some microseconds. */
#define LEAST_ASKED_SLEEP_NS (20 * NS_PER_MS)
#define MOST_SLEEPERS_ASKED 256

uint64_t flight_usual_bytes(void)
{
	uint64_t memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t wanted_bytes = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) * USUAL_BYTES_PER_CPU;

	return MIN(MAX(wanted_bytes, LEAST_USUAL_BYTES), memory_bytes / 16);
}

static void leg_deinit(struct leg *leg)
{
	buffer_deinit(&leg->installment.records);
	buffer_deinit(&leg->checkpoint);
}

void flight_free(struct flight *flight)
{
	if (!flight)
		return;
	capture_set_enabled(&flight->recorder.capture, false);
	recorder_deinit(&flight->recorder);
	VEC_FOR_EACH(leg, &flight->kept)
		leg_deinit(leg);
	VEC_FREE(&flight->kept);
	leg_deinit(&flight->filling);
	free(flight);
}

DEFINE_FREEP(struct flight *, flight_free)

static void begin_leg(struct flight *flight, uint64_t begin_ns)
{
	flight->filling = (struct leg){
		{ begin_ns, MIN(add_saturating(begin_ns, flight->interval_ns), flight->end_ns) }
	};
}

/* Stacks at each switch cost too much, but a task that has long been blocked can be looked up. */
static void note_sleeper(struct flight *flight, pid_t tid, uint64_t since_ns)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	uint64_t fields[STAT_FIELD_COUNT] = { 0 };
	char comm[16] = { 0 };
	const char *stat = system_read(&storage, "/proc/%d/task/%d/stat", tid, tid);

	if (!stat || parse_task_stat(stat, comm, sizeof(comm), fields) != 'D')
		return;

	const char *function = system_read(&storage, "/proc/%d/wchan", tid) ?: "0";
	observers_note(&flight->recorder.observers,
		       (struct note){ NOTE_STATE, tid, since_ns,
				      NO_CPU << KNOWN_STATE_BITS | KNOWN_BLOCKED,
				      text_equal(function, "0") ? NULL : function });
}

static bool knows_tasks_by_tid(const struct flight *flight)
{
	return !flight->recorder.inventory.has_local_ids;
}

static void describe_machine(struct flight *flight, const struct inventory *inventory)
{
	struct buffer *notes = &flight->filling.checkpoint;

	buffer_add(notes, &(uint64_t){ NOTES_MAGIC }, sizeof(uint64_t));
	inventory_note_tasks(inventory, notes);
	observers_describe(&flight->recorder.observers, OBSERVERS_OF_MACHINE, inventory, notes);
}

struct error *flight_start(const struct record_request *request, uint64_t interval_ns,
			   struct flight **ret)
{
	CLEANUP(flight_freep) struct flight *flight = NEW(struct flight);
	struct recorder *recorder = &flight->recorder;

	*recorder = (struct recorder){ request, &flight->result };
	TRY(recorder_prepare(recorder));
	describe_machine(flight, &recorder->inventory);
	recorder_enable(recorder);

	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
	struct buffer checkpoint = flight->filling.checkpoint;
	flight->interval_ns = interval_ns;
	flight->end_ns = add_saturating(now_ns, request->duration_ns ?: UINT64_MAX);
	begin_leg(flight, now_ns);
	flight->filling.checkpoint = checkpoint;
	sideband_add_tasks(&recorder->inventory, &flight->filling.installment.records);
	VEC_FOR_EACH(task, &recorder->inventory.tasks)
		if (task->is_blocked && knows_tasks_by_tid(flight))
			note_sleeper(flight, task->tid, 0);
	*ret = TAKE(flight);
	return NULL;
}

/* The kernel tells of a loss once there is room and another event. That may be too late. */
static void open_gap_if_overflowed(struct flight *flight, struct ring *ring, bool is_last)
{
	const struct capture *capture = &flight->recorder.capture;
	uint64_t untold = ring->was_full || is_last ? capture_untold_losses(capture, ring) : 0;

	if (untold || (ring->was_full && !capture->counts_losses))
		sideband_add_loss(
			is_last ? untold : 0,
			(struct record_trailer){ -1, -1, clock_now_ns(CLOCK_MONOTONIC), ring->cpu,
						 .id = *capture->events.items->ids.items },
			&flight->filling.installment.records);
	ring->was_full = false;
}

/* The observers have looked just after the edge, at what was so just before it. */
static void date_back_notes(struct buffer *notes, uint64_t latest_ns)
{
	for (size_t at = 0; at < notes->size;) {
		const struct perf_event_header *header = (const void *)(notes->data + at);
		struct cpu_change *head = (void *)(header + 1);

		head->time_ns = MIN(head->time_ns, latest_ns);
		at += header->size;
	}
}

static void finish_leg(struct flight *flight, bool is_last)
{
	struct recorder *recorder = &flight->recorder;
	struct installment *filled = &flight->filling.installment;
	struct buffer *notes = &recorder->observers.records;

	VEC_FOR_EACH(ring, &recorder->capture.rings)
		if (ring_drain_before(ring, filled->end_ns, &filled->records))
			open_gap_if_overflowed(flight, ring, is_last);
	hotplug_add_records(&recorder->hotplug, true, 0, &filled->records);
	date_back_notes(notes, filled->end_ns - 1);
	buffer_add(&filled->records, notes->data, notes->size);
	recorder->hotplug.changes.count = notes->size = 0;
	/* A buffer grows by doubling, and this one is kept. */
	filled->records.capacity = filled->records.size + 1;
	filled->records.data = memory_resize(filled->records.data, filled->records.capacity, 1);
	VEC_PUSH(&flight->kept, flight->filling);
	begin_leg(flight, VEC_LAST(&flight->kept).installment.end_ns);
}

static void drain_while_there_is_room(struct flight *flight)
{
	struct installment *filling = &flight->filling.installment;

	VEC_FOR_EACH(ring, &flight->recorder.capture.rings)
		if (filling->records.size < flight->recorder.request->past_bytes / 4)
			ring_drain_before(ring, filling->end_ns, &filling->records);
}

static void wait_until(struct flight *flight, uint64_t due_ns, const int *fds, size_t fd_count)
{
	struct recorder *recorder = &flight->recorder;
	uint64_t left_ns = due_ns - MIN(due_ns, clock_now_ns(CLOCK_MONOTONIC));

	recorder->subject.passing_fds = fds;
	recorder->subject.passing_fd_count = fd_count;
	if (recorder_wait(recorder, (int)((left_ns + NS_PER_MS - 1) / NS_PER_MS)) !=
	    SUBJECT_IS_OVER)
		return;
	flight->end_ns = MIN(flight->end_ns, clock_now_ns(CLOCK_MONOTONIC));
	flight->filling.installment.end_ns =
		MIN(flight->filling.installment.end_ns, flight->end_ns);
}

enum flight_news flight_wait(struct flight *flight, const int *fds, size_t fd_count)
{
	struct recorder *recorder = &flight->recorder;
	const struct installment *filling = &flight->filling.installment;
	uint64_t due_ns = MIN(add_saturating(filling->end_ns, GRACE_NS),
			      clock_now_ns(CLOCK_MONOTONIC) + LOOK_EVERY_NS + GRACE_NS);

	wait_until(flight, due_ns, fds, fd_count);

	bool is_due = clock_now_ns(CLOCK_MONOTONIC) >= add_saturating(filling->end_ns, GRACE_NS);
	bool is_last = is_due && filling->end_ns == flight->end_ns;
	observers_look(&recorder->observers, is_last);
	wall_clock_has_jumped(&recorder->wall_clock);
	if (!is_due) {
		drain_while_there_is_room(flight);
		return FLIGHT_GOES_ON;
	}
	finish_leg(flight, is_last);
	return is_last ? FLIGHT_IS_OVER : FLIGHT_HAS_MORE;
}

uint64_t flight_begin_ns(const struct flight *flight)
{
	return (flight->kept.count ? flight->kept.items : &flight->filling)->installment.begin_ns;
}

size_t flight_count(const struct flight *flight)
{
	return flight->kept.count;
}

const struct installment *flight_at(const struct flight *flight, size_t number)
{
	return &flight->kept.items[number].installment;
}

bool flight_wants_census(const struct flight *flight)
{
	const struct leg *leg = &VEC_LAST(&flight->kept);
	uint64_t since_bytes = leg_bytes(leg);

	while (!leg->checkpoint.size)
		since_bytes += leg_bytes(--leg);
	return since_bytes >= flight->recorder.request->past_bytes / 8 ||
	       flight->filling.installment.begin_ns - leg->installment.begin_ns >=
		       MAX(LEAST_CHECKPOINT_PAUSE_NS,
			   (uint64_t)leg->checkpoint.size * CHECKPOINT_NS_PER_BYTE);
}

struct sleeper_search {
	struct flight *flight;
	size_t asked;
};

/* Each sleep is asked about once, at the first checkpoint at which it is long. */
static void look_up_if_long_blocked(void *context, const struct note *note)
{
	struct sleeper_search *search = context;
	uint64_t now_ns = search->flight->filling.installment.begin_ns;

	if (note->kind == NOTE_STATE && known_state_of(note->flags) == KNOWN_BLOCKED &&
	    !*note->text && note->number + LEAST_ASKED_SLEEP_NS <= now_ns &&
	    search->asked++ < MOST_SLEEPERS_ASKED)
		note_sleeper(search->flight, note->pid, note->number);
}

void flight_add_census(struct flight *flight, const struct buffer *census)
{
	describe_machine(flight, &(struct inventory){ 0 });
	buffer_add(&flight->filling.checkpoint, census->data, census->size);
	if (knows_tasks_by_tid(flight) && !flight->recorder.request->kinds.has[EV_SLEEP_SITE])
		checkpoint_visit(&flight->filling.checkpoint, look_up_if_long_blocked,
				 &(struct sleeper_search){ flight });
}

/* A quarter of the memory is for the installment that is being filled. */
static size_t first_to_keep(const struct flight *flight, uint64_t begin_ns)
{
	uint64_t kept_bytes = 0, most_bytes = flight->recorder.request->past_bytes / 4 * 3;
	size_t first = flight->kept.count;

	for (size_t at = flight->kept.count; at--;) {
		const struct leg *leg = &flight->kept.items[at];

		kept_bytes += leg_bytes(leg);
		if (kept_bytes > most_bytes && first < flight->kept.count)
			break;
		if (!leg->checkpoint.size)
			continue;
		first = at;
		if (leg->installment.begin_ns <= begin_ns)
			break;
	}
	return first;
}

uint64_t flight_would_keep_from(const struct flight *flight, uint64_t begin_ns)
{
	return flight->kept.items[first_to_keep(flight, begin_ns)].installment.begin_ns;
}

void flight_keep_from(struct flight *flight, uint64_t begin_ns)
{
	size_t first = first_to_keep(flight, begin_ns);

	if (!first)
		return;
	for (size_t at = 0; at < first; at++)
		leg_deinit(&flight->kept.items[at]);
	flight->kept.count -= first;
	memmove(flight->kept.items, flight->kept.items + first,
		flight->kept.count * sizeof(*flight->kept.items));
}
