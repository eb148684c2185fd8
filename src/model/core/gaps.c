/* The stretches of time in which events were lost. */
#include "model/core/core.h"

static void add_gap(struct model *model, uint64_t end_ns)
{
	if (model->gaps.count && model->now_ns <= model->gap_end_ns)
		VEC_LAST(&model->gaps).end_ns = MAX(model->gap_end_ns, end_ns);
	else
		VEC_PUSH(&model->gaps, (struct gap){ model->now_ns, end_ns });
	model->gap_end_ns = VEC_LAST(&model->gaps).end_ns;
}

static void on_loss(void *state, const void *notice)
{
	struct model *model = state;
	const struct event *event = notice;
	struct cpu *cpu = &model->cpus[event->cpu];
	/* Even a gap of no length breaks what began at its time. */
	uint64_t end_ns = MAX(event->loss.end_ns, add_saturating(model->now_ns, 1));

	model->lost_events = add_saturating(model->lost_events, event->loss.events);
	cpu->lost_events = add_saturating(cpu->lost_events, event->loss.events);
	if (event->loss.in_user_space) {
		model->user_space_lost_events += event->loss.events;
	} else if (event->cpu != NO_CPU) {
		cpus_forget(model, event->cpu);
		cpu->gap_end_ns = MAX(cpu->gap_end_ns, end_ns);
		add_gap(model, end_ns);
	} else {
		for (uint32_t number = 0; number < MOST_CPUS; number++)
			if (model->cpus[number].running)
				cpus_forget(model, number);
		model->all_cpus_gap_end_ns = MAX(model->all_cpus_gap_end_ns, end_ns);
		add_gap(model, end_ns);
	}
	model_notify(model, NOTICE_LOSS, event);
}

uint64_t model_next_gap_ns(const struct model *model, uint64_t begin_ns)
{
	size_t low = 0, high = model->gaps.count;

	if (!model_gap_since(model, begin_ns))
		return UINT64_MAX;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (model->gaps.items[middle].end_ns <= begin_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return MAX(model->gaps.items[low].begin_ns, begin_ns);
}

void gaps_attach(struct model *model)
{
	model_listen(model, EV_LOSS, on_loss, model);
}
