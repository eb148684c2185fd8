#include "dropin/lttng/session.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/lttng_client.h"

#define CHANNEL "chan1"

bool lttng_daemon_answers(void)
{
	CLEANUP(error_freep) struct error *error = lttng_run(NULL, "list", "--kernel", NULL);

	return !error;
}

struct error *lttng_daemon_start(void)
{
	char *const with_sudo[] = { "sudo", "lttng-sessiond", "--daemonize", NULL };
	char *const *arguments = with_sudo + (geteuid() == 0);
	int status = 0;
	pid_t pid;
	int failure = posix_spawnp(&pid, arguments[0], NULL, NULL, arguments, environ);

	if (failure)
		return error_new("cannot run %s: %s", arguments[0], strerror(failure));
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	if (status)
		return error_new("lttng-sessiond did not start; if it runs already, LTTng needs "
				 "lttng-modules, and sudo or the group 'tracing'");
	return NULL;
}

static void destroy(const void *name)
{
	error_free(lttng_run(NULL, "destroy", name, NULL));
}

/* "Traces will be output to /home/...", in words that vary with the version. */
static char *find_folder(const char *output)
{
	const char *line = strstr(output, "Traces"), *path = line ? strchr(line, '/') : NULL;

	return path ? memory_format("%.*s", (int)strcspn(path, "\n"), path) : NULL;
}

struct error *lttng_session_start(struct lttng_session *session,
				  const struct record_request *request)
{
	CLEANUP(buffer_deinit) struct buffer events = { 0 }, output = { 0 };
	const char *name = session->name;

	snprintf(session->name, sizeof(session->name), "lttng-analysis-%d", getpid());
	TRY(lttng_choose_events(request, &events));
	TRY(lttng_run(&output, "create", name, NULL));
	session->folder = find_folder(buffer_text(&output));

	/* Only now, so that another's session of the same name is never destroyed. */
	struct error *error = janitor_start(destroy, name, &session->janitor);
	if (error) {
		destroy(name);
		return error;
	}
	TRY(lttng_run(NULL, "enable-channel", "--kernel", "--session", name, "--subbuf-size", "8M",
		      CHANNEL, NULL));
	TRY(lttng_run(NULL, "enable-event", "--kernel", "--session", name, "--channel", CHANNEL,
		      buffer_text(&events), NULL));
	TRY(lttng_run(NULL, "enable-event", "--kernel", "--session", name, "--channel", CHANNEL,
		      "--syscall", "--all", NULL));
	return lttng_run(NULL, "start", name, NULL);
}

struct error *lttng_session_stop(const struct lttng_session *session)
{
	return lttng_run(NULL, "stop", session->name, NULL);
}

void lttng_session_deinit(struct lttng_session *session)
{
	janitor_finish(&session->janitor);
	free(session->folder);
}
