/* The options that the commands on traces share, and the request that they make. */
#pragma once

#include "analysis/engine/run.h"
#include "cli/driver/lami.h"
#include "output/printer.h"

struct report_settings {
	struct request request;
	const struct format *format; /* NULL is text */
	text_list table_names, sort_columns;
	bool has_limit, has_grouping;
	size_t limit;
	bool wide, strict;
	bool measures_periods; /* which otherwise cut the trace into windows */
	bool top, histogram, log, culprits;
	struct lami_settings lami;
	enum arch arch;
	uint32_t page_size_bytes;
	const char *save_path, *host;
	size_t shown_tables; /* the request's first; the others are only for --save */
};

void report_settings_deinit(void *settings);
/* Parses --limit into a struct report_settings. */
struct error *option_limit(void *target, const char *value);

/* A command lists only the options that it can honour, so some groups come in several forms. */
extern const struct option_group output_options, metric_output_options, log_output_options,
	query_output_options;
extern const struct option_group selection_options, path_selection_options,
	one_window_selection_options, process_selection_options, result_selection_options,
	live_selection_options;
extern const struct option_group grouping_options, latency_options, reading_options, lami_options;
extern const struct option_group symbol_options, page_size_options, period_options,
	period_window_options;

#define USUAL_OPTIONS_WITH(output) \
	&selection_options, &period_window_options, output, &reading_options, &lami_options
#define USUAL_OPTIONS USUAL_OPTIONS_WITH(&output_options)

/* Works out the period options, and checks that they fit. */
struct error *plan_periods(struct request *request, bool measures, bool is_probe);

void list_command_tables(const struct command *command, spec_list *into);
/* Of those tables, for completion. */
option_lister list_table_names, list_column_names;

/* `command` can be several, with spaces between. */
void plan_command(struct plan *plan, const char *command);
/* Fills in the request's analyses and tables for a command, and checks what was asked of them. */
struct error *report_plan(struct report_settings *settings, const char *command);
/* Once the trace is open, as its counters add columns. */
struct error *report_check_order(const struct report_settings *settings,
				 const struct trace_info *info);
/* The error for a --sort column that none of the tables has. */
struct error *report_refuse_order(const char *name, const struct table_spec *const *tables,
				  size_t count);

/* --arch and --page-size. */
void report_correct_trace_info(const struct report_settings *settings, struct trace_info *info);
/* Fails on an option that only a trace can honour. `what` says what the input is instead. */
struct error *report_refuse_trace_options(const struct report_settings *settings, const char *what);
/* For standard output. The caller adds the outcome and the order. */
struct printer report_printer(const struct report_settings *settings);
/* For a command that has all its tables before it prints any. */
struct error *report_print_whole(const struct report_settings *settings, struct printer *printer,
				 struct report *report);
/* Tells the warnings, and sets *ret_status if --strict fails. */
void report_conclude(const struct report_settings *settings, const warning_list *warnings,
		     bool only_damage, int *ret_status);
/* --sort, as table_sort() takes it. The caller frees it. */
char *report_order(const struct report_settings *settings);

/* As plan_output(), for a command that may have been given files of symbols. */
struct error *report_plan_output(const struct report_settings *settings, const char *path);
