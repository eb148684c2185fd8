#include <unistd.h>

#include "cli/commands/record.h"
#include "cli/driver/report.h"
#include "cli/screen/screen.h"
#include "output/metrics.h"

struct top_settings {
	struct report_settings report;
	struct feed_settings feed;
};

static void top_settings_deinit(void *opaque)
{
	struct top_settings *settings = opaque;

	report_settings_deinit(&settings->report);
	text_list_deinit(&settings->feed.analyses);
}

static struct error *print_interval(struct live_feed *feed, struct printer *printer,
				    struct report *report)
{
	if (feed->outcome.lost_events)
		feed_tell_losses(feed->outcome.lost_events);
	feed->outcome.events = feed->events;
	feed->outcome.lost_events = feed->lost_events;
	printer_open_window(printer, report->begin_ns, report->end_ns);
	TRY(printer_report(printer, report));
	stream_flush(&printer->out);
	return stream_error(&printer->out);
}

/* The events of all that time would not fit in memory, so its seconds are added up. */
static struct error *print_sum(struct live_feed *feed, struct printer *printer)
{
	CLEANUP(metrics_deinit) struct metrics metrics = { 0 };

	while (!feed->is_over) {
		CLEANUP(report_deinit) struct report report = { 0 };

		TRY(feed_wait(feed, NULL, 0, &report));
		if (report.tables.count)
			metrics_add_report(&metrics, &report);
	}
	if (feed->lost_events)
		feed_tell_losses(feed->lost_events);
	add_metrics_as_gauges(&printer->out.pending, &metrics, &feed->lost_events);
	stream_flush(&printer->out);
	return stream_error(&printer->out);
}

static struct error *print_live(struct top_settings *settings, int *ret_status)
{
	struct report_settings *report_settings = &settings->report;
	CLEANUP(feed_deinit) struct live_feed feed = { &report_settings->request };
	CLEANUP(printer_deinit) struct printer printer = { 0 };
	CLEANUP(freep) char *order = report_order(report_settings);
	struct window_request *window = &report_settings->request.window;
	bool is_one_window = !window->interval_ns;

	window->interval_ns = window->interval_ns ?: USUAL_LIVE_INTERVAL_NS;
	TRY(report_plan(report_settings, "top"));
	TRY(report_check_order(report_settings, &(struct trace_info){ 0 }));
	printer = report_printer(report_settings);
	printer.outcome = &feed.outcome;
	printer.order = order;
	TRY(feed_start(&feed, &settings->feed, feed_kinds(&settings->feed)));
	if (is_one_window)
		TRY(print_sum(&feed, &printer));
	while (!feed.is_over) {
		CLEANUP(report_deinit) struct report report = { 0 };

		TRY(feed_wait(&feed, NULL, 0, &report));
		if (report.tables.count)
			TRY(print_interval(&feed, &printer, &report));
	}
	report_conclude(report_settings, &feed.outcome.warnings, printer.format->carries_warnings,
			ret_status);
	return NULL;
}

static struct error *fit_to_trace(struct top_settings *settings)
{
	struct window_request *window = &settings->report.request.window;

	if (settings->feed.analyses.count || settings->feed.memory_bytes)
		return error_usage(
			"--for and --memory apply to the running system, not to a trace");
	if (!settings->feed.duration_ns)
		return NULL;
	if (window->end.kind)
		return error_usage("give --duration or --end, not both");
	if (window->begin.kind == MOMENT_WHOLE_NUMBER)
		return error_usage("with --duration, give --begin a decimal point, or as +1.5s");
	window->end = window->begin.kind ? window->begin : (struct moment){ MOMENT_FROM_START };
	window->end.ns = add_saturating(window->end.ns, settings->feed.duration_ns);
	return NULL;
}

static struct error *fit_to_running_system(struct top_settings *settings)
{
	struct report_settings *report = &settings->report;
	const struct symbol_files *symbols = &report->request.symbol_files;

	if (report->request.window.begin.kind || report->request.window.end.kind || report->arch ||
	    symbols->kallsyms || symbols->vmlinux || symbols->symfs || report->lami.wants_test)
		return error_usage(
			"--begin, --end, --arch, --test-compatibility and the options for "
			"symbols apply to a trace; give one, or use --duration");
	/* It shares the machine with what it measures. */
	report->request.jobs = report->request.jobs ?: 1;
	return NULL;
}

static bool wants_screen(const struct report_settings *settings)
{
	return is_capable_terminal(STDOUT_FILENO) && isatty(STDIN_FILENO) && !settings->format &&
	       !settings->table_names.count && !settings->has_limit && !settings->wide &&
	       !settings->strict;
}

static struct error *run_top(struct invocation *invocation)
{
	struct top_settings *settings = invocation->settings;
	struct request *request = &settings->report.request;
	const char *path = invocation->operands.items[0];
	/* Several expositions in a row are no OpenMetrics file. */
	bool is_one_window = settings->report.format == &openmetrics_format &&
			     (path || settings->feed.duration_ns);

	if (invocation->operands.count > 1)
		return error_usage("one trace at a time: '%s' comes after '%s'",
				   invocation->operands.items[1], path);
	TRY(path ? fit_to_trace(settings) : fit_to_running_system(settings));
	if (!request->window.interval_ns && !is_one_window)
		request->window.interval_ns = USUAL_LIVE_INTERVAL_NS;
	request->filters.all_tasks = true;
	if (wants_screen(&settings->report))
		return screen_run(&settings->report, &settings->feed, path);
	if (path)
		return report_on_trace(&settings->report, "top", path, &invocation->status);
	return print_live(settings, &invocation->status);
}

static struct error *run(struct invocation *invocation)
{
	return run_with_lami(invocation, NULL, run_top);
}

/* clang-format off */
static const struct option_group feed_options = FEED_OPTIONS(offsetof(struct top_settings, feed));

const struct command top_command = {
	"top",
	.operands = "[TRACE]",
	.summary = "Who is losing time now, to what, and to whom",
	.examples = "sudo kblame top\n"
		    "sudo kblame top --by cgroup --duration 10s --format json\n"
		    "kblame top --interval 500ms kblame.data",
	.groups = OPTION_GROUPS(&feed_options, &grouping_options, &selection_options,
				&metric_output_options, &symbol_options, &reading_options, &lami_options),
	.settings_size = sizeof(struct top_settings),
	.run = run,
	.deinit_settings = top_settings_deinit,
};
/* clang-format on */
