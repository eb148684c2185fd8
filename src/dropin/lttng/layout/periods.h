/* The reports of the lttng-period* commands, in period_*.c, and their LAMI classes. */
#pragma once

#include "dropin/lttng/layout/family.h"
#include "dropin/lttng/layout/python_text.h"
#include "dropin/lttng/period_sums.h"

void put_period_statistics(struct lttng_output *output, const struct period_sums *sums);
void put_period_histograms(struct lttng_output *output, const struct period_sums *sums);
void put_period_log(struct lttng_output *output, const struct period_sums *sums);
void put_period_top(struct lttng_output *output, struct period_sums *sums);
void put_aggregated_log(struct lttng_output *output, struct period_sums *sums);

extern const struct lami_class period_log_class, period_top_class, period_aggregate_class,
	period_statistics_class, pair_statistics_classes[PAIR_MEASURE_COUNT],
	period_histogram_classes[PAIR_MEASURE_COUNT];

static inline void print_group_heading(struct lttng_output *output,
				       const struct period_group *group)
{
	if (group->label && !output->options->is_mi)
		add_layout(&output->text.pending, "\n\n### Group: {} ###\n", group->label);
}

/* LAMI has counts before shares, and text has them after. */
static inline enum pair_measure measure_in_turn(const struct lttng_output *output, int turn)
{
	return (enum pair_measure)(output->options->is_mi && turn ? PAIR_MEASURE_COUNT - turn
								  : turn);
}
