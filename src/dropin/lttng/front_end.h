/* The commands of lttng-analyses: the same options, messages and exit statuses. */
#pragma once

#include "cli/driver/lami.h"
#include "dropin/lttng/counting.h"
#include "dropin/lttng/edges.h"
#include "dropin/lttng/layout/family.h"

struct lttng_period_settings {
	text_list definitions;
	const char *select, *aggregate_by, *group_by, *order_by;
	/* The deprecated form. */
	const char *begin, *end, *begin_keys, *end_keys, *key_values;

	instance_vec roots;
};

/* Values that the original checks after its option parser are kept as text, for status 1. */
struct lttng_settings {
	struct lttng_options options;
	struct lami_settings lami;
	struct request request;
	struct edges edges;
	struct lttng_counting counting;
	struct lttng_period_settings periods;
	const char *begin, *end, *timerange, *refresh;
	const char *cpus, *tids, *procnames, *irqs, *softirqs;
	bool has_limit;
	bool is_utc, reads_everything, skips_validation, hides_progress, is_plain, wants_version;
};

struct lttng_command {
	struct command command;
	const struct lttng_family *family;
	enum lttng_mode mode;
	bool is_mi;
};

extern const struct command lttng_track_command, lttng_record_command;

extern const struct option_group lttng_window_options, lttng_general_options, lttng_text_options,
	lttng_lami_options, lttng_thread_options, lttng_top_options, lttng_latency_options,
	lttng_sched_options, lttng_irq_options, lttng_io_options;

/* Its target is a struct real_bound. */
option_parser lttng_option_bound;

/* Checks the settings, and makes the request from them. */
struct error *lttng_settings_apply(struct lttng_settings *settings,
				   const struct lttng_command *command);
void lttng_settings_deinit(void *settings);
/* Without the spaces at its ends. */
char *copy_trimmed(const char *text, size_t length);
struct error *lttng_parse_ids(const char *option, const char *text, int32_t largest, id_list *ret);

/*
 * Sets the edges, and the output's calendar. There are no edges if the window holds no
 * event. A usage error is a fault of the command line.
 */
struct error *lttng_place_window(struct lttng_settings *settings, struct source *source,
				 const struct stream_spans *spans, struct lttng_output *output);

struct error *run_front_end(struct invocation *invocation);

extern const struct option_group lttng_period_options, lttng_period_report_options;

/* `measures` is for the lttng-period* commands; the others report on each instance. */
struct error *lttng_periods_apply(struct lttng_settings *settings, bool measures);
void lttng_period_settings_deinit(struct lttng_period_settings *settings);
