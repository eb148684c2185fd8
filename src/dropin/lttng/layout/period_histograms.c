/* lttng-periodfreq */
#include <math.h>

#include "dropin/lttng/layout/charts.h"
#include "dropin/lttng/layout/periods.h"

#define US ((double)NS_PER_US)

/* clang-format off */
const struct lami_class period_histogram_classes[PAIR_MEASURE_COUNT] = {
	{ "freq_duration", "Period duration frequency distribution", LAMI_COLUMNS(
		{ "Duration (lower bound)", "duration" },
		{ "Duration (upper bound)", "duration" },
		{ "Period duration", "number", "us" }) },
	{ "freq_ratio", "Period usage ratio frequency distribution", LAMI_COLUMNS(
		{ "Ratio (lower bound)", "number" },
		{ "Ratio (upper bound)", "number" },
		{ "Period usage ratio", "number", "%" }) },
	{ "freq_count", "Period count frequency distribution", LAMI_COLUMNS(
		{ "Count (lower bound)", "number" },
		{ "Count (upper bound)", "number" },
		{ "Period count", "number", "count" }) },
};
/* clang-format on */

/* With --freq-uniform, the histograms of a kind share their limits. */
enum {
	KIND_PERIOD,
	KIND_GROUPED_PERIOD,
	KIND_FIRST_PAIR, /* by measure, and then the same again globally */
	KIND_COUNT = KIND_FIRST_PAIR + 2 * PAIR_MEASURE_COUNT
};

struct limits {
	bool is_set;
	double low, high;
};

/* All histograms are visited twice: for their limits, and then to be drawn. */
struct painter {
	struct lttng_output *output;
	const struct period_sums *sums;
	bool draws;
	struct limits shared[KIND_COUNT];
	struct buffer label;
};

static enum pair_measure measure_of(int kind)
{
	return kind < KIND_FIRST_PAIR ? PAIR_DURATION
				      : (kind - KIND_FIRST_PAIR) % PAIR_MEASURE_COUNT;
}

/* In the unit that is shown. */
static struct limits limits_for(const struct painter *painter, int kind,
				struct padded_samples values)
{
	const struct lttng_options *options = painter->output->options;
	struct spread spread = spread_of(values);
	struct limits limits = options->has_uniform_bins
				       ? painter->shared[kind]
				       : (struct limits){ true, spread.min, spread.max };

	if (measure_of(kind) == PAIR_DURATION) {
		limits.low = options->min_us.is_set ? options->min_us.value : limits.low / US;
		limits.high = options->max_us.is_set ? options->max_us.value : limits.high / US;
	}
	return limits;
}

static struct bins bins_within(const struct painter *painter, struct limits limits)
{
	size_t count = painter->output->options->bin_count;
	double step = (limits.high - limits.low) / (double)count;

	return (struct bins){ limits.low, MAX(step, 0), step > 0 ? count : 1 };
}

static void count_value(double value, size_t times, struct limits limits, struct bins bins,
			uint64_t *counts)
{
	double place = bins.count > 1 ? (value - limits.low) / bins.step_us : 0;

	if (value >= limits.low && value <= limits.high)
		counts[(size_t)MIN(place, (double)(bins.count - 1))] += times;
}

static void count_values(int kind, struct padded_samples values, struct limits limits,
			 struct bins bins, uint64_t *counts)
{
	VEC_FOR_EACH(value, values.samples)
		count_value(measure_of(kind) == PAIR_DURATION ? *value / US : *value, 1, limits,
			    bins, counts);
	count_value(0, values.zeros, limits, bins, counts);
}

static void visit(struct painter *painter, int kind, struct padded_samples values)
{
	static const char *const units[] = { "us", "%", "instances" };
	const struct lami_class *class = &period_histogram_classes[measure_of(kind)];

	if (!painter->draws) {
		struct spread spread = spread_of(values);
		struct limits *shared = &painter->shared[kind];

		*shared =
			(struct limits){ true,
					 shared->is_set ? MIN(shared->low, spread.min) : spread.min,
					 MAX(shared->high, spread.max) };
		return;
	}

	struct limits limits = limits_for(painter, kind, values);
	struct bins bins = bins_within(painter, limits);
	CLEANUP(freep) uint64_t *counts = memory_new(bins.count, sizeof(*counts));
	CLEANUP(freep) char *title = memory_format("%s - ", class->title);
	count_values(kind, values, limits, bins, counts);
	put_counted_histogram(painter->output, class, title, buffer_text(&painter->label),
			      units[measure_of(kind)], bins, counts);
}

static void start_label(struct painter *painter, const struct period_group *group, const char *dash)
{
	painter->label.size = 0;
	if (group->label)
		buffer_format(&painter->label, "'%s' %s ", group->label, dash);
}

static period_list sorted_copy(const period_list *periods, bool by_name)
{
	period_list copy = { 0 };

	VEC_FOR_EACH(period, periods)
		VEC_PUSH(&copy, *period);
	if (by_name)
		period_list_sort_by_name(&copy);
	return copy;
}

static void visit_periods(struct painter *painter, const struct period_group *group)
{
	period_list periods = sorted_copy(&group->order, !group->label);

	VEC_FOR_EACH(period, &periods) {
		if (painter->draws && !(*period)->is_selected)
			continue;
		start_label(painter, group, "-");
		buffer_format(&painter->label, "Duration of period: %s", (*period)->name);
		visit(painter, group->label ? KIND_GROUPED_PERIOD : KIND_PERIOD,
		      (struct padded_samples){ &group->periods[(*period)->index].durations_ns });
	}
	VEC_FREE(&periods);
}

static void visit_pairs(struct painter *painter, const struct period_group *group,
			enum pair_measure measure, bool globally)
{
	static const char *const names[2][PAIR_MEASURE_COUNT] = {
		{ "Duration", "Usage ratio", "Number" },
		{ "Global duration", "Global usage ratio", "Global number" },
	};
	const struct period_sums *sums = painter->sums;
	period_list ancestors = sorted_copy(&group->ancestors, true);

	VEC_FOR_EACH(ancestor, &ancestors) {
		VEC_FOR_EACH(descendant, &sums->set->periods) {
			if (!pair_is_shown(sums, group, *ancestor, *descendant))
				continue;
			start_label(painter, group, "--");
			buffer_format(&painter->label, "%s of %s per %s", names[globally][measure],
				      (*descendant)->path, (*ancestor)->path);
			visit(painter,
			      KIND_FIRST_PAIR + globally * PAIR_MEASURE_COUNT + (int)measure,
			      pair_samples(sums, group, *ancestor, *descendant, measure, globally));
		}
	}
	VEC_FREE(&ancestors);
}

static void visit_all(struct painter *painter)
{
	VEC_FOR_EACH(group, &painter->sums->groups) {
		if (painter->draws)
			print_group_heading(painter->output, group);
		visit_periods(painter, group);
		for (int globally = 0; globally <= 1; globally++)
			for (int i = 0; i < PAIR_MEASURE_COUNT; i++)
				visit_pairs(painter, group, measure_in_turn(painter->output, i),
					    globally);
	}
}

/* One table, with a column for each group. */
static void send_series(struct painter *painter, const struct period *period)
{
	const struct period_group *groups = painter->sums->groups.items + 1;
	size_t count = painter->sums->groups.count - 1;
	struct limits limits =
		limits_for(painter, KIND_GROUPED_PERIOD,
			   (struct padded_samples){ &groups->periods[period->index].durations_ns });
	struct bins bins = bins_within(painter, limits);
	CLEANUP(freep) uint64_t *counts = memory_new(count, bins.count * sizeof(*counts));
	CLEANUP(freep) struct lami_column *columns = memory_new(count + 3, sizeof(*columns));
	CLEANUP(freep)
	char *title = memory_format("Period '%s' duration frequency distribution per group",
				    period->name);

	memcpy(columns, period_histogram_classes[PAIR_DURATION].columns, 2 * sizeof(*columns));
	for (size_t i = 0; i < count; i++) {
		columns[i + 2] = (struct lami_column){ groups[i].label, "number", "count" };
		count_values(
			KIND_GROUPED_PERIOD,
			(struct padded_samples){ &groups[i].periods[period->index].durations_ns },
			limits, bins, counts + i * bins.count);
	}
	send_counted_histograms(painter->output, &(struct lami_class){ NULL, title, columns }, bins,
				counts, count);
}

static void send_all_series(struct painter *painter)
{
	CLEANUP(freep) bool *is_sent = memory_new(painter->sums->set->periods.count, sizeof(bool));

	VEC_FOR_EACH(group, &painter->sums->groups) {
		VEC_FOR_EACH(period, &group->order) {
			if (!group->label || !(*period)->is_selected || is_sent[(*period)->index])
				continue;
			is_sent[(*period)->index] = true;
			send_series(painter, *period);
		}
	}
}

void put_period_histograms(struct lttng_output *output, const struct period_sums *sums)
{
	struct painter painter = { output, sums };

	visit_all(&painter);
	painter.draws = true;
	visit_all(&painter);
	if (output->options->is_mi && output->options->merges_histograms)
		send_all_series(&painter);
	buffer_deinit(&painter.label);
}
