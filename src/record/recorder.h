/* A recording with perf_event_open, wherever its events go: to a file, or into a flight. */
#pragma once

#include "record/destination.h"
#include "record/hotplug.h"
#include "record/observer.h"
#include "record/probes.h"
#include "record/stacks/unwinder.h"
#include "record/this_machine.h"

/* It starts with the first two, and must not move. */
struct recorder {
	const struct record_request *request;
	struct record_result *result;
	struct subject subject;
	pid_t own_kernel_tid;

	struct tracefs tracefs;
	tracepoint_list tracepoints;
	struct probes probes;
	struct capture capture;
	struct unwinder *unwinder; /* NULL without user stacks */
	size_t watched_rings;
	struct hotplug hotplug;
	struct observers observers;
	struct wall_clock_watch wall_clock;
	struct inventory inventory; /* from just before the start */
	struct kernel_symbols symbols;

	struct destination destination;
	struct perf_output output;
	struct buffer scratch;
	unsigned snapshots;
};

void recorder_deinit(struct recorder *recorder);

/* Opens the events, and takes the inventory. */
struct error *recorder_prepare(struct recorder *recorder);
void recorder_enable(struct recorder *recorder);
/* For a ring to fill, or anything else that the subject watches. It follows the CPUs. */
enum subject_news recorder_wait(struct recorder *recorder, int most_ms);
void recorder_visit_followed_tasks(const struct recorder *recorder);

void recorder_take_inventory(const struct recorder *recorder, struct inventory *into);
/* The machine, the recorder and its subject. */
void recorder_note_self(const struct recorder *recorder, const struct inventory *inventory,
			struct buffer *notes);
/* Writes all that comes before the kernel's records. `tasks` are from sideband_add_tasks(). */
void recorder_begin_file(const struct recorder *recorder, const struct buffer *notes,
			 const struct buffer *tasks, int fd, struct perf_output *output);
