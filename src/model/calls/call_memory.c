#include "model/calls/call_memory.h"

#include "model/calls/calls.h"
#include "model/memory/pages.h"
#include "model/memory/pressure.h"

struct call_memory {
	struct model *model;
	const struct interrupts *interrupts;
	VEC(struct memory_activity) by_task; /* but written_back_pages is the total at the entry */
	uint64_t written_back_pages;
	struct kind_set recorded;
};

struct memory_activity call_memory_activity(struct call_memory *memory, task_id task)
{
	struct memory_activity activity = *VEC_REACH(&memory->by_task, task);

	activity.written_back_pages = memory->written_back_pages - activity.written_back_pages;
	activity.recorded = &memory->recorded;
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

	memory->recorded.has[pages->event->kind] = true;
	if (pages->change == MEMORY_ALLOCATED)
		activity->allocated_pages += pages->amount;
	else if (pages->change == MEMORY_FREED || pages->change == MEMORY_UNMATCHED_FREE)
		activity->freed_pages += pages->amount;
}

static void on_kswapd(void *state, const void *notice)
{
	struct call_memory *memory = state;
	const struct kswapd_notice *kswapd = notice;

	if (kswapd->change != KSWAPD_ASKED)
		return;
	memory->recorded.has[EV_KSWAPD_REQUEST] = true;
	VEC_REACH(&memory->by_task, interrupts_actor(memory->interrupts, kswapd->event))
		->kswapd_wakeups++;
}

static void on_writeback(void *state, const void *notice)
{
	struct call_memory *memory = state;

	memory->recorded.has[EV_WRITEBACK] = true;
	memory->written_back_pages += ((const struct event *)notice)->pressure.pages;
}

static void init(void *state)
{
	struct call_memory *memory = state;
	struct model *model = memory->model;

	memory->recorded = model->info->coverage.declared;
	memory->interrupts = model_use(model, &interrupts_part);
}

static void deinit(void *state)
{
	VEC_FREE(&((struct call_memory *)state)->by_task);
}

const struct model_part call_memory_part = {
	.uses = PARTS(&calls_part, &interrupts_part, &pages_part, &pressure_part),
	.state_size = sizeof(struct call_memory),
	.init = init,
	.on[EV_WRITEBACK] = on_writeback,
	.on[NOTICE_KSWAPD] = on_kswapd,
	.on[NOTICE_CALL_ENTRY] = on_entry,
	.on[NOTICE_PAGES] = on_pages,
	.deinit = deinit,
};
