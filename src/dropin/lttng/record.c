/* lttng-analyses-record */
#include "cli/commands/record.h"

#include <unistd.h>

#include "cli/driver/signals.h"
#include "dropin/lttng/front_end.h"
#include "dropin/lttng/session.h"

#define STATUS_CANNOT_SET_UP 2

static struct error *record(struct invocation *invocation, const volatile sig_atomic_t *stop,
			    char **ret_folder)
{
	static const char *const analysed[] = { "cpu", "sched", "irq", "syscalls", "io", "pages" };
	CLEANUP(lttng_session_deinit) struct lttng_session session = { 0 };
	struct record_request request = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(analysed); i++)
		kinds_add(&request.kinds, record_kinds_of_command(analysed[i]));
	invocation->status = STATUS_CANNOT_SET_UP;
	TRY(lttng_session_start(&session, &request));
	/* The recording goes on even if nobody reads this. */
	error_free(print_text("The trace is now recording, press ctrl+c to stop it "));
	while (!*stop) {
		error_free(print_text("."));
		sleep(1);
	}
	TRY(lttng_session_stop(&session));
	invocation->status = STATUS_SUCCESS;
	*ret_folder = TAKE(session.folder);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	CLEANUP(freep) char *folder = NULL;

	if (invocation->operands.count)
		return error_usage("'%s': this command takes no operand",
				   invocation->operands.items[0]);
	if (!lttng_daemon_answers()) {
		tell("starting lttng-sessiond as root");
		TRY(lttng_daemon_start());
	}

	const volatile sig_atomic_t *stop = defer_stop();
	TRY(record(invocation, stop, &folder));

	CLEANUP(freep)
	char *advice = memory_format("\nYou can now launch the analyses scripts on %s\n",
				     folder ?: "the newest trace in ~/lttng-traces");
	return print_text(advice);
}

const struct command lttng_record_command = {
	.program = "lttng-analyses-record",
	.operands = "",
	.summary = "Record what the lttng-* commands read, with LTTng, until Ctrl-C",
	.examples = "lttng-analyses-record",
	.run = run,
};
