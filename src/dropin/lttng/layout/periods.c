/* The lttng-period* commands. Their reports need every instance, which the analysis hands over. */
#include "dropin/lttng/layout/periods.h"

#include <math.h>

#include "analysis/period/request.h"

/* clang-format off */
#define DESCENDANT_COLUMNS LAMI_COLUMNS( \
	{ "Parent begin timestamp", "timestamp" }, \
	{ "Parent end timestamp", "timestamp" }, \
	{ "Parent period name", "string" }, \
	{ "Child begin timestamp", "timestamp" }, \
	{ "Child end timestamp", "timestamp" }, \
	{ "Child period name", "string" }, \
	{ "Child period duration", "duration" }, \
	{ "Parent period duration", "duration" }, \
	{ "Captures", "string" })

/* The original declares these two, and no option makes it send them. */
static const struct lami_class unsent_classes[] = {
	{ "aggregated_log", "Hierarchical period log", DESCENDANT_COLUMNS },
	{ "aggregated_top", "Aggregated period top", DESCENDANT_COLUMNS },
};
/* clang-format on */

static void add_tables(const struct lttng_options *options, struct plan *plan)
{
	plan_add_table(plan, &periods_table);
}

static void report(void *state, struct report *report)
{
	struct lttng_output *output = *(struct lttng_output **)state;
	const struct lttng_options *options = output->options;
	CLEANUP(period_sums_deinit) struct period_sums sums = { 0 };
	double most_us = options->max_period_us.is_set ? options->max_period_us.value : INFINITY;
	bool aggregates = options->aggregate_by && options->periods->selected_names.count &&
			  !options->orders_by_hierarchy;

	period_sums_init(&sums,
			 (struct period_sums_request){ options->periods, options->aggregate_by,
						       options->min_period_us.value, most_us,
						       options->cpus, add_python_text });
	for (int turn = 0; turn < 2; turn++) {
		/* Text has the figures first, and LAMI the instances. */
		bool gives_figures = turn == options->is_mi;

		if (gives_figures && lttng_shows(output, MODE_STATS))
			put_period_statistics(output, &sums);
		if (gives_figures && lttng_shows(output, MODE_FREQ))
			put_period_histograms(output, &sums);
		if (!gives_figures && lttng_shows(output, MODE_LOG) && !aggregates)
			put_period_log(output, &sums);
		if (!gives_figures && lttng_shows(output, MODE_TOP))
			put_period_top(output, &sums);
	}
	if (lttng_shows(output, MODE_LOG) && aggregates)
		put_aggregated_log(output, &sums);
}

const struct lttng_family lttng_periods = {
	.metadata = { "Periods analysis", "How long the periods that you define took",
		      LTTNG_TAGS "period stats freq top log",
		      LAMI_CLASSES(&period_log_class, &period_top_class, &period_statistics_class,
				   &period_histogram_classes[PAIR_DURATION],
				   &period_histogram_classes[PAIR_COUNT],
				   &period_histogram_classes[PAIR_SHARE], &unsent_classes[0],
				   &unsent_classes[1], &period_aggregate_class,
				   &pair_statistics_classes[PAIR_DURATION],
				   &pair_statistics_classes[PAIR_COUNT],
				   &pair_statistics_classes[PAIR_SHARE]) },
	.add_tables = add_tables,
	.report = report,
};
