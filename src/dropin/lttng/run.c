#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/driver/signals.h"
#include "config.h"
#include "dropin/lttng/front_end.h"
#include "output/escape.h"

#define STATUS_CANNOT_OPEN 255
#define RED "\033[1;31m"
#define YELLOW "\033[1;33m"

struct session {
	struct lttng_settings *settings;
	const struct lttng_family *family;
	struct lttng_output output;
	void *window; /* the family's state */
	struct progress progress;

	/* Of an error at this point. */
	const char *prefix;
	int status;
};

static void open_scope(void *context, uint64_t begin_ns, uint64_t end_ns)
{
	struct session *session = context;

	session->window = lttng_window_new(session->family, &session->output);
}

static void log_row(void *context, const struct table_spec *table, const struct cell *cells)
{
	struct session *session = context;

	session->family->log_row(session->window, table, cells);
}

static struct error *print_report(void *context, struct report *report)
{
	struct session *session = context;

	progress_bar_erase();
	if (report->has_no_window)
		return NULL;
	lttng_window_report(session->family, session->window, report);
	lttng_window_free(session->family, TAKE(session->window));
	return stream_error(&session->output.text);
}

static void say(const struct session *session, const char *colour, const char *prefix,
		const char *message)
{
	CLEANUP(buffer_deinit) struct buffer line = { 0 };
	bool has_colour = !session->settings->is_plain && stderr_has_colour();

	add_printable(&line, message);
	fprintf(stderr, "%s%s%s%s\n", has_colour ? colour : "", prefix, buffer_text(&line),
		has_colour ? "\033[0m" : "");
}

static void warn_if_missing(warning_list *warnings, const struct outcome *outcome,
			    struct kind_set needs, const char *events)
{
	if (kinds_any(needs) && outcome->info && !kinds_overlap(needs, outcome->recorded))
		warn_about(warnings, "not_recorded",
			   "this trace has no %s; lttng-analyses-record records them", events);
}

/* Only what makes a report wrong or empty: kblame's other advice is about its own commands. */
static void show_warnings(const struct session *session, const struct outcome *outcome)
{
	CLEANUP(warning_list_deinit) warning_list missing = { 0 };

	VEC_FOR_EACH(analysis, &session->settings->request.plan.analyses)
		warn_if_missing(&missing, outcome, (*analysis)->needs, (*analysis)->events);
	warn_if_missing(&missing, outcome, session->family->needs, session->family->events);
	VEC_FOR_EACH(warning, &missing)
		say(session, YELLOW, "Warning: ", warning->message);
	VEC_FOR_EACH(warning, &outcome->warnings)
		if (warning->is_damage)
			say(session, YELLOW, "Warning: ", warning->message);
}

static struct error *analyse(struct session *session, struct source *source)
{
	struct lttng_settings *settings = session->settings;
	const struct run_sink sink = { session,	     open_scope,    log_row,
				       print_report, progress_show, &session->progress };
	CLEANUP(outcome_deinit) struct outcome outcome = { 0 };

	session->prefix = "Error: Cannot run analysis: ";
	if (!session->settings->hides_progress && !session->output.options->is_mi)
		progress_bar_init(&session->progress.bar);
	if (settings->edges.times_ns.count) {
		edges_apply(&settings->edges, &settings->request.window);
		TRY(analyses_run(source, &settings->request, &sink, &outcome));
	}
	lami_progress_show(&session->progress, 1);
	TRY(lttng_output_finish(session->family, &session->output));
	show_warnings(session, &outcome);
	return NULL;
}

static struct error *read_trace(struct session *session, const char *path)
{
	struct lttng_settings *settings = session->settings;
	struct stream *out = &session->output.text;
	CLEANUP(source_freep) struct source *source = NULL;
	struct stream_spans spans = { 0 };

	session->prefix = "Error: Failed to open ";
	session->status = STATUS_CANNOT_OPEN;
	TRY(source_open(path, &source));
	session->prefix = "Error: ";
	session->status = STATUS_BAD_INPUT;
	if (source->reader->find_spans)
		TRY(scratch_translate_error(source->scratch,
					    source->reader->find_spans(source->reader, &spans)));
	if (settings->lami.wants_test) {
		TRY(lami_test_compatibility(source, &settings->request.plan));
		return lami_test_events(source, session->family->needs, session->family->events);
	}
	lami_progress_show(&session->progress, 0);
	TRY(lttng_place_window(settings, source, &spans, &session->output));
	if (!settings->skips_validation && !settings->options.is_mi)
		buffer_add_text(&out->pending, "Checking the trace for lost events...\n");
	stream_flush(out);
	if (!settings->reads_everything && spans.earliest_end_ns &&
	    spans.latest_begin_ns > spans.earliest_end_ns)
		return error_new("Trace has no intersection. Use --no-intersection to override");
	return analyse(session, source);
}

static struct error *answer(struct session *session, const struct invocation *invocation)
{
	struct lttng_settings *settings = session->settings;
	CLEANUP(buffer_deinit) struct buffer metadata = { 0 };

	session->prefix = "Error: Cannot parse arguments: ";
	TRY(lttng_settings_apply(settings, (const struct lttng_command *)invocation->command));
	forgive_interrupt(settings->options.is_mi ? "" : "Cancelled by user\n");
	session->prefix = "Error: ";
	if (settings->lami.wants_version)
		return print_text(LAMI_VERSION "\n");
	if (settings->lami.wants_metadata) {
		lami_add_metadata(&metadata, &session->family->metadata);
		return print_text(buffer_text(&metadata));
	}
	if (settings->periods.begin && !lami_is_probing(&settings->lami))
		say(session, YELLOW,
		    "Warning: ", "--period-begin and its companions are deprecated; use --period");
	if (!invocation->operands.count)
		return error_usage("Please specify a trace path");
	return read_trace(session, invocation->operands.items[0]);
}

/* Gives the exit status. After a failed run, Trace Compass shows standard error. */
static int explain(const struct session *session, const struct error *error)
{
	const struct lttng_settings *settings = session->settings;
	const char *prefix = error->kind == ERROR_USAGE ? "Command line error: " : session->prefix;

	if (error->kind == ERROR_CANCELLED)
		return STATUS_SUCCESS;
	if (settings->options.is_mi) {
		CLEANUP(freep) char *message = memory_format("%s%s", prefix, error->message);

		lami_print_error(message);
	}
	if (!lami_is_probing(&settings->lami))
		say(session, RED, prefix, error->message);
	return session->status;
}

struct error *run_front_end(struct invocation *invocation)
{
	const struct lttng_command *command = (const struct lttng_command *)invocation->command;
	struct lttng_settings *settings = invocation->settings;

	if (settings->wants_version)
		return print_text("LTTng Analyses v0.6.1 (kblame " KBLAME_VERSION ")\n");
	if (invocation->operands.count > 1 || (!invocation->operands.count && !command->is_mi))
		return error_usage("give one trace to read");

	struct session session = {
		settings,
		command->family,
		.output = { &settings->options, .text = { .fd = STDOUT_FILENO } },
		.progress = { .out = &session.output.text,
			      .wants_lines = settings->lami.wants_progress },
		.status = STATUS_BAD_INPUT,
	};
	CLEANUP(error_freep) struct error *error = answer(&session, invocation);

	progress_bar_erase();
	if (error)
		invocation->status = explain(&session, error);
	lttng_window_free(session.family, session.window);
	lttng_output_deinit(&session.output);
	return NULL;
}
