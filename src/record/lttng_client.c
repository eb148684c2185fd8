#include "record/lttng_client.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/system.h"

#define MOST_ARGUMENTS 16

/* In a session of its own, Ctrl-C cannot stop it halfway. Gives 0 or an errno. */
static int spawn(char *const *arguments, int output, pid_t *ret)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);

	int failure = posix_spawnp(ret, arguments[0], &actions, &attributes, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return failure;
}

static struct error *error_from_output(const char *verb, struct buffer *output)
{
	while (output->size && output->data[output->size - 1] == '\n')
		output->size--;
	for (size_t i = 0; i < output->size; i++)
		if (output->data[i] == '\n')
			output->data[i] = ' ';
	return error_new("'lttng %s' failed: %s", verb, buffer_text(output));
}

struct error *lttng_run(struct buffer *output, ...)
{
	CLEANUP(buffer_deinit) struct buffer unwanted = { 0 };
	char *arguments[MOST_ARGUMENTS + 1] = { "lttng" };
	va_list list;

	va_start(list, output);
	for (size_t i = 1; i < MOST_ARGUMENTS && arguments[i - 1]; i++)
		arguments[i] = va_arg(list, char *);
	va_end(list);

	/* Not a pipe: a session daemon that it starts could keep that open. */
	CLEANUP(closep) int file = memfd_create("lttng", MFD_CLOEXEC);
	pid_t pid = 0;
	int status = 0, failure = file < 0 ? errno : spawn(arguments, file, &pid);
	if (failure == ENOENT)
		return error_new(
			"there is no lttng program; install lttng-tools and lttng-modules, "
			"or record without --lttng, which needs neither");
	if (failure)
		return error_new("cannot run lttng: %s", strerror(failure));
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));

	output = output ?: &unwanted;
	system_read(output, "/proc/self/fd/%d", file);
	return status ? error_from_output(arguments[1], output) : NULL;
}
