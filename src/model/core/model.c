#include "model/core/model.h"

#include <assert.h>

#include "model/core/core.h"

static void ignore_event(void *state, const void *event)
{
}

struct model *model_new(const struct trace_info *info)
{
	struct model *model = NEW(struct model);

	model->info = info;
	model->cpus = memory_new(NO_CPU + 1, sizeof(*model->cpus));
	tasks_init(&model->tasks);
	for (int kind = 0; kind < EV_KIND_COUNT; kind++)
		model->handlers[kind].listen = ignore_event;
	lives_attach(model);
	cpus_attach(model);
	gaps_attach(model);
	return model;
}

void model_free(struct model *model)
{
	if (!model)
		return;
	while (model->parts.count) {
		struct part_instance instance = model->parts.items[--model->parts.count];

		if (instance.part->deinit)
			instance.part->deinit(instance.state);
		free(instance.state);
	}
	for (int kind = 0; kind < NOTICE_KIND_COUNT; kind++)
		VEC_FREE(&model->listeners[kind]);
	VEC_FREE(&model->parts);
	VEC_FREE(&model->gaps);
	KEYED_FREE(&model->anomalies);
	map_deinit(&model->broken_runs);
	intern_pool_deinit(&model->texts);
	tasks_deinit(&model->tasks);
	free(model->cpus);
	free(model);
}

struct kind_set model_kinds(const struct model_part *const *parts)
{
	struct kind_set kinds = KINDS(EV_SWITCH, EV_FORK... EV_KNOWN_TASK);

	for (; parts && *parts; parts++) {
		kinds_add(&kinds, (*parts)->kinds);
		kinds_add(&kinds, model_kinds((*parts)->uses));
	}
	return kinds;
}

void *model_find(const struct model *model, const struct model_part *part)
{
	VEC_FOR_EACH(instance, &model->parts)
		if (instance->part == part)
			return instance->state;
	return NULL;
}

void *model_use(struct model *model, const struct model_part *part)
{
	void *found = model_find(model, part);

	if (found)
		return found;
	for (const struct model_part *const *used = part->uses; used && *used; used++)
		model_use(model, *used);

	struct model **state = memory_new(1, part->state_size);
	*state = model;
	VEC_PUSH(&model->parts, (struct part_instance){ part, state });
	part->init(state);
	return state;
}

void model_handle(struct model *model, enum event_kind kind, listener *handle, void *state)
{
	assert(model->handlers[kind].listen == ignore_event);
	model->handlers[kind] = (struct subscription){ handle, state };
}

void model_listen(struct model *model, enum notice_kind kind, listener *listen, void *state)
{
	VEC_PUSH(&model->listeners[kind], (struct subscription){ listen, state });
}

void model_stop_listening(struct model *model, const void *state)
{
	for (int kind = 0; kind < NOTICE_KIND_COUNT; kind++) {
		size_t kept = 0;

		VEC_FOR_EACH(subscription, &model->listeners[kind])
			if (subscription->state != state)
				model->listeners[kind].items[kept++] = *subscription;
		model->listeners[kind].count = kept;
	}
}

void model_count(struct model *model, const struct anomaly *anomaly)
{
	struct anomaly_count *counted = KEYED_AT(&model->anomalies, (uintptr_t)anomaly, 0);

	counted->anomaly = anomaly;
	counted->count++;
}

/* Takes what an event says of its own task. */
static task_id follow_context(struct model *model, struct cpu *cpu, const struct event *event)
{
	if (event->flags & EVENT_IN_USER_SPACE)
		return cpu->current;
	if (event->tid != NO_TID && (event->tid != cpu->current_tid || !cpu->current))
		cpus_see_task(model, cpu, event->tid);

	const struct task *task = model_task(model, cpu->current);
	if (UNLIKELY(task->pid == NO_TID))
		tasks_set_pid(&model->tasks, cpu->current, event->pid);

	const struct event_extra *extra = model_at(model, event->extra);
	if (extra && extra->comm)
		tasks_set_name(&model->tasks, cpu->current, model_at(model, extra->comm));
	return cpu->current;
}

ALWAYS_INLINE void feed(struct model *model, const struct event_run *run, bool announce)
{
	for (const struct event *event = run->begin, *end = run->end; event < end; event++) {
		const struct subscription *handler = &model->handlers[event->kind];
		struct cpu *cpu = &model->cpus[event->cpu];
		task_id current = cpu->current;

		if (event->extra ||
		    (event->tid != NO_TID ? event->tid != cpu->current_tid || !current
					  : UNLIKELY(event->pid != NO_TID)))
			current = follow_context(model, cpu, event);
		model->now_ns = event->time_ns;
		model->current = current;
		if (announce)
			model_notify(model, NOTICE_EVENT, event);
		handler->listen(handler->state, event);
	}
}

void model_feed(struct model *model, const struct event_run *run)
{
	model->arena = run->arena;
	model->decoded_end = run->decoded_end;
	if (UNLIKELY(model_has_listener(model, NOTICE_EVENT)))
		feed(model, run, true);
	else
		feed(model, run, false);
}
