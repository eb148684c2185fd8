/* How long the instances of each period took, and how much of that their descendants took. */
#include "analysis/engine/latency.h"
#include "analysis/period/groups.h"
#include "analysis/period/matcher.h"

/* clang-format off */
#define PERIOD_COLUMN \
	(period, "PERIOD", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .width = 16, .names = NAMES_PERIOD)

ROW_TYPE(period_row, PERIOD_COLUMN, DURATIONS_COLUMNS(LEVEL_TEXT),
	(unfinished, "UNFINISHED", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true),
	(dropped, "DROPPED", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true));
const struct table_spec periods_table = {
	"periods", "Periods", ROWS_OF(period_row), .shape = SHAPE_FIXED,
};

ROW_TYPE(period_nesting_row, PERIOD_COLUMN,
	(ancestor, "IN", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .names = NAMES_PERIOD),
	HISTOGRAM_COLUMN(sums),
	(ancestors, "ANCESTORS", UNIT_COUNT, RULE_COUNT_OF, LEVEL_WIDE, COLUMN(sums)),
	(ancestors_with_any, "WITH ANY", UNIT_COUNT, RULE_SUM, LEVEL_WIDE),
	(ancestors_ns, "THEIR TIME", UNIT_NS, RULE_SUM, LEVEL_WIDE),
	(count, "COUNT", UNIT_COUNT, RULE_SUM, LEVEL_TEXT),
	(mean_count, "EACH", UNIT_REAL, RULE_QUOTIENT, LEVEL_TEXT, COLUMN(count),
	 COLUMN(ancestors)),
	(max_count, "MOST", UNIT_COUNT, RULE_MAX, LEVEL_TEXT),
	(total_ns, "TOTAL", UNIT_NS, RULE_SUM_OF, LEVEL_TEXT, COLUMN(sums)),
	(share, "SHARE", UNIT_RATIO, RULE_QUOTIENT, LEVEL_TEXT, COLUMN(total_ns),
	 COLUMN(ancestors_ns)),
	LATENCY_COLUMNS(, sums, LEVEL_WIDE));
static const struct table_spec nesting_table = {
	"period_nesting", "Time inside each ancestor", ROWS_OF(period_nesting_row),
	.shape = SHAPE_FIXED, .hidden_when_empty = true,
};

ROW_TYPE(period_group_row, PERIOD_COLUMN,
	(group, "GROUP", UNIT_TEXT, RULE_KEY, LEVEL_TEXT),
	DURATIONS_COLUMNS(LEVEL_WIDE));
static const struct table_spec groups_table = {
	"period_groups", "Periods by captured values", ROWS_OF(period_group_row),
	.order = COLUMNS(total_ns), .hidden_when_empty = true,
};

ROW_TYPE(period_distribution_row, PERIOD_COLUMN, DISTRIBUTION_COLUMNS);
ROW_TYPE(period_log_row, TIMED_COLUMNS, PERIOD_COLUMN,
	(instance, "NO.", UNIT_ID, RULE_KEY, LEVEL_WIDE),
	(parent, "PARENT", UNIT_ID, RULE_KEY, LEVEL_WIDE),
	LOG_TASK_COLUMNS,
	(captures, "CAPTURES", UNIT_FIELDS, RULE_SAME, LEVEL_TEXT));

/* Periods are not a fixed list of classes, so the statistics are a table of their own. */
static const struct latency_spec views_spec = {
	.histogram = { "period_histogram", "Periods: distribution", .shape = SHAPE_FIXED,
		       ROWS_OF(period_distribution_row) },
	.top = { "period_top", "Longest periods", ROWS_OF(period_log_row), LONGEST_FIRST },
	.log = { "period_log", "All periods, as they end", ROWS_OF(period_log_row),
		 .shape = SHAPE_LOG },
};
/* clang-format on */

/* Over the instances of one ancestor. */
struct nesting {
	struct histogram sums;
	uint64_t with_any, count, max_count;
};

struct period_sums {
	struct histogram durations;
	uint64_t unfinished, dropped;
	struct nesting *descendants;
};

struct group_sums {
	struct key key; /* period, group */
	struct histogram durations;
};

struct periods_state {
	struct scope *scope;
	const struct period_request *request;
	struct latency_views views;
	struct period_sums *periods;
	struct period_grouper grouper;
	KEYED(struct group_sums) groups;
	struct buffer captures;
};

static void adjust_reading(const struct scope *scope, struct read_request *reading)
{
	period_request_pick(&scope->asked->periods, true, reading);
}

static struct error *prepare(const struct scope *scope)
{
	struct model *model = scope->model;
	const struct period_request *periods = &scope->asked->periods;
	struct matcher_settings settings = { periods->set, periods->from_ns, .out = periods->out };

	settings.keeps_trees = periods->out || periods->group_keys;
	period_matcher_start(model, settings);
	return NULL;
}

static void open_scope(void *opaque)
{
	struct periods_state *state = opaque;

	state->request = &state->scope->asked->periods;
	state->periods = memory_new(state->request->set->periods.count, sizeof(*state->periods));
	VEC_FOR_EACH(period, &state->request->set->periods)
		state->periods[(*period)->index].descendants =
			memory_new((*period)->descendant_count, sizeof(struct nesting));
	state->grouper = (struct period_grouper){ state->request->group_keys, datum_add_text };
	latency_open(&state->views, state->scope, &views_spec);
}

static bool passes_filters(const struct periods_state *state, const struct instance *instance)
{
	return scope_selects(state->scope, instance->task, instance->cpu);
}

static bool counts(const struct periods_state *state, const struct instance *instance)
{
	return instance->fate == INSTANCE_FINISHED && passes_filters(state, instance) &&
	       latency_selects(&state->views, instance_duration_ns(instance));
}

/* A group may go by what an ancestor captures at its end, so a whole tree is grouped at once. */
static void group_tree(struct periods_state *state, const struct instance *instance)
{
	for (struct instance *child = instance->closed_children.first; child; child = child->next)
		group_tree(state, child);
	if (!counts(state, instance) || instance->end.time_ns < state->scope->begin_ns ||
	    !instance->period->is_selected)
		return;

	const group_list *groups = grouper_groups_of(&state->grouper, instance);
	VEC_FOR_EACH(group, groups)
		histogram_add(&KEYED_AT(&state->groups, instance->period->index, *group)->durations,
			      instance_duration_ns(instance));
}

static void add_row(struct periods_state *state, const struct instance *instance)
{
	const struct period_log_row row = {
		.begin_ns = cell_unsigned(instance->begin.time_ns),
		.duration_ns = cell_unsigned(instance_duration_ns(instance)),
		.period = cell_text(instance->period->path),
		.instance = cell_unsigned(instance->number),
		.parent =
			instance->parent ? cell_unsigned(instance->parent->number) : cell_unknown(),
		.tid = cell_id(instance->tid),
		.pid = cell_id(instance->pid),
		.comm = cell_text(instance->comm),
		.captures = cell_value(instance_captures(instance, &state->captures)),
	};

	latency_add_row(&state->views, &row);
}

static void on_period(void *opaque, const void *notice)
{
	struct periods_state *state = opaque;
	const struct instance *instance = notice;
	struct period_sums *sums = &state->periods[instance->period->index];
	uint64_t duration_ns = instance_duration_ns(instance);

	if (!instance->parent && state->request->group_keys)
		group_tree(state, instance);
	if (instance->fate != INSTANCE_FINISHED && passes_filters(state, instance))
		(*(instance->fate == INSTANCE_BROKEN ? &sums->dropped : &sums->unfinished))++;
	if (!counts(state, instance))
		return;
	histogram_add(&sums->durations, duration_ns);
	for (uint32_t i = 0; i < instance->period->descendant_count; i++) {
		struct instance_total total = instance->descendants[i];
		struct nesting *nesting = &sums->descendants[i];

		histogram_add(&nesting->sums, total.ns);
		nesting->with_any += total.count > 0;
		nesting->count += total.count;
		nesting->max_count = MAX(nesting->max_count, total.count);
	}
	if (duration_ns >= state->views.row_from_ns && instance->period->is_selected)
		add_row(state, instance);
}

static void count_open(struct periods_state *state, const struct period *period)
{
	const instance_vec *open =
		period_matcher_open(period_matcher_of(state->scope->model), period);

	VEC_FOR_EACH(instance, open) {
		if (!*instance)
			continue;
		state->periods[period->index].unfinished += passes_filters(state, *instance);
		if (state->request->group_keys)
			group_tree(state, *instance);
	}
}

static void add_nesting_rows(const struct periods_state *state, struct table *table,
			     const struct period *period)
{
	for (const struct period *above = period->parent; above; above = above->parent) {
		const struct period_sums *sums = &state->periods[above->index];
		const struct nesting *nesting =
			&sums->descendants[period->index - above->index - 1];

		TABLE_ADD(table, period_nesting_row, .period = cell_text(period->path),
			  .ancestor = cell_text(above->path),
			  .sums = cell_histogram(&nesting->sums),
			  .ancestors_with_any = cell_unsigned(nesting->with_any),
			  .ancestors_ns = cell_unsigned(sums->durations.sum),
			  .count = cell_unsigned(nesting->count),
			  .max_count = cell_unsigned(nesting->max_count));
	}
}

static void report(void *opaque)
{
	struct periods_state *state = opaque;
	struct scope *scope = state->scope;
	struct period_matcher *matcher = period_matcher_of(scope->model);
	struct table *periods = scope_table(scope, &periods_table);
	struct table *nesting = scope_table(scope, &nesting_table);
	struct table *groups = scope_table(scope, &groups_table);
	struct table *histogram = scope_table(scope, &views_spec.histogram);
	uint64_t count = 0;

	VEC_FOR_EACH(period, &state->request->set->periods) {
		const struct period_sums *sums = &state->periods[(*period)->index];

		count_open(state, *period);
		if (!(*period)->is_selected)
			continue;
		TABLE_ADD(periods, period_row, .period = cell_text((*period)->path),
			  .durations = cell_histogram(&sums->durations),
			  .unfinished = cell_unsigned(sums->unfinished),
			  .dropped = cell_unsigned(sums->dropped));
		count += sums->durations.count;
		add_nesting_rows(state, nesting, *period);
		latency_add_distribution(histogram, (*period)->path, &sums->durations);
	}
	VEC_FOR_EACH(group, &state->groups)
		TABLE_ADD(groups, period_group_row,
			  .period = cell_text(
				  state->request->set->periods.items[group->key.major]->path),
			  .group = cell_text(interned_text(&state->grouper.labels,
							   (intern_id)group->key.minor)),
			  .durations = cell_histogram(&group->durations));
	latency_report_top(&state->views, count);
	if (!scope->is_last)
		return;
	period_matcher_warn(matcher, scope->warnings);
	model_stop_listening(scope->model, state);
	period_matcher_finish(matcher, scope->end_ns);
}

static void deinit(void *opaque)
{
	struct periods_state *state = opaque;

	VEC_FOR_EACH(period, &state->request->set->periods) {
		struct period_sums *sums = &state->periods[(*period)->index];

		for (uint32_t i = 0; i < (*period)->descendant_count; i++)
			histogram_deinit(&sums->descendants[i].sums);
		free(sums->descendants);
		histogram_deinit(&sums->durations);
	}
	VEC_FOR_EACH(group, &state->groups)
		histogram_deinit(&group->durations);
	KEYED_FREE(&state->groups);
	grouper_deinit(&state->grouper);
	buffer_deinit(&state->captures);
	latency_deinit(&state->views);
	free(state->periods);
}

const struct analysis periods_analysis = {
	.topic = TOPIC("periods", .export = EXPORT_NOTHING),
	.tables = TABLES({ &periods_table, VIEW_MAIN }, { &nesting_table, VIEW_MAIN },
			 { &groups_table, VIEW_MAIN }, { &views_spec.histogram, VIEW_HISTOGRAM },
			 { &views_spec.top, VIEW_TOP }, { &views_spec.log, VIEW_LOG }),
	.adjust_reading = adjust_reading,
	.prepare = prepare,
	.state_size = sizeof(struct periods_state),
	.open = open_scope,
	.on[NOTICE_PERIOD] = on_period,
	.report = report,
	.deinit = deinit,
};
