/*
 * What happened to memory while a task was in a system call. An event costs the same however
 * many tasks are in a call.
 */
#pragma once

#include "model/core/model.h"

struct memory_activity {
	uint64_t allocated_pages, freed_pages, kswapd_wakeups; /* by the task itself */
	uint64_t written_back_pages;	 /* by the flusher threads, for anybody */
	const struct kind_set *recorded; /* so far: the other kinds may be off */
};

struct call_memory;

extern const struct model_part call_memory_part;

/* Since the entry of the task's latest call. */
struct memory_activity call_memory_activity(struct call_memory *memory, task_id task);
