/* Records with perf_event_open, into perf.data. */
#include <errno.h>
#include <sys/resource.h>

#include "record/memory_probes.h"
#include "record/recorder.h"
#include "record/sideband.h"

/* The most that a killed recorder leaves unwritten. */
#define DRAIN_INTERVAL_MS 250
#define RECORDER_NICENESS (-10)

/* Writes all that comes before the kernel's records. It adds to `notes`. */
static void begin_file(const struct recorder *recorder, const struct inventory *inventory,
		       struct buffer *notes, int fd, struct perf_output *output)
{
	CLEANUP(buffer_deinit) struct buffer records = { 0 };

	recorder_note_self(recorder, inventory, notes);
	inventory_note_tasks(inventory, notes);
	inventory_note_files(inventory, notes);
	observers_describe(&recorder->observers, ALL_OBSERVERS, inventory, notes);
	sideband_add_tasks(inventory, &records);
	recorder_begin_file(recorder, notes, &records, fd, output);
}

static enum subject_news wait_and_look(struct recorder *recorder)
{
	enum subject_news news = recorder_wait(recorder, DRAIN_INTERVAL_MS);

	observers_look(&recorder->observers, false);
	if (wall_clock_has_jumped(&recorder->wall_clock) && !recorder->request->snapshot_bytes)
		perf_output_drop_wall_clock(&recorder->output);
	return news;
}

static void add_own_records(const struct recorder *recorder, bool with_open_gaps, uint64_t from_ns,
			    struct perf_output *output)
{
	CLEANUP(buffer_deinit) struct buffer records = { 0 };

	hotplug_add_records(&recorder->hotplug, with_open_gaps, from_ns, &records);
	perf_output_add(output, records.data, records.size);
	perf_output_add(output, recorder->observers.records.data, recorder->observers.records.size);
}

static void drain(struct recorder *recorder, bool is_last)
{
	bool had_records = recorder->hotplug.changes.count || is_last;

	VEC_FOR_EACH(ring, &recorder->capture.rings) {
		had_records |= ring_drain(ring, &recorder->scratch, &recorder->output);
		own_cost_add(&recorder->result->cost, &ring->load);
	}
	had_records |= unwinder_drain(recorder->unwinder, &recorder->output);
	add_own_records(recorder, is_last, 0, &recorder->output);
	recorder->hotplug.changes.count = recorder->observers.records.size = 0;
	/* A gap is written when it has ended, and readers must not have passed its start. */
	if (had_records && (is_last || (!hotplug_has_open_gap(&recorder->hotplug) &&
					unwinder_allows_end_of_round(recorder->unwinder))))
		perf_output_end_round(&recorder->output);
}

static void stop(struct recorder *recorder)
{
	memory_await_deferred_frees(recorder->request);
	recorder_visit_followed_tasks(recorder);
	hotplug_follow(&recorder->hotplug, &recorder->subject);
	observers_look(&recorder->observers, true);
	capture_set_enabled(&recorder->capture, false);
	unwinder_follow_cpus(recorder->unwinder);
	unwinder_stop(recorder->unwinder);
	recorder->result->dropped_stacks = unwinder_dropped_stacks(recorder->unwinder);
}

static void add_last_losses(struct recorder *recorder)
{
	CLEANUP(buffer_deinit) struct buffer records = { 0 };
	struct record_trailer trailer = { -1, -1, clock_now_ns(CLOCK_MONOTONIC),
					  .id = recorder->capture.events.items->ids.items[0] };

	VEC_FOR_EACH(ring, &recorder->capture.rings) {
		uint64_t untold = capture_untold_losses(&recorder->capture, ring);

		trailer.cpu = ring->cpu;
		if (untold)
			sideband_add_loss(untold, trailer, &records);
		recorder->result->lost_events += ring->lost_events + untold;
	}
	perf_output_add(&recorder->output, records.data, records.size);
}

/* The recording is whole without them. */
static void add_names(const struct recorder *recorder, const struct buffer *names,
		      struct perf_output *output)
{
	if (names->size && !output->failure && !perf_output_add_names(output, names))
		record_tell(recorder->request, "the names of functions could not be stored: %s",
			    strerror(errno));
}

static struct error *record_everything(struct recorder *recorder)
{
	const char *path = recorder->request->path;
	CLEANUP(buffer_deinit) struct buffer names = { 0 };

	TRY(destination_publish(&recorder->destination));
	while (!recorder->output.failure && wait_and_look(recorder) != SUBJECT_IS_OVER)
		drain(recorder, false);
	stop(recorder);
	drain(recorder, true);
	add_last_losses(recorder);
	recorder->result->has_trace = perf_output_finish(&recorder->output);
	unwinder_write_names(recorder->unwinder, &names);
	add_names(recorder, &names, &recorder->output);
	if (recorder->output.failure && recorder->subject.has_live_command)
		record_tell(recorder->request,
			    "the recording has stopped, as %s cannot be written; "
			    "the command goes on",
			    path);
	return error_of_output(path, &recorder->output);
}

/* Gives the time from which every CPU's records are there, or 0 if none were overwritten. */
static uint64_t copy_rings(const struct recorder *recorder, struct ring_copy *copies)
{
	const struct capture *capture = &recorder->capture;
	uint64_t covered_from_ns = 0;

	VEC_FOR_EACH(ring, &capture->rings)
		ring_pause(ring, true);
	for (size_t i = 0; i < capture->rings.count; i++) {
		ring_copy_paused(&capture->rings.items[i], &copies[i]);
		covered_from_ns = MAX(covered_from_ns, copies[i].overwritten_before_ns);
	}
	VEC_FOR_EACH(ring, &capture->rings)
		ring_pause(ring, false);
	return covered_from_ns;
}

static struct error *write_snapshot(const struct recorder *recorder,
				    struct destination *destination)
{
	size_t count = recorder->capture.rings.count;
	CLEANUP(freep) struct ring_copy *copies = memory_new(count, sizeof(*copies));
	CLEANUP(inventory_deinit) struct inventory now = { 0 };
	CLEANUP(perf_output_deinit) struct perf_output output = { 0 };
	CLEANUP(buffer_deinit) struct buffer notes = { 0 };
	CLEANUP(buffer_deinit) struct buffer stacks = { 0 }, names = { 0 };
	uint64_t covered_from_ns = copy_rings(recorder, copies);

	unwinder_snapshot(recorder->unwinder, &covered_from_ns, &stacks, &names);
	if (covered_from_ns) {
		notes_add(&notes, (struct note){ NOTE_OVERWRITTEN, .number = covered_from_ns });
		recorder_take_inventory(recorder, &now);
		inventory_keep_unchanged(&now, &recorder->inventory);
	}
	begin_file(recorder, covered_from_ns ? &now : &recorder->inventory, &notes, destination->fd,
		   &output);
	for (size_t i = 0; i < count; i++) {
		ring_copy_write(&copies[i], &recorder->capture.rings.items[i].aliases, &output);
		ring_copy_deinit(&copies[i]);
	}
	perf_output_add(&output, stacks.data, stacks.size);
	add_own_records(recorder, true, covered_from_ns, &output);
	if (recorder->wall_clock.jumped_by_ns > covered_from_ns)
		perf_output_drop_wall_clock(&output);
	perf_output_end_round(&output);
	perf_output_finish(&output);
	add_names(recorder, &names, &output);
	TRY(error_of_output(destination->path, &output));
	return destination_publish(destination);
}

static void write_numbered_snapshot(struct recorder *recorder)
{
	CLEANUP(destination_deinit) struct destination destination = { 0 };
	CLEANUP(freep)
	char *path = memory_format("%s.%u", recorder->request->path, ++recorder->snapshots);

	record_tell_snapshot(recorder->request, path,
			     destination_create_file(path, &destination)
				     ?: write_snapshot(recorder, &destination));
}

static struct error *record_snapshots(struct recorder *recorder)
{
	for (enum subject_news news; (news = wait_and_look(recorder)) != SUBJECT_IS_OVER;)
		if (news == SUBJECT_WANTS_SNAPSHOT)
			write_numbered_snapshot(recorder);
	stop(recorder);
	TRY(write_snapshot(recorder, &recorder->destination));
	recorder->result->has_trace = true;
	return NULL;
}

struct error *record_with_perf(const struct record_request *request, struct record_result *ret)
{
	CLEANUP(recorder_deinit) struct recorder recorder = { request, ret };
	int niceness = getpriority(PRIO_PROCESS, 0);

	TRY(recorder_prepare(&recorder));
	if (!request->snapshot_bytes) {
		CLEANUP(buffer_deinit) struct buffer notes = { 0 };

		begin_file(&recorder, &recorder.inventory, &notes, recorder.destination.fd,
			   &recorder.output);
		TRY(error_of_output(request->path, &recorder.output));
	}
	/* Where this is allowed, a busy command cannot keep the recorder from its buffers. */
	setpriority(PRIO_PROCESS, 0, MIN(niceness, RECORDER_NICENESS));
	recorder_enable(&recorder);

	struct error *error = subject_start(&recorder.subject);
	if (!error)
		error = request->snapshot_bytes ? record_snapshots(&recorder)
						: record_everything(&recorder);
	capture_set_enabled(&recorder.capture, false);
	setpriority(PRIO_PROCESS, 0, niceness);
	subject_finish(&recorder.subject);
	ret->exit_status = recorder.subject.exit_status;
	return error;
}
