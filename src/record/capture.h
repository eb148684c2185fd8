/*
 * The kernel's side of a recording: every event, opened on every CPU, writing to that CPU's ring.
 * Descriptors alone keep it alive, so nothing outlasts the process.
 *
 * A CPU's events form one group, and so start and stop at the same instant.
 */
#pragma once

#include "record/inventory.h"
#include "record/ring.h"
#include "record/tracefs.h"

struct open_event {
	int fd;
	uint32_t ring;
	bool leads_group, tells_losses, is_probe;
};

/* A zeroed capture is closed. */
struct capture {
	const struct record_request *request;
	recorded_events events; /* the first has no samples, and carries the records about tasks */
	VEC(struct ring) rings;
	VEC(struct open_event) open;
	uint64_t ring_bytes;
	pid_t own_kernel_tid;
	bool samples_have_ip; /* perf script prints no stacks or counters without it */
	bool counts_losses;   /* Linux 6.0 and later */
};

/* With request->tasks_only it follows the listed tasks and those that they start. */
struct error *capture_open(struct capture *capture, const struct record_request *request,
			   const tracepoint_list *tracepoints, const struct inventory *inventory,
			   pid_t own_kernel_tid);
/* Probes can be removed after this. The other events, disabled, last a moment longer. */
void capture_close(struct capture *capture);

void capture_set_enabled(const struct capture *capture, bool enabled);
/* The losses of a ring that no record has told yet, as there was no room or no later event. */
uint64_t capture_untold_losses(const struct capture *capture, const struct ring *ring);

/* The calling thread's id in the kernel's events, which differs in a container; 0 if unknown. */
pid_t capture_own_kernel_tid(void);
