#include "record/recorder.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "record/memory_probes.h"
#include "record/own_event.h"
#include "record/sideband.h"

#define UNWINDER_NICENESS (-5)

void recorder_deinit(struct recorder *recorder)
{
	CLEANUP(number_list_deinit) number_list slow = { 0 };

	unwinder_stop(recorder->unwinder);
	capture_close(&recorder->capture, &slow);
	unwinder_free(recorder->unwinder);
	hotplug_close(&recorder->hotplug, &slow);
	observers_close(&recorder->observers);
	janitor_close_later(&slow);
	probes_remove(&recorder->probes);
	tracefs_close(&recorder->tracefs);
	perf_output_deinit(&recorder->output);
	buffer_deinit(&recorder->scratch);
	destination_deinit(&recorder->destination);
	inventory_deinit(&recorder->inventory);
	buffer_deinit(&recorder->symbols.kallsyms);
	tracepoint_list_deinit(&recorder->tracepoints);
	subject_deinit(&recorder->subject);
}

static void list_tasks(const struct recorder *recorder, struct inventory *into)
{
	if (recorder->request->tasks_only)
		subject_list_tasks(&recorder->subject, into);
	else
		inventory_list_tasks(into, NULL);
}

void recorder_take_inventory(const struct recorder *recorder, struct inventory *into)
{
	list_tasks(recorder, into);
	inventory_list_namespaces(into);
	if (recorder->request->kinds.has[EV_KNOWN_FD])
		inventory_list_files(into);
}

void recorder_note_self(const struct recorder *recorder, const struct inventory *inventory,
			struct buffer *notes)
{
	pid_t janitor = inventory_kernel_id(inventory, recorder->probes.janitor.pid);

	this_machine_add_notes(notes);
	subject_add_notes(&recorder->subject, inventory, notes);
	if (recorder->own_kernel_tid)
		notes_add(notes, (struct note){ NOTE_RECORDER, recorder->own_kernel_tid });
	if (janitor)
		notes_add(notes, (struct note){ NOTE_RECORDER, janitor });
	if (recorder->request->tasks_only)
		notes_add(notes, (struct note){ NOTE_TASKS_ONLY });
}

void recorder_begin_file(const struct recorder *recorder, const struct buffer *notes,
			 const struct buffer *tasks, int fd, struct perf_output *output)
{
	CLEANUP(perf_features_deinit) struct perf_features features = { 0 };
	CLEANUP(buffer_deinit) struct buffer records = { 0 };

	tracefs_describe(recorder->tracefs.root, &recorder->tracepoints,
			 &recorder->symbols.kallsyms, &features.bodies[PERF_FEATURE_TRACING_DATA]);
	this_machine_add_features(&features);
	this_machine_add_command_line(recorder->request, &features);
	perf_output_begin(output, fd, recorder->request->compress, &recorder->capture.events,
			  &features, notes);

	if (recorder->symbols.text_start)
		sideband_add_kernel_map(&recorder->symbols, &records);
	buffer_add(&records, tasks->data, tasks->size);
	perf_output_add(output, records.data, records.size);
	perf_output_end_round(output);
}

/*
 * A task that never leaves its CPU causes no event, and nothing would show that it ran. Running
 * there for an instant makes it leave once.
 */
static void visit_busy_cpus(const struct inventory *inventory)
{
	cpu_set_t visited;

	CPU_ZERO(&visited);
	VEC_FOR_EACH(task, &inventory->tasks) {
		int cpu = task->busy_cpu;

		if (cpu < 0 || task->pid == getpid() || CPU_ISSET(cpu, &visited))
			continue;
		CPU_SET(cpu, &visited);
		system_visit_cpu(cpu);
	}
}

/* Otherwise the trace would start and end at their switches. They move, so they are listed anew. */
void recorder_visit_followed_tasks(const struct recorder *recorder)
{
	CLEANUP(inventory_deinit) struct inventory inventory = { 0 };

	if (!recorder->request->tasks_only || !recorder->request->pids.count)
		return;
	list_tasks(recorder, &inventory);
	visit_busy_cpus(&inventory);
}

static struct error *select_events(struct recorder *recorder)
{
	const struct record_request *request = recorder->request;

	TRY(tracefs_select(recorder->tracefs.root, request, &recorder->tracepoints));
	if (kinds_overlap(request->kinds, kinds_with_trait(IS_PROBE)))
		TRY(probes_create(&recorder->probes, recorder->tracefs.root,
				  recorder->own_kernel_tid ?: getpid(), request,
				  &recorder->tracepoints));
	memory_probes_add(&recorder->probes, request, &recorder->tracepoints);
	recorder->symbols.wants_variables = request->kinds.has[EV_CONTENTION_BEGIN];
	if (record_needs_symbols(request) && !this_machine_read_symbols(&recorder->symbols))
		record_tell(request,
			    "functions will have no names: /proc/kallsyms hides their "
			    "addresses; as root, run 'sysctl kernel.kptr_restrict=1' first");
	return NULL;
}

static void watch(void *subject, int fd)
{
	subject_also_watch(subject, fd);
}

static struct error *open_capture(struct recorder *recorder)
{
	struct capture *for_stacks = NULL;

	recorder->unwinder = unwinder_new(&recorder->subject, &recorder->tracepoints,
					  recorder->own_kernel_tid, &for_stacks);
	TRY(capture_open(&recorder->capture, recorder->request, &recorder->tracepoints,
			 &recorder->inventory, recorder->own_kernel_tid, for_stacks));
	recorder->result->buffer_bytes = recorder->capture.ring_bytes;
	return unwinder_start(recorder->unwinder, &recorder->capture, &recorder->symbols.kallsyms,
			      MIN(getpriority(PRIO_PROCESS, 0), UNWINDER_NICENESS));
}

struct error *recorder_prepare(struct recorder *recorder)
{
	const struct record_request *request = recorder->request;

	TRY(tracefs_open(&recorder->tracefs));
	TRY(subject_prepare(&recorder->subject, request, own_kernel_tid));
	if (request->path)
		TRY(destination_create_file(request->path, &recorder->destination));
	recorder->own_kernel_tid = own_kernel_tid();
	TRY(select_events(recorder));
	TRY(hotplug_open(&recorder->hotplug, request, recorder->tracefs.root, &recorder->capture));
	subject_also_watch(&recorder->subject, recorder->hotplug.ready_fd);
	observers_open(&recorder->observers, request, watch, &recorder->subject);
	wall_clock_has_jumped(&recorder->wall_clock);
	if (request->tasks_only)
		list_tasks(recorder, &recorder->inventory);
	TRY(open_capture(recorder));

	/* Opening takes a while, and what is listed should still be true at the start. */
	inventory_deinit(&recorder->inventory);
	recorder_take_inventory(recorder, &recorder->inventory);
	return NULL;
}

void recorder_enable(struct recorder *recorder)
{
	capture_set_enabled(&recorder->capture, true);
	visit_busy_cpus(&recorder->inventory);
	recorder_visit_followed_tasks(recorder);
	observers_look(&recorder->observers, false);
}

enum subject_news recorder_wait(struct recorder *recorder, int most_ms)
{
	const struct capture *capture = &recorder->capture;

	while (!recorder->request->snapshot_bytes && recorder->watched_rings < capture->rings.count)
		subject_also_watch(&recorder->subject,
				   capture->rings.items[recorder->watched_rings++].fd);

	enum subject_news news =
		subject_wait(&recorder->subject, hotplug_patience_ms(&recorder->hotplug, most_ms));
	hotplug_follow(&recorder->hotplug, &recorder->subject);
	unwinder_follow_cpus(recorder->unwinder);
	return news;
}
