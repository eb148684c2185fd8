#include "read/text/tasks.h"

#include <xxhash.h>

void text_tasks_deinit(struct text_tasks *tasks)
{
	map_deinit(&tasks->name_by_tid);
	map_deinit(&tasks->cpu_by_tid);
}

void text_tasks_take_name(struct text_tasks *tasks, struct last_name *last,
			  const struct columns *columns, bool follows_renames, struct chunk *chunk)
{
	struct slice comm = columns->comm;
	uint32_t hash =
		follows_renames ? (uint32_t)XXH3_64bits(comm.at, slice_length(comm)) >> 1 : 0;

	if (columns->tid == last->tid && hash == last->hash)
		return;
	*last = (struct last_name){ columns->tid, hash };

	uint32_t before = map_get(&tasks->name_by_tid, (uint32_t)columns->tid, 0);
	if (before == hash)
		return;
	map_set(&tasks->name_by_tid, (uint32_t)columns->tid, 0, hash);

	arena_ref name = chunk_add_text(chunk, comm.at, slice_length(comm));
	if (before == MAP_MISSING)
		chunk_add_sideband(chunk, EV_KNOWN_TASK, columns->time_ns, NO_CPU)->known_task =
			(struct known_task_fields){ columns->tid, NO_TID, NO_TID, name,
						    .name_is_hint = true };
	else
		chunk_add_sideband(chunk, EV_RENAME, columns->time_ns, NO_CPU)->subject =
			(struct subject_fields){ columns->tid, NO_TID, name };
}

static uint32_t cpu_of_idle_task(const struct chunk *chunk, int32_t tid, arena_ref comm)
{
	struct slice name = slice_of(arena_at(chunk->arena.data, comm) ?: "");
	uint64_t cpu = 0;

	if (tid || !slice_accept(&name, "swapper/") || !scan_integer(&name, &cpu))
		return NO_CPU;
	return (uint32_t)MIN(cpu, NO_CPU);
}

COLD void text_tasks_place_switch(struct text_tasks *tasks, struct event *event,
				  const struct chunk *chunk)
{
	const struct switch_fields *fields = &event->sched_switch;
	uint32_t inherited = map_remove(&tasks->cpu_by_tid, (uint32_t)fields->prev_tid, 0);
	uint32_t cpu = cpu_of_idle_task(chunk, fields->prev_tid, fields->prev_comm);

	if (cpu == NO_CPU)
		cpu = cpu_of_idle_task(chunk, fields->next_tid, fields->next_comm);
	event->cpu = (uint16_t)(cpu == NO_CPU && inherited != MAP_MISSING ? inherited : cpu);
	if (fields->next_tid)
		map_set(&tasks->cpu_by_tid, (uint32_t)fields->next_tid, 0, event->cpu);
}
