#include "dropin/lttng/period_sums.h"

#include <math.h>

static bool instance_counts(const void *context, const struct instance *instance)
{
	const struct period_sums_request *request = context;
	double us = (double)instance_duration_ns(instance) / (double)NS_PER_US;
	bool is_on_cpus = !request->cpus->count;

	VEC_FOR_EACH(cpu, request->cpus)
		is_on_cpus |= (uint32_t)*cpu == instance->cpu;
	return is_on_cpus && instance->fate == INSTANCE_FINISHED && us >= request->min_us &&
	       us <= request->max_us;
}

static struct period_group *group_at(struct period_sums *sums, intern_id id)
{
	struct period_group *group = VEC_REACH(&sums->groups, id);

	if (group->periods)
		return group;
	group->label = interned_text(&sums->grouper.labels, id);
	group->periods = memory_new(sums->set->periods.count, sizeof(*group->periods));
	VEC_FOR_EACH(period, &sums->set->periods)
		group->periods[(*period)->index].descendants =
			memory_new((*period)->descendant_count, sizeof(struct pair_samples));
	return group;
}

static void list_ancestor(struct period_group *group, const struct period *period)
{
	if (!group->periods[period->index].is_listed_as_ancestor)
		VEC_PUSH(&group->ancestors, period);
	group->periods[period->index].is_listed_as_ancestor = true;
}

/* What the descendants of one instance add up to, by group and period. */
struct descendant_total {
	struct key key;
	struct instance_total total;
};

typedef KEYED(struct descendant_total) descendant_totals;

static void add_total(descendant_totals *totals, struct key key, struct instance_total total)
{
	struct instance_total *sum = &KEYED_AT(totals, key.major, key.minor)->total;

	sum->count += total.count;
	sum->ns += total.ns;
}

static void add_to_group(struct period_sums *sums, intern_id id, const struct instance *instance,
			 descendant_totals *above)
{
	const struct period *period = instance->period;
	struct period_group *group = group_at(sums, id);
	struct period_samples *samples = &group->periods[period->index];

	samples->whole_count++;
	if (instance->parent)
		add_total(above, (struct key){ id, period->index },
			  (struct instance_total){ 1, instance_duration_ns(instance) });
	if (!id)
		return;
	VEC_PUSH(&samples->durations_ns, (double)instance_duration_ns(instance));
	if (!samples->is_listed)
		VEC_PUSH(&group->order, period);
	samples->is_listed = true;
	for (; period; period = period->parent)
		list_ancestor(group, period);
}

static void add_pair_sample(struct period_sums *sums, const struct instance *ancestor,
			    const struct descendant_total *below)
{
	uint32_t index = ancestor->period->index;
	struct period_samples *samples =
		&group_at(sums, (intern_id)below->key.major)->periods[index];
	struct pair_samples *pair = &samples->descendants[below->key.minor - index - 1];
	double ns = (double)below->total.ns, whole_ns = (double)instance_duration_ns(ancestor);

	VEC_PUSH(&pair->of[PAIR_DURATION], ns);
	VEC_PUSH(&pair->of[PAIR_SHARE], whole_ns > 0 ? ns / whole_ns * 100 : 0);
	VEC_PUSH(&pair->of[PAIR_COUNT], (double)below->total.count);
}

static void add_tree(struct period_sums *sums, struct instance *instance, descendant_totals *above)
{
	descendant_totals below = { 0 };

	if (!instance_counts(&sums->request, instance))
		return;
	VEC_PUSH(&sums->by_hierarchy, instance);
	list_ancestor(group_at(sums, 0), instance->period);
	for (struct instance *child = instance->closed_children.first; child; child = child->next)
		add_tree(sums, child, &below);

	const group_list *groups = grouper_groups_of(&sums->grouper, instance);
	add_to_group(sums, 0, instance, above);
	VEC_FOR_EACH(id, groups)
		add_to_group(sums, *id, instance, above);
	VEC_FOR_EACH(total, &below) {
		add_pair_sample(sums, instance, total);
		if (instance->parent)
			add_total(above, total->key, total->total);
	}
	KEYED_FREE(&below);
}

static void list_finished(struct period_sums *sums, struct instance *instance)
{
	if (instance_counts(&sums->request, instance))
		VEC_PUSH(&sums->by_time, instance);
	for (struct instance *child = instance->closed_children.first; child; child = child->next)
		list_finished(sums, child);
}

static int compare_names(const void *left, const void *right)
{
	const struct period *a = *(const struct period *const *)left;
	const struct period *b = *(const struct period *const *)right;

	return strcmp(a->name, b->name) ?: COMPARE(a->index, b->index);
}

void period_list_sort_by_name(period_list *periods)
{
	VEC_SORT(periods, compare_names);
}

/* Roots come as they were defined, and children by name. */
static void list_periods(struct period_sums *sums, const struct period *parent)
{
	period_list children = { 0 };

	VEC_FOR_EACH(period, &sums->set->periods)
		if ((*period)->parent == parent)
			VEC_PUSH(&children, *period);
	if (parent)
		period_list_sort_by_name(&children);
	VEC_FOR_EACH(child, &children) {
		struct period_group *all = group_at(sums, 0);

		if (all->periods[(*child)->index].durations_ns.count)
			VEC_PUSH(&all->order, *child);
		list_periods(sums, *child);
	}
	VEC_FREE(&children);
}

void period_sums_init(struct period_sums *sums, struct period_sums_request request)
{
	const struct period_request *periods = request.periods;

	*sums = (struct period_sums){ request,
				      periods->set,
				      { periods->group_keys, request.add_datum, instance_counts,
					&sums->request } };
	group_at(sums, 0);
	instance_vec_sort(periods->out);
	VEC_FOR_EACH(root, periods->out) {
		add_tree(sums, *root, NULL);
		list_finished(sums, *root);
	}
	instance_vec_sort(&sums->by_time);
	VEC_FOR_EACH(instance, &sums->by_time)
		VEC_PUSH(&sums->groups.items[0].periods[(*instance)->period->index].durations_ns,
			 (double)instance_duration_ns(*instance));
	list_periods(sums, NULL);
}

static void period_samples_deinit(struct period_samples *samples, const struct period *period)
{
	for (uint32_t i = 0; i < period->descendant_count; i++)
		for (int measure = 0; measure < PAIR_MEASURE_COUNT; measure++)
			VEC_FREE(&samples->descendants[i].of[measure]);
	free(samples->descendants);
	VEC_FREE(&samples->durations_ns);
}

void period_sums_deinit(struct period_sums *sums)
{
	VEC_FOR_EACH(group, &sums->groups) {
		VEC_FOR_EACH(period, &sums->set->periods)
			period_samples_deinit(&group->periods[(*period)->index], *period);
		free(group->periods);
		VEC_FREE(&group->order);
		VEC_FREE(&group->ancestors);
	}
	VEC_FREE(&sums->groups);
	VEC_FREE(&sums->by_time);
	VEC_FREE(&sums->by_hierarchy);
	grouper_deinit(&sums->grouper);
}

struct spread spread_of(struct padded_samples values)
{
	struct spread spread = { values.samples->count + values.zeros,
				 .min = values.zeros ? 0 : INFINITY };

	VEC_FOR_EACH(value, values.samples) {
		spread.sum += *value;
		spread.min = MIN(spread.min, *value);
		spread.max = MAX(spread.max, *value);
	}
	spread.mean = spread.sum / (double)spread.count;

	double squares = (double)values.zeros * spread.mean * spread.mean;
	VEC_FOR_EACH(value, values.samples)
		squares += (*value - spread.mean) * (*value - spread.mean);
	spread.stdev = spread.count > 1 ? sqrt(squares / (double)(spread.count - 1)) : NAN;
	return spread;
}

struct padded_samples pair_samples(const struct period_sums *sums, const struct period_group *group,
				   const struct period *ancestor, const struct period *descendant,
				   enum pair_measure measure, bool globally)
{
	const sample_list *samples = &group->periods[ancestor->index]
					      .descendants[descendant->index - ancestor->index - 1]
					      .of[measure];
	size_t all = sums->groups.items[0].periods[ancestor->index].whole_count;

	return (struct padded_samples){ samples, globally ? all - samples->count : 0 };
}

bool pair_is_shown(const struct period_sums *sums, const struct period_group *group,
		   const struct period *ancestor, const struct period *descendant)
{
	const struct period *only = sums->request.aggregate_by;

	return descendant != ancestor && period_is_within(descendant, ancestor) &&
	       descendant->is_selected && (!only || only == ancestor) &&
	       pair_samples(sums, group, ancestor, descendant, PAIR_COUNT, false).samples->count;
}

static void aggregate_one(aggregate_set *set, const struct instance *ancestor, intern_id group,
			  const struct instance *instance)
{
	struct period_aggregate *sum =
		KEYED_AT(set, ancestor->number, (uint64_t)group << 32 | instance->period->index);

	if (!sum->ancestor)
		*sum = (struct period_aggregate){ sum->key, set->count, 0,
						  group,    ancestor,	instance->period };
	histogram_add(&sum->durations, instance_duration_ns(instance));
}

static void aggregate_below(struct period_sums *sums, aggregate_set *set,
			    const struct instance *ancestor, const struct instance *instance)
{
	for (struct instance *child = instance->closed_children.first; child; child = child->next) {
		if (!instance_counts(&sums->request, child))
			continue;
		if (child->period->is_selected && !sums->grouper.keys) {
			aggregate_one(set, ancestor, 0, child);
		} else if (child->period->is_selected) {
			const group_list *groups = grouper_groups_of(&sums->grouper, child);

			VEC_FOR_EACH(group, groups)
				aggregate_one(set, ancestor, *group, child);
		}
		aggregate_below(sums, set, ancestor, child);
	}
}

static int compare_aggregates(const void *left, const void *right)
{
	const struct period_aggregate *a = left, *b = right;

	return COMPARE(a->group_order, b->group_order) ?: COMPARE(a->order, b->order);
}

/* Groups come in the order of their first rows. */
static void sort_aggregates(aggregate_set *set)
{
	VEC(uint64_t) first_of_group = { 0 };

	VEC_FOR_EACH(sum, set) {
		uint64_t *first = VEC_REACH(&first_of_group, sum->group);

		sum->group_order = *first = *first ?: sum->order;
	}
	VEC_FREE(&first_of_group);
	VEC_SORT(set, compare_aggregates);
}

void period_aggregates(struct period_sums *sums, aggregate_set *ret)
{
	VEC_FOR_EACH(instance, &sums->by_time)
		if ((*instance)->period == sums->request.aggregate_by)
			aggregate_below(sums, ret, *instance, *instance);
	sort_aggregates(ret);
}

void aggregate_set_deinit(aggregate_set *set)
{
	VEC_FOR_EACH(sum, set)
		histogram_deinit(&sum->durations);
	KEYED_FREE(set);
}
