#include "model/memory/pressure.h"

#include "base/text.h"

static const struct anomaly unpaired_stall = { "unpaired_stall",
					       "ends of memory stalls without their beginning" };
static const struct anomaly impossible_node = { "impossible_node",
						"kswapd events with an impossible node" };

static void on_stall_begin(void *state, const void *notice)
{
	struct pressure *pressure = state;
	const struct event *event = notice;
	struct open_stalls *stalls = VEC_REACH(&pressure->by_task, pressure->model->current);

	stalls->begin_ns[event->pressure.stall] = event->time_ns;
	stalls->is_open[event->pressure.stall] = task_is_thread(pressure->model->current);
}

/* Before Linux 4.6, kswapd did the background compaction. */
static bool is_compaction_daemon(const struct task *task)
{
	return task->comm &&
	       (text_after(task->comm, "kcompactd") || text_after(task->comm, "kswapd"));
}

static void on_stall_end(void *state, const void *notice)
{
	struct pressure *pressure = state;
	struct model *model = pressure->model;
	const struct event *event = notice;
	struct open_stalls *stalls = VEC_REACH(&pressure->by_task, model->current);
	enum stall_kind kind = event->pressure.stall;
	struct stall_notice stall = {
		.task = model->current,
		.cpu = event->cpu,
		.kind = kind,
		.is_background = kind == STALL_COMPACTION &&
				 is_compaction_daemon(model_task(model, model->current)),
		.begin_ns = stalls->begin_ns[kind],
		.reclaimed_pages = event->pressure.pages,
	};

	pressure->has_seen[kind] = true;
	/* A task's first can have begun before the trace, which is not worth a note. */
	if (stalls->is_open[kind] && !model_task_gap_since(model, event->cpu, stall.begin_ns))
		model_notify(model, NOTICE_STALL, &stall);
	else if (stalls->begin_ns[kind] || model->gaps.count)
		model_count(model, &unpaired_stall);
	stalls->begin_ns[kind] = event->time_ns;
	stalls->is_open[kind] = false;
}

static void on_kswapd(void *state, const void *notice)
{
	struct pressure *pressure = state;
	struct model *model = pressure->model;
	const struct event *event = notice;
	uint32_t node = (uint32_t)event->pressure.node;

	if (node >= MOST_NODES) {
		model_count(model, &impossible_node);
		return;
	}

	struct kswapd_spell *spell = VEC_REACH(&pressure->by_node, node);
	struct kswapd_notice change = { KSWAPD_ASKED, spell, event };

	spell->node = node;
	spell->is_awake &= !model_gap_since(model, spell->begin_ns);
	if (event->kind == EV_KSWAPD_WAKE) {
		change.change = spell->is_awake ? KSWAPD_WENT_ON : KSWAPD_WOKE;
		if (!spell->is_awake)
			*spell = (struct kswapd_spell){ node, event->cpu, model->current, true,
							event->time_ns };
	} else if (event->kind == EV_KSWAPD_SLEEP) {
		if (!spell->is_awake)
			return;
		spell->is_awake = false;
		change.change = KSWAPD_SLEPT;
	}
	model_notify(model, NOTICE_KSWAPD, &change);
}

static void on_oom_kill(void *state, const void *notice)
{
	struct model *model = ((struct pressure *)state)->model;
	const struct event *event = notice;

	model_notify(model, NOTICE_OOM_KILL,
		     &(struct life_notice){ tasks_find(&model->tasks, event->subject.tid), event });
}

static void deinit(void *state)
{
	struct pressure *pressure = state;

	VEC_FREE(&pressure->by_task);
	VEC_FREE(&pressure->by_node);
}

const struct model_part pressure_part = {
	.state_size = sizeof(struct pressure),
	.on[EV_STALL_BEGIN] = on_stall_begin,
	.on[EV_STALL_END] = on_stall_end,
	.on[EV_KSWAPD_REQUEST] = on_kswapd,
	.on[EV_KSWAPD_WAKE] = on_kswapd,
	.on[EV_KSWAPD_SLEEP] = on_kswapd,
	.on[EV_OOM_KILL] = on_oom_kill,
	.deinit = deinit,
};
