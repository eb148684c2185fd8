#include "base/temporary.h"
#include "base/text.h"
#include "cli/args/complete.h"
#include "cli/args/help.h"
#include "cli/driver/signals.h"
#include "cli/driver/terminal.h"

static int explain(const struct invocation *invocation, const struct error *error)
{
	const struct command *command = invocation->command;
	const char *name = invocation->names_command && command->name ? command->name : "";

	switch (error->kind) {
	case ERROR_CANCELLED:
		return STATUS_SUCCESS;
	case ERROR_USAGE:
		tell("%s (see '%s%s%s --help')", error->message,
		     command->name ? "kblame" : command->program, *name ? " " : "", name);
		return command->usage_status ?: STATUS_BAD_USAGE;
	default:
		tell("%s", error->message);
		return invocation->status ?: STATUS_BAD_INPUT;
	}
}

static struct error *run(struct invocation *invocation, int argc, char **argv)
{
	if (argc > 1 && text_equal(argv[1], "--complete")) {
		invocation->command = &summary_command;
		return print_completions(argv + 2);
	}
	TRY(invocation_parse(invocation, argc, argv));
	if (invocation->wants_help || invocation->wants_version)
		return print_help_or_version(invocation);
	return invocation->command->run(invocation);
}

int main(int argc, char **argv)
{
	struct invocation invocation = { 0 };

	signals_init();
	memory_use_huge_heap();

	struct error *error = run(&invocation, argc, argv);
	int status = error ? explain(&invocation, error) : invocation.status;
	error_free(error);
	invocation_deinit(&invocation);
	temporaries_sweep();
	return status;
}
