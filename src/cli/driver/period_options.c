/* --period and its companions. */
#include "base/text.h"
#include "cli/driver/settings.h"

static struct error *option_period(void *target, const char *value)
{
	CLEANUP(error_freep) struct error *error = period_request_define(target, value);

	return error ? error_usage("is wrong at %s", error->message) : NULL;
}

static struct error *parse_tasks(void *target, const char *value)
{
	*(enum period_tasks *)target = text_equal(value, "thread")    ? PERIOD_THREAD
				       : text_equal(value, "process") ? PERIOD_PROCESS
								      : PERIOD_ALL_TASKS;
	return NULL;
}

struct error *plan_periods(struct request *request, bool measures, bool is_probe)
{
	struct period_request *periods = &request->window.periods;
	bool is_defined = periods->set;

	if (measures && !is_defined && !is_probe)
		return error_usage(
			"define a period, as in --period 'call : $evt.$name == \"begin\" "
			": $evt.$name == \"end\"'");
	if (!is_defined &&
	    (periods->captures.count || periods->selected_names.count ||
	     periods->group_names.count || periods->tasks || periods->min_ns || periods->slowest))
		return error_usage("--group-by and the --period-* options need a --period");
	periods->makes_windows = is_defined && !measures;
	if (periods->makes_windows && request->window.interval_ns)
		return error_usage(
			"--period and --interval both cut the trace into windows; give one");
	if (measures && (periods->tasks || periods->min_ns || periods->slowest))
		return error_usage("--worst period takes none of --period-tasks, --period-min and "
				   "--period-slowest");
	return period_request_complete(periods);
}

#define AT(member) offsetof(struct report_settings, request.window.periods.member)

/* clang-format off */
#define DEFINING_OPTIONS(help) \
	{ "period", 0, "DEFINITION", help, option_period, offsetof(struct report_settings, request.window.periods) }, \
	{ "period-captures", 0, "LIST", "'NAME : AT_BEGIN : AT_END': fields to show with each", \
	  option_repeated, AT(captures) }, \
	{ "period-select", 0, "LIST", "only the periods of these names", option_list, \
	  AT(selected_names) }

const struct option_group period_window_options = { "Periods (see kblame periods --help)", OPTIONS(
	DEFINING_OPTIONS("'NAME : BEGIN : END': one report for each instance"),
	{ "period-tasks", 0, "WHOSE", "count all tasks (default), or the thread or process that began it",
	  parse_tasks, AT(tasks), .choices = "all thread process" },
	{ "period-min", 0, "DURATION", "only instances that last so long", option_duration, AT(min_ns) },
	{ "period-slowest", 0, "N", "only the N longest instances", option_number, AT(slowest) }) };

const struct option_group period_options = { "Periods", OPTIONS(
	DEFINING_OPTIONS("'NAME[(PARENT)] : BEGIN [: END]' (repeatable)"),
	{ "group-by", 0, "LIST", "statistics for each value of these PERIOD.CAPTUREs", option_list,
	  AT(group_names) }) };
/* clang-format on */
