#include "model/core/team.h"

#include <assert.h>

#include "model/core/cpus.h"
#include "model/core/feed.h"
#include "model/core/router.h"

#define SORTING_STEP 0
/* Each model costs the work of a core, which fewer threads do not make up for. */
#define LEAST_JOBS_FOR_ALL_MODELS 4

_Static_assert(1 + MOST_MODELS <= MOST_SLICE_STEPS, "each model is fed in a step of its own");

/* What is made of the slice in one seat. */
struct bench {
	struct router router;
	void *batch;
};

/* The context of the step that feeds a model. */
struct feeder {
	struct team *team;
	size_t model;
};

struct team {
	struct team_setting setting;
	unsigned joined[STRAND_COUNT]; /* for each strand, those that share its model */
	struct model *of_strand[STRAND_COUNT];
	struct model *models[MOST_MODELS];
	struct feeder feeders[MOST_MODELS];
	size_t model_count;

	const struct model_part *divided; /* or NULL; a second would need its own batches */
	size_t divider;

	struct routes routes;
	struct bench benches[MOST_SEATS];
};

struct team *team_new(struct team_setting setting)
{
	struct team *team = NEW(struct team);

	team->setting = setting;
	for (int strand = 0; strand < STRAND_COUNT; strand++)
		team->joined[strand] = 1U << strand;
	if (setting.jobs < LEAST_JOBS_FOR_ALL_MODELS) {
		team_join(team, 1U << STRAND_CPUS | 1U << STRAND_PAGES);
		team_join(team, 1U << STRAND_CALLS | 1U << STRAND_FILES);
	}
	return team;
}

void team_free(struct team *team)
{
	if (!team)
		return;
	for (struct bench *bench = team->benches; bench < team->benches + MOST_SEATS; bench++) {
		router_deinit(&bench->router);
		if (bench->batch)
			team->divided->division->deinit(bench->batch);
		free(bench->batch);
	}
	while (team->model_count)
		model_free(team->models[--team->model_count]);
	free(team);
}

static unsigned declared_strands(const struct model_part *const *parts, bool are_used_by_part)
{
	unsigned strands = 0;

	for (; parts && *parts; parts++)
		if (!are_used_by_part || !(*parts)->may_be_copied)
			strands |= 1U << (*parts)->strand | declared_strands((*parts)->uses, true);
	return strands & ~(1U << STRAND_ANY);
}

unsigned strands_of(const struct model_part *const *parts)
{
	return declared_strands(parts, false) ?: 1U << STRAND_CPUS;
}

void team_join(struct team *team, unsigned strands)
{
	unsigned joined = 0;

	assert(!team->model_count);
	for (int strand = 0; strand < STRAND_COUNT; strand++)
		joined |= strands >> strand & 1 ? team->joined[strand] : 0;
	for (int strand = 0; strand < STRAND_COUNT; strand++)
		if (joined >> strand & 1)
			team->joined[strand] = joined;
}

static struct model *add_model(struct team *team)
{
	struct model *model = model_new(team->setting.info);

	model->reader = team->setting.reader;
	model->foresight = team->setting.foresight;
	model->symbols = team->setting.symbols;
	model->has_many_scopes = team->setting.has_many_scopes;
	model->keeps_births = team->setting.keeps_births;
	cpus_start_with(model, team->setting.first);
	team->feeders[team->model_count] = (struct feeder){ team, team->model_count };
	return team->models[team->model_count++] = model;
}

static struct model *model_of_strand(struct team *team, int strand)
{
	struct model **model = &team->of_strand[__builtin_ctz(team->joined[strand])];

	return *model = *model ?: add_model(team);
}

static bool may_have_events(const struct trace_info *info, const struct model_part *part)
{
	for (int kind = 0; kind < EV_KIND_COUNT; kind++)
		if (part->on[kind] && info->coverage.declared.has[kind])
			return true;
	return !kinds_any(info->coverage.declared);
}

static void add_divider(struct team *team, struct model *user, const struct model_part *part)
{
	assert(!team->divided);
	if (!may_have_events(team->setting.info, part))
		user->divider = user;
	else if (team->setting.jobs < LEAST_JOBS_FOR_ALL_MODELS &&
		 !(team->joined[part->strand] >> STRAND_CPUS & 1))
		user->divider = model_of_strand(team, STRAND_CPUS);
	else
		user->divider = add_model(team);
	user->divider->divider = user->divider;
	team->divided = part;
	while (team->models[team->divider] != user->divider)
		team->divider++;
}

struct model *team_model(struct team *team, const struct model_part *const *parts)
{
	struct model *model = model_of_strand(team, __builtin_ctz(strands_of(parts)));

	for (; parts && *parts; parts++) {
		if ((*parts)->division && !model->divider)
			add_divider(team, model, *parts);
		model_add(model, *parts);
	}
	return model;
}

static void sort_slice(void *context, struct time_slice *slice)
{
	struct team *team = context;
	struct bench *bench = &team->benches[slice->seat];

	router_sort(&bench->router, &team->routes, slice);
	if (!team->divided)
		return;
	bench->batch = bench->batch ?: memory_new(1, team->divided->division->batch_size);
	team->divided->division->gather(bench->batch, &bench->router.lists[team->divider],
					team->setting.info);
}

static void feed_slice(void *context, struct time_slice *slice)
{
	const struct feeder *feeder = context;
	const struct team *team = feeder->team;
	const struct bench *bench = &team->benches[slice->seat];
	const struct division *division = team->divided ? team->divided->division : NULL;
	struct model *model = team->models[feeder->model];
	bool divides = model->divider == model;

	model->batch = bench->batch;
	model_feed_list(model, &bench->router.lists[feeder->model],
			model->divider && !divides ? division : NULL, bench->batch);
	model->now_ns = bench->router.last_ns;
	if (!division || !divides)
		return;
	division->join(model_use(model, team->divided), bench->batch);
	if (model == team->of_strand[__builtin_ctz(team->joined[team->divided->strand])])
		division->tell(bench->batch, model, UINT64_MAX);
}

void team_plan_work(struct team *team, struct pass_work *into)
{
	routes_find(&team->routes, team->models, team->model_count);
	into->steps[SORTING_STEP] = (struct slice_step){ sort_slice, team };
	into->step_count = 1 + team->model_count;
	for (size_t i = 0; i < team->model_count; i++) {
		const struct model *divider = team->models[i]->divider;
		bool awaits_divider = divider && divider != team->models[i];

		into->steps[1 + i] = (struct slice_step){
			feed_slice, &team->feeders[i],
			1U << (awaits_divider ? 1 + team->divider : SORTING_STEP), true
		};
	}
}

void team_forget_past(struct team *team)
{
	for (size_t i = 0; i < team->model_count; i++)
		model_forget_past(team->models[i]);
}

static bool comes_first(const struct anomaly_count *a, const struct anomaly_count *b)
{
	return (COMPARE(a->first_ns, b->first_ns) ?: strcmp(a->anomaly->code, b->anomaly->code)) <
	       0;
}

/* A part that several models have counts the same in each. */
void team_list_anomalies(const struct team *team, anomaly_list *ret)
{
	for (size_t i = 0; i < team->model_count; i++) {
		VEC_FOR_EACH(counted, &team->models[i]->anomalies) {
			bool is_listed = false;

			VEC_FOR_EACH(listed, ret)
				is_listed |= listed->anomaly == counted->anomaly;
			if (is_listed)
				continue;

			struct anomaly_count *at = VEC_ADD(ret);
			for (; at > ret->items && comes_first(counted, &at[-1]); at--)
				*at = at[-1];
			*at = *counted;
		}
	}
}
