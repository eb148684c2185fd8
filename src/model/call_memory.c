#include "model/call_memory.h"

#include "model/calls.h"
#include "model/pages.h"

struct call_memory {
	struct model *model;
	VEC(struct memory_activity) by_task; /* but written_back_pages is the total at the entry */
	uint64_t written_back_pages;
	event_mask seen;
};

struct memory_activity call_memory_activity(struct call_memory *memory, task_id task)
{
	struct memory_activity activity = *VEC_REACH(&memory->by_task, task);

	activity.written_back_pages = memory->written_back_pages - activity.written_back_pages;
	activity.recorded = memory->model->info->declared | memory->seen;
	return activity;
}

static void on_entry(void *state, const void *notice)
{
	struct call_memory *memory = state;

	*VEC_REACH(&memory->by_task, ((const struct call_notice *)notice)->task) =
		(struct memory_activity){ .written_back_pages = memory->written_back_pages };
}

static void on_pages(void *state, const void *notice)
{
	struct call_memory *memory = state;
	const struct memory_notice *pages = notice;
	struct memory_activity *activity = VEC_REACH(&memory->by_task, pages->actor);

	memory->seen |= EVENT_BIT(pages->event->kind);
	if (pages->change == MEMORY_ALLOCATED)
		activity->allocated_pages += pages->amount;
	else if (pages->change == MEMORY_FREED || pages->change == MEMORY_UNMATCHED_FREE)
		activity->freed_pages += pages->amount;
}

static void init(void *state)
{
	struct model *model = ((struct call_memory *)state)->model;

	model_listen(model, NOTICE_CALL_ENTRY, on_entry, state);
	model_listen(model, NOTICE_PAGES, on_pages, state);
}

static void deinit(void *state)
{
	VEC_FREE(&((struct call_memory *)state)->by_task);
}

const struct model_part call_memory_part = {
	.uses = PARTS(&calls_part, &pages_part),
	.state_size = sizeof(struct call_memory),
	.init = init,
	.deinit = deinit,
};
