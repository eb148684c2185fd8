/*
 * Switches in a recording that follows some tasks only. sched_switch tells when one of them
 * leaves a CPU, but not when it comes, nor when it leaves for the last time. perf's SWITCH and
 * EXIT records do, and become switches from and to NO_TID.
 */
#pragma once

#include "base/map.h"
#include "read/reader.h"

/* A zeroed one has seen nothing. */
struct followed_tasks {
	/* In a pid namespace the records use local ids, and a task's samples tell its real one. */
	struct map real_tids;
	VEC(struct arrival {
		int32_t local_tid;
		uint64_t time_ns;
	})
	unresolved; /* by CPU */
};

void followed_tasks_deinit(struct followed_tasks *followed);

/* Each adds at most one event. */
void followed_switch_in(struct followed_tasks *followed, bool is_local, int32_t tid, uint32_t cpu,
			uint64_t time_ns, struct chunk *chunk);
void followed_exit(struct followed_tasks *followed, bool is_local, int32_t tid, uint32_t cpu,
		   uint64_t time_ns, struct chunk *chunk);
void followed_learn_tid(struct followed_tasks *followed, int32_t local_tid, int32_t real_tid,
			uint32_t cpu, struct chunk *chunk);
