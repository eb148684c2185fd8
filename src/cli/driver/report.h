/* The commands that read a trace and print tables. */
#pragma once

#include "cli/driver/lami.h"
#include "output/printer.h"

struct report_settings {
	struct request request;
	const struct format *format; /* NULL is text */
	text_list table_names, sort_columns;
	bool has_limit;
	size_t limit;
	bool wide, strict;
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
extern const struct option_group output_options, log_output_options, query_output_options;
extern const struct option_group selection_options, path_selection_options,
	one_window_selection_options, process_selection_options, result_selection_options;
extern const struct option_group grouping_options, latency_options, reading_options, lami_options;

/* `command` can be several, with spaces between. */
void report_choose_analyses(struct request *request, const char *command);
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
/* --sort, as table_sort() takes it. The caller frees it. */
char *report_order(const struct report_settings *settings);

/* As plan_output(), for a command that may have been given files of symbols. */
struct error *report_plan_output(const struct report_settings *settings, const char *path);

/* Plans, reads and prints. *ret_status is set if --strict fails. */
struct error *report_on_trace(struct report_settings *settings, const char *command,
			      const char *path, int *ret_status);

/*
 * Answers Trace Compass's questions in the place of `run`, and gives it its error objects. A
 * command without analyses names a `table` for its metadata.
 */
struct error *run_with_lami(struct invocation *invocation, const struct table_spec *table,
			    struct error *(*run)(struct invocation *invocation));
struct error *run_report_command(struct invocation *invocation);

#define REPORT_COMMAND                                                        \
	.operands = "TRACE", .settings_size = sizeof(struct report_settings), \
	.run = run_report_command, .deinit_settings = report_settings_deinit
