#include "analysis/why/period_spans.h"

#include "analysis/period/matcher.h"

struct period_spans {
	struct model *model;
	period_span_list all; /* by their ends */
	struct buffer label;
};

static void on_period(void *state, const void *notice)
{
	struct period_spans *spans = state;
	const struct instance *instance = notice;
	const struct period *period = instance->period;
	/* A disk request, for one, often ends in an interrupt on an idle CPU. */
	task_id task = task_is_thread(instance->end_task) ? instance->end_task : instance->task;

	if (instance->fate != INSTANCE_FINISHED || !period->is_selected || !task_is_thread(task))
		return;
	spans->label.size = 0;
	buffer_add_text(&spans->label, period->path);
	for (size_t i = 0; i < period->captures.count; i++) {
		buffer_format(&spans->label, " %s=", period->captures.items[i].unique_name);
		datum_add_text(&spans->label, &instance->captures[i]);
	}

	const char *label = spans->label.size ? buffer_text(&spans->label) : NULL;
	VEC_PUSH(&spans->all, (struct period_span){ instance->begin.time_ns, instance->end.time_ns,
						    task, model_keep_text(spans->model, label) });
}

static void deinit(void *state)
{
	struct period_spans *spans = state;

	VEC_FREE(&spans->all);
	buffer_deinit(&spans->label);
}

static const struct model_part spans_part = {
	.state_size = sizeof(struct period_spans),
	.on[NOTICE_PERIOD] = on_period,
	.deinit = deinit,
};

void period_spans_start(struct model *model, const struct period_request *request)
{
	period_matcher_start(model, (struct matcher_settings){ request->set });
	model_add(model, &spans_part);
}

static size_t count_ending_before(const period_span_list *spans, uint64_t time_ns)
{
	size_t low = 0;

	for (size_t high = spans->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (spans->items[middle].end_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

period_span_list period_spans_in(const struct scope *scope)
{
	const struct period_spans *spans = model_use(scope->model, &spans_part);
	size_t first = count_ending_before(&spans->all, scope->begin_ns);
	size_t end = scope->end_ns < scope->facts->end_ns
			     ? count_ending_before(&spans->all, scope->end_ns)
			     : spans->all.count;

	return (period_span_list){ first < end ? spans->all.items + first : NULL, end - first };
}

void period_spans_warn(const struct scope *scope)
{
	period_matcher_warn(period_matcher_of(scope->model), scope->warnings);
}
