/* The instances that the lttng-period* commands report on, and their figures by group. */
#pragma once

#include "analysis/period/groups.h"
#include "output/lttng/family.h"

typedef VEC(double) sample_list;

/* What is measured of the descendants of one period, in each instance of an ancestor. */
enum pair_measure {
	PAIR_DURATION, /* ns */
	PAIR_SHARE,    /* percent */
	PAIR_COUNT,
	PAIR_MEASURE_COUNT
};

struct pair_samples {
	sample_list of[PAIR_MEASURE_COUNT]; /* for the ancestors that have any */
};

struct period_samples {
	sample_list durations_ns;
	size_t whole_count;		  /* of instances whose ancestors all count too */
	struct pair_samples *descendants; /* by the periods that follow it */
	bool is_listed, is_listed_as_ancestor;
};

typedef VEC(const struct period *) period_list;

struct period_group {
	const char *label;		/* NULL for that of all instances */
	struct period_samples *periods; /* by index */
	period_list order, ancestors;	/* of the rows */
};

struct period_sums {
	const struct lttng_options *options;
	const struct period_set *set;
	struct period_grouper grouper;
	instance_vec by_time;		 /* all that finished and pass the filters */
	instance_vec by_hierarchy;	 /* those whose ancestors do too */
	VEC(struct period_group) groups; /* by the grouper's ids; 0 is that of all */
};

void period_sums_init(struct period_sums *sums, const struct lttng_options *options);
void period_sums_deinit(struct period_sums *sums);

/* Whether it finished and passes --min-duration and --max-duration. */
bool period_instance_counts(const void *options, const struct instance *instance);

/* As Python's str() and repr() give it. */
void add_python_text(struct buffer *into, const struct datum *datum);
void add_python_literal(struct buffer *into, const struct datum *datum);

/* Some samples, and as many zeros besides. */
struct padded_samples {
	const sample_list *samples;
	size_t zeros;
};

struct spread {
	size_t count;
	double sum, min, mean, max;
	double stdev; /* NaN below two samples */
};

struct spread spread_of(struct padded_samples values);

/* "Globally" takes in the ancestors that have no such descendant, in the group or not. */
struct padded_samples pair_samples(const struct period_sums *sums, const struct period_group *group,
				   const struct period *ancestor, const struct period *descendant,
				   enum pair_measure measure, bool globally);

/* Follows --select and --aggregate-by. */
bool pair_is_shown(const struct period_sums *sums, const struct period_group *group,
		   const struct period *ancestor, const struct period *descendant);

void period_list_sort_by_name(period_list *periods);

/* The reports, in period_*.c, and their LAMI classes. */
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
