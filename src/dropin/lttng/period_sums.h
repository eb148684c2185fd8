/* The instances that the lttng-period* commands report on, and their figures by group. */
#pragma once

#include "analysis/engine/selection.h"
#include "analysis/period/groups.h"
#include "analysis/period/request.h"
#include "base/histogram.h"
#include "base/keyed.h"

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

struct period_sums_request {
	const struct period_request *periods;
	const struct period *aggregate_by; /* or NULL */
	double min_us, max_us;
	const id_list *cpus; /* on which instances begin; all if empty */
	void (*add_datum)(struct buffer *label,
			  const struct datum *datum); /* for a group's label */
};

struct period_sums {
	struct period_sums_request request;
	const struct period_set *set;
	struct period_grouper grouper;
	instance_vec by_time;		 /* all that finished and pass the filters */
	instance_vec by_hierarchy;	 /* those whose ancestors do too */
	VEC(struct period_group) groups; /* by the grouper's ids; 0 is that of all */
};

/* *sums must not move afterwards. */
void period_sums_init(struct period_sums *sums, struct period_sums_request request);
void period_sums_deinit(struct period_sums *sums);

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

/* The descendants of one period in one instance, and of one group. */
struct period_aggregate {
	struct key key; /* the instance's number; group and period */
	uint64_t order, group_order;
	intern_id group;
	const struct instance *ancestor;
	const struct period *period;
	struct histogram durations;
};

typedef KEYED(struct period_aggregate) aggregate_set;

/* For each instance of aggregate_by, with the rows of a group together. *ret starts zeroed. */
void period_aggregates(struct period_sums *sums, aggregate_set *ret);
void aggregate_set_deinit(aggregate_set *set);
