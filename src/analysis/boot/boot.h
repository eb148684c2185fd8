/*
 * `kblame boot`: the one analysis that reads boot archives as well as kernel traces. Both become a
 * timeline, from which come the tables and, if it is wanted, a chart.
 */
#pragma once

#include "analysis/boot/chart.h"
#include "analysis/engine/analysis.h"

struct boot_options {
	const char *crop_after; /* comma-separated names, or NULL */
	text_list annotations;	/* each is such a list */
	bool keeps_all_rows;
	bool wants_chart;
	struct boot_chart *chart; /* the result, for output/chart/chart.h */
};

void boot_options_deinit(struct boot_options *options);

extern const struct analysis boot_analysis;
