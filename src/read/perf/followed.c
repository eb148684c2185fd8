#include "read/perf/followed.h"

void followed_tasks_deinit(struct followed_tasks *followed)
{
	map_deinit(&followed->real_tids);
	VEC_FREE(&followed->unresolved);
}

static void add_switch(struct chunk *chunk, uint32_t cpu, uint64_t time_ns, int32_t prev_tid,
		       int32_t next_tid)
{
	chunk_add_sideband(chunk, EV_SWITCH, time_ns, cpu)->sched_switch =
		(struct switch_fields){ prev_tid, next_tid, NO_PRIORITY, NO_PRIORITY,
					.leaving = prev_tid == NO_TID ? LEAVES_RUNNABLE
								      : LEAVES_DEAD };
}

void followed_switch_in(struct followed_tasks *followed, bool is_local, int32_t tid, uint32_t cpu,
			uint64_t time_ns, struct chunk *chunk)
{
	uint32_t real_tid =
		is_local ? map_get(&followed->real_tids, (uint32_t)tid, 0) : (uint32_t)tid;

	*VEC_REACH(&followed->unresolved, cpu) =
		(struct arrival){ real_tid == MAP_MISSING ? tid : 0, time_ns };
	if (real_tid != MAP_MISSING)
		add_switch(chunk, cpu, time_ns, NO_TID, (int32_t)real_tid);
}

void followed_exit(struct followed_tasks *followed, bool is_local, int32_t tid, uint32_t cpu,
		   uint64_t time_ns, struct chunk *chunk)
{
	uint32_t real_tid =
		is_local ? map_get(&followed->real_tids, (uint32_t)tid, 0) : (uint32_t)tid;

	if (real_tid != MAP_MISSING)
		add_switch(chunk, cpu, time_ns, (int32_t)real_tid, NO_TID);
}

void followed_learn_tid(struct followed_tasks *followed, int32_t local_tid, int32_t real_tid,
			uint32_t cpu, struct chunk *chunk)
{
	struct arrival *arrival = VEC_REACH(&followed->unresolved, cpu);

	map_set(&followed->real_tids, (uint32_t)local_tid, 0, (uint32_t)real_tid);
	if (arrival->local_tid == local_tid)
		followed_switch_in(followed, true, local_tid, cpu, arrival->time_ns, chunk);
}
