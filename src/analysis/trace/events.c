/* Any event, with its fields as the trace has them. */
#include "analysis/trace/events.h"
#include "base/map.h"
#include "base/nearest.h"

/* clang-format off */
const struct table_spec events_table = {
	"events", "Events", ROWS_OF(event_row), .shape = SHAPE_LOG,
};
/* clang-format on */

struct events_state {
	struct scope *scope;
	bool has_any, has_name;
	struct map other_names; /* by their addresses, until one has a wanted name */
	struct nearest nearest;
};

static const text_list *wanted_names(const struct scope *scope)
{
	static const text_list all;

	return plan_options(scope->plan, &events_analysis) ?: &all;
}

static void adjust_reading(const struct scope *scope, struct read_request *reading)
{
	reading->every_event = reading->fields = true;
	reading->names = wanted_names(scope);
}

static void note_other_name(struct events_state *state, const char *name)
{
	const text_list *wanted = wanted_names(state->scope);

	if (!wanted->count || map_get(&state->other_names, (uintptr_t)name, 0) != MAP_MISSING)
		return;
	map_set(&state->other_names, (uintptr_t)name, 0, 0);
	state->nearest.given = wanted->items[0];
	nearest_offer(&state->nearest, name);
}

static void on_event(void *opaque, const void *notice)
{
	struct events_state *state = opaque;
	const struct scope *scope = state->scope;
	const struct model *model = scope->model;
	const struct event *event = notice;
	const struct event_extra *extra = model_at(model, event->extra);
	task_id current = model->current;

	if (!state->has_name && extra && !extra->fields)
		note_other_name(state, extra->name);
	/* The readers give fields only to the events with the wanted names. */
	if (!extra || !extra->fields || event->flags & EVENT_SIDEBAND)
		return;
	state->has_name = true;
	if (event->kind == EV_SWITCH)
		current = tasks_find(&model->tasks, event->sched_switch.prev_tid);
	else if (event->flags & EVENT_IN_USER_SPACE && !current)
		current = tasks_find(&model->tasks, event->tid);
	if (!scope_selects(scope, current, event->cpu))
		return;

	const struct task *task = model_task(model, current);
	const struct value *context = model_at(model, extra->fields);
	const char *comm = extra->comm ? model_at(model, extra->comm) : current ? task->comm : NULL;
	const struct event_row row = {
		.time_ns = cell_unsigned(event->time_ns),
		.cpu = cell_cpu(event->cpu),
		.tid = cell_id(event->tid == NO_TID ? task->tid : event->tid),
		.pid = cell_id(event->pid == NO_TID ? task->pid : event->pid),
		.comm = cell_text(comm),
		.name = cell_text(extra->name),
		.context = cell_value(context),
		.fields = cell_value(value_skip(context)),
	};
	scope_log(scope, &events_table, &row);
	state->has_any = true;
}

static void report(void *opaque)
{
	const struct events_state *state = opaque;

	if (!state->has_any && wanted_names(state->scope)->count &&
	    !window_is_cut_up(state->scope->asked))
		warn_about(state->scope->warnings, "empty_selection", "no event matches%s",
			   *state->nearest.hint && !state->has_name
				   ? state->nearest.hint
				   : "; 'kblame info' lists the names in this trace");
}

static void deinit(void *opaque)
{
	map_deinit(&((struct events_state *)opaque)->other_names);
}

const struct analysis events_analysis = {
	.topic = TOPIC("events", .export = EXPORT_BY_NAME, .needs_own_pass = true),
	.tables = TABLES({ &events_table, VIEW_MAIN }),
	.adjust_reading = adjust_reading,
	.state_size = sizeof(struct events_state),
	.on[NOTICE_EVENT] = on_event,
	.report = report,
	.deinit = deinit,
};
