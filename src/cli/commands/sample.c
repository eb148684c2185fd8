#include <inttypes.h>

#include "base/text.h"
#include "cli/args/command.h"
#include "cli/driver/terminal.h"
#include "record/sample/collector.h"

#define DEFAULT_OUTPUT "bootchart.tgz"

static struct error *parse_rate(void *target, const char *value)
{
	uint64_t hz;

	if (!text_to_unsigned(value, &hz) || !hz || hz > SAMPLE_MOST_HZ)
		return error_usage("is not a whole number from 1 to %d", SAMPLE_MOST_HZ);
	*(unsigned *)target = (unsigned)hz;
	return NULL;
}

static void deinit_request(void *settings)
{
	struct sample_request *request = settings;

	text_list_deinit(&request->until);
}

static struct error *check_options(const struct sample_request *request)
{
	if (request->output && (!*request->output || text_equal(request->output, "-")))
		return error_usage("--output needs the name of a file; a pipe will not do");
	if (request->tasks_only && !request->command)
		return error_usage("--tasks-only needs a command");
	if (request->linger_ns && !request->until.count)
		return error_usage("--linger needs --until");
	return NULL;
}

static struct error *collect(const struct sample_request *request, struct sample_result *result)
{
	CLEANUP(collector_freep) struct collector *collector = NULL;

	TRY(collector_new(request, result, &collector));
	tell_warnings(&result->warnings, false);

	size_t told = result->warnings.count;
	struct error *error = collector_run(collector);
	while (told < result->warnings.count)
		tell("warning: %s", result->warnings.items[told++].message);
	if (!error)
		tell("wrote %s: %" PRIu64 " process%s in %.1f s; read it with 'kblame boot'",
		     result->path, result->process_count, result->process_count == 1 ? "" : "es",
		     (double)result->elapsed_ns / 1e9);
	return error;
}

static struct error *run(struct invocation *invocation)
{
	struct sample_request *request = invocation->settings;
	struct sample_result result = { 0 };

	request->command = invocation->operands.count ? invocation->operands.items : NULL;
	TRY(check_options(request));
	request->output = request->output ?: DEFAULT_OUTPUT;
	request->hz = request->hz ?: SAMPLE_DEFAULT_HZ;
	request->tell = tell_plainly;

	struct error *error = collect(request, &result);
	invocation->status = result.exit_status;
	warning_list_deinit(&result.warnings);
	return error;
}

#define AT(member) offsetof(struct sample_request, member)

/* clang-format off */
static const struct option_group what_options = { "What to sample", OPTIONS(
	{ "output", 'o', "FILE", "default: " DEFAULT_OUTPUT, option_text, AT(output) },
	{ "hz", 0, "N", "samples a second (default: 50)", parse_rate, AT(hz) },
	{ "tasks-only", 0, NULL, "only the command and its descendants, not every process",
	  option_flag, AT(tasks_only) },
	{ "arguments", 0, NULL, "store the arguments of processes, which can hold secrets",
	  option_flag, AT(keeps_arguments) },
	{ "delay-accounting", 0, NULL, "turn it on for the whole system meanwhile, to get I/O waits",
	  option_flag, AT(enable_delays) }) };

static const struct option_group stop_options = { "When to stop", OPTIONS(
	{ "duration", 0, "DURATION", "after this long, such as 10s", option_positive_duration,
	  AT(duration_ns) },
	{ "until", 0, "LIST", "once a process has one of these names", option_list, AT(until) },
	{ "linger", 0, "DURATION", "this long after that", option_duration, AT(linger_ns) },
	{ "until-idle", 0, "DURATION", "once the machine has been idle this long",
	  option_positive_duration, AT(idle_ns) }) };

const struct command sample_command = {
	"sample",
	.operands = "[-- COMMAND...]",
	.summary = "Sample every process into an archive for a process chart",
	.examples = "sudo kblame sample --duration 30s\n"
		    "sudo kblame sample --tasks-only --delay-accounting -o build.tgz -- make -j8",
	.groups = OPTION_GROUPS(&what_options, &stop_options),
	.runs_a_program = true,
	.settings_size = sizeof(struct sample_request),
	.run = run,
	.deinit_settings = deinit_request,
};
/* clang-format on */
