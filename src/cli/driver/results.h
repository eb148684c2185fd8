/* Results on their way in and out: from traces, boots and saved files, and into saved files. */
#pragma once

#include "cli/driver/settings.h"
#include "query/result.h"

/*
 * Reads a saved result as it is, or analyses a trace or boot archive under the settings. Without
 * `wanted` it gives the tables that a saved result would hold; with it, those, and their originals.
 * *ret starts zeroed, and is the caller's to free whatever happens.
 */
struct error *result_load(const char *path, const struct report_settings *settings,
			  const spec_list *wanted, struct result *ret);
/* Takes the report's tables into a result, and keeps the originals of those that are wanted. */
void result_take_report(struct result *result, struct report *report, const struct outcome *outcome,
			const spec_list *wanted, bool with_findings);
/* Fails on an option for traces, unless some input was one. */
struct error *results_check_options(const struct report_settings *settings, bool has_trace);
bool path_is_saved_result(const char *path);

/* The file appears whole or not at all. */
struct error *result_save(const struct result *result, const char *path);

/* --save, before any input is opened. */
struct error *saving_plan_output(const struct report_settings *settings);
/* --save, for a report command: adds the tables to be saved after those that are to be shown. */
struct error *saving_plan(struct report_settings *settings, const char *command);
/* Saves the report, and takes those tables out of it and of the request again. */
struct error *saving_finish(struct report_settings *settings, const struct outcome *outcome,
			    struct report *report);

extern const struct option_group saving_options;
