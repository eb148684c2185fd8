/*
 * Follows CPUs off and on line, which a suspend also does to all but one.
 *
 * The kernel drops a CPU's events for good as it goes off line, and takes new ones only when it is
 * nearly back. So each cycle is a gap, a time off line, and another gap. The tracepoint
 * cpuhp_enter gives their edges, even if the recorder is frozen meanwhile. Where it misses one,
 * the list of online CPUs shows that later, and the gap is longer.
 *
 * With --tasks-only the events belong to tasks and outlast a CPU, so there is no gap. Nothing
 * but the subject is traced then, and only the list is read.
 */
#pragma once

#include "read/perf/cpu_changes.h"
#include "record/capture.h"

enum cpu_phase {
	CPU_IS_OFFLINE,
	CPU_IS_RECORDED,
	CPU_IS_LEAVING, /* in a gap, as is the next */
	CPU_IS_COMING,
	CPU_IS_GIVEN_UP,
};

struct followed_cpu {
	enum cpu_phase phase;
	uint64_t since_ns;
	uint64_t last_step_ns;
	bool is_being_stopped; /* the step that stops it has begun */
	struct ring watcher;   /* of the steps that this CPU takes, for itself or another */
};

/* A zeroed one is closed. */
struct hotplug {
	struct capture *capture;
	const struct record_request *request;
	uint32_t step_event_id; /* 0 if steps are not watched */
	int ready_fd;		/* readable after a step */
	VEC(struct followed_cpu) cpus;
	uint64_t checked_ns;
	VEC(struct cpu_change) changes; /* for the caller to write; it may empty the list */
};

/* Comes before capture_open(), so that no change falls between the two. */
struct error *hotplug_open(struct hotplug *hotplug, const struct record_request *request,
			   const char *tracefs_root, struct capture *capture);
/* Adds to `slow` the descriptors that take long to close. */
void hotplug_close(struct hotplug *hotplug, number_list *slow);

/*
 * Notes what has changed, and records the CPUs that are back. Later changes lie after this call,
 * unless a gap is open.
 */
void hotplug_follow(struct hotplug *hotplug, const struct subject *subject);
bool hotplug_has_open_gap(const struct hotplug *hotplug);
/* How long the next call can wait, if ready_fd stays silent. */
int hotplug_patience_ms(const struct hotplug *hotplug, int most_ms);
/* The changes, and the open gaps as if they ended now. Those that ended by from_ns are left out. */
void hotplug_add_records(const struct hotplug *hotplug, bool with_open_gaps, uint64_t from_ns,
			 struct buffer *into);
