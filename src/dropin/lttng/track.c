#include "dropin/lttng/layout/track.h"
#include "analysis/trace/events.h"

#include <unistd.h>

#include "dropin/lttng/front_end.h"

struct track_settings {
	struct thread_tracker tracker;
	const char *tids;
};

static void log_row(void *context, const struct table_spec *table, const struct cell *cells)
{
	thread_tracker_add(context, (const struct event_row *)cells);
}

static struct error *run(struct invocation *invocation)
{
	struct track_settings *settings = invocation->settings;
	struct thread_tracker *tracker = &settings->tracker;
	const struct run_sink sink = { tracker, NULL, log_row, .progress = progress_show,
				       &(struct progress){ .out = &tracker->out } };
	CLEANUP(source_freep) struct source *source = NULL;
	CLEANUP(request_deinit) struct request request = { .jobs = available_cpus() };
	CLEANUP(outcome_deinit) struct outcome outcome = { 0 };

	if (invocation->operands.count != 1)
		return error_usage("give one trace to read");
	TRY(lttng_parse_ids("tid", settings->tids, INT32_MAX, &tracker->tids));
	tracker->out = (struct stream){ .fd = STDOUT_FILENO };
	TRY(source_open(invocation->operands.items[0], &source));
	tracker->calendar.offset_ns =
		source->info.wall_clock.is_known ? source->info.wall_clock.offset_ns : 0;
	plan_add_table(&request.plan, &events_table);
	TRY(analyses_run(source, &request, &sink, &outcome));
	stream_flush(&tracker->out);
	TRY(stream_error(&tracker->out));
	tell_warnings(&outcome.warnings, true);
	return NULL;
}

static void deinit_settings(void *settings)
{
	thread_tracker_deinit(&((struct track_settings *)settings)->tracker);
}

#define AT(member) offsetof(struct track_settings, member)

/* clang-format off */
static const struct option_group track_options = { "Threads", OPTIONS(
	{ "procname", 'n', "LIST", "threads from when they first have one of these names", option_list,
	  AT(tracker.names) },
	{ "tid", 't', "LIST", "these threads", option_text, AT(tids) },
	{ "follow-child", 'f', NULL, "also the threads and processes that they make", option_flag,
	  AT(tracker.follows_children) }) };

const struct command lttng_track_command = {
	.program = "lttng-track-process",
	.operands = "TRACE",
	.summary = "The events that happen while some threads are on a CPU",
	.examples = "lttng-track-process -f -n make ~/lttng-traces/session",
	.groups = OPTION_GROUPS(&track_options),
	.takes_prefixes = true,
	.settings_size = sizeof(struct track_settings),
	.run = run,
	.deinit_settings = deinit_settings,
};
/* clang-format on */
