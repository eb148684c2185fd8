#include "model/core/model.h"

#include <assert.h>

struct kind_set model_kinds(const struct model_part *const *parts)
{
	struct kind_set kinds =
		KINDS(EV_SWITCH, EV_FORK... EV_KNOWN_TASK, EV_KNOWN_CGROUP... EV_KNOWN_NS_PID);

	for (; parts && *parts; parts++) {
		for (int kind = 0; kind < EV_KIND_COUNT; kind++)
			kinds.has[kind] |= (*parts)->on[kind] || (*parts)->reads.has[kind];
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

static void add_all(struct model *model, const struct model_part *const *parts)
{
	for (; parts && *parts; parts++)
		model_add(model, *parts);
}

void *model_add(struct model *model, const struct model_part *part)
{
	struct model **state = model_find(model, part);

	if (state)
		return state;
	if (part->division && model->divider != model) {
		state = model_add(model->divider, part);
		VEC_PUSH(&model->parts, (struct part_instance){ part, state, true });
		return state;
	}
	add_all(model, part->uses);
	add_all(model, part->consults);
	state = memory_new(1, part->state_size);
	*state = model;
	VEC_PUSH(&model->parts, (struct part_instance){ part, state });
	for (int kind = 0; kind < NOTICE_KIND_COUNT; kind++)
		if (part->on[kind])
			model_listen(model, kind, part->on[kind], state);
	model->starting = part;
	if (part->init)
		part->init(state);
	model->starting = NULL;
	return state;
}

static bool is_among(const struct model_part *part, const struct model_part *const *parts)
{
	while (parts && *parts && *parts != part)
		parts++;
	return parts && *parts;
}

void *model_use(const struct model *model, const struct model_part *part)
{
	const struct model_part *user = model->starting;
	void *state = model_find(model, part);

	assert(state && (!user || is_among(part, user->uses) || is_among(part, user->consults)));
	return state;
}

void model_forget_past(struct model *model)
{
	VEC_FOR_EACH(instance, &model->parts)
		if (instance->part->forget_past)
			instance->part->forget_past(instance->state);
}

void model_listen(struct model *model, int kind, listener *listen, void *state)
{
	struct subscription subscription = { listen, state };

	if (kind >= FIRST_NOTICE) {
		VEC_PUSH(&model->listeners[kind], subscription);
	} else {
		assert(!model->handlers[kind].state);
		model->handlers[kind] = subscription;
	}
}

void model_stop_listening(struct model *model, const void *state)
{
	for (int kind = FIRST_NOTICE; kind < NOTICE_KIND_COUNT; kind++) {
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
	if (!counted->count++)
		counted->first_ns = model->now_ns;
}
