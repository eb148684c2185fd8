/* The period options of the lttng-* commands. */
#pragma once

#include "analysis/period/request.h"
#include "cli/args/command.h"

struct lttng_period_settings {
	text_list definitions;
	const char *select, *aggregate_by, *group_by, *order_by;
	/* The deprecated form. */
	const char *begin, *end, *begin_keys, *end_keys, *key_values;

	instance_vec roots;
};

struct lttng_settings;

extern const struct option_group lttng_period_options, lttng_period_report_options;

/* `measures` is for the lttng-period* commands; the others report on each instance. */
struct error *lttng_periods_apply(struct lttng_settings *settings, bool measures);
void lttng_period_settings_deinit(struct lttng_period_settings *settings);
