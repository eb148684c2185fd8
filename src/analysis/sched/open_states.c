#include "analysis/sched/open_states.h"

#include "model/core/cpus.h"

struct watch {
	struct model *model;
	struct agenda agenda;
	const struct states *states;
	const struct scope *scope; /* of the review in hand */
};

static void on_run(void *watch, const void *notice)
{
	agenda_touch(&((struct watch *)watch)->agenda, ((const struct run_notice *)notice)->task);
}

static void on_switch(void *state, const void *notice)
{
	struct watch *watch = state;
	const struct switch_notice *change = notice;

	agenda_touch(&watch->agenda, change->prev);
	agenda_touch(&watch->agenda, change->next);
}

static void on_life(void *watch, const void *notice)
{
	agenda_touch(&((struct watch *)watch)->agenda, ((const struct life_notice *)notice)->task);
}

static void deinit(void *watch)
{
	agenda_deinit(&((struct watch *)watch)->agenda);
}

static const struct model_part watch_part = {
	.uses = PARTS(&states_part),
	.state_size = sizeof(struct watch),
	.on[NOTICE_RUN] = on_run,
	.on[NOTICE_SWITCH] = on_switch,
	.on[NOTICE_WAKE] = on_life,
	.on[NOTICE_OF(EV_KNOWN_STATE)] = on_life,
	.on[NOTICE_DEATH] = on_life,
	.deinit = deinit,
};

void open_states_prepare(const struct scope *scope)
{
	if (window_is_cut_up(scope->asked)) {
		struct watch *watch = model_add(scope->model, &watch_part);

		watch->states = model_use(scope->model, &states_part);
	}
}

void open_states_include(const struct scope *scope, task_id task)
{
	struct watch *watch = model_find(scope->model, &watch_part);

	if (watch)
		agenda_touch(&watch->agenda, task);
}

static struct outlook look_at(void *context, task_id task)
{
	const struct watch *watch = context;

	if (scopes_select_alike(watch->scope) && !scope_selects_task(watch->scope, task))
		return OUTLOOK_GONE;
	return states_outlook(watch->states, task, watch->scope->end_ns);
}

size_t open_states_show(const struct scope *scope, size_t most_dormant, listener *listen,
			void *state)
{
	struct watch *watch = model_find(scope->model, &watch_part);

	if (!watch) {
		states_show_open(model_use(scope->model, &states_part), scope->end_ns, listen,
				 state);
		return 0;
	}
	/* Only the listener can then tell which of them count. */
	if (most_dormant && (scope->selection.cpus || !scopes_select_alike(scope)))
		most_dormant = SIZE_MAX;
	for (uint32_t cpu = 0; cpu < scope->cpu_count; cpu++)
		agenda_touch(&watch->agenda, scope->model->cpus[cpu].running);
	watch->scope = scope;
	agenda_review(&watch->agenda, &(struct review){ scope->begin_ns, scope->end_ns,
							states_task_count(watch->states),
							most_dormant, look_at, watch });
	VEC_FOR_EACH(task, &watch->agenda.listed)
		states_show_task(watch->states, *task, scope->end_ns, listen, state);
	return watch->agenda.dormant_left_out;
}
