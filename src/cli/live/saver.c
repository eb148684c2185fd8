#include "cli/live/saver.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/driver/terminal.h"

#define MOST_RUNNING_COMMANDS 4
/* Within the budget, this much is left for a recording's text. */
#define TEXT_BYTES (8 * KIB)

struct error *saver_open(struct saver *saver, const char *folder, uint64_t most_bytes,
			 const char *command)
{
	saver->command = command;
	return shelf_open(folder, most_bytes, &saver->shelf);
}

void saver_deinit(struct saver *saver)
{
	errand_deinit(&saver->errand);
	shelf_close(&saver->shelf);
	VEC_FREE(&saver->running_commands);
}

static void give_up(struct saver *saver, struct error *error)
{
	tell("the rule '%s' held, but no recording was saved: %s", saver->rule->text,
	     error->message);
	error_free(error);
	saver->has_failed = true;
}

struct job {
	const struct shelf *shelf;
	const struct flight *flight;
	struct flight_file span;
	const struct incident *incident;
};

static struct error *write_recording(const struct job *job, const char *path,
				     struct pending_file *ret)
{
	struct flight_file file = job->span;

	TRY(open_private_file(path, ret));
	file.path = path;
	file.saved_as = basename(path);
	file.fd = ret->fd;
	file.most_bytes = MAX(job->shelf->most_bytes, TEXT_BYTES + 1) - TEXT_BYTES;
	TRY(flight_write(job->flight, &file));
	return fsync(file.fd) == 0 ? NULL : error_from_errno(path);
}

/* It answers with the two paths and the cause, each ending in a NUL. Older files go only last. */
static struct error *save(void *context, struct buffer *answer)
{
	const struct job *job = context;
	CLEANUP(freep)
	char *stem = unused_stem(job->shelf->folder, "stall", job->incident->hits.items->wall_time);
	CLEANUP(freep) char *recording_path = memory_format("%s" RECORDING_SUFFIX, stem);
	CLEANUP(freep) char *text_path = memory_format("%s" TEXT_SUFFIX, stem);
	CLEANUP(pending_file_deinit) struct pending_file recording = { 0 }, text_file = { 0 };
	CLEANUP(buffer_deinit) struct buffer text = { 0 };

	TRY(write_recording(job, recording_path, &recording));

	CLEANUP(freep) char *pending_path = path_of_fd(recording.fd);
	TRY(incident_explain(job->incident, pending_path, recording_path,
			     flight_begin_ns(job->flight), &text));
	TRY(open_private_file(text_path, &text_file));
	if (!write_all(text_file.fd, text.data, text.size) || fsync(text_file.fd) != 0)
		return error_from_errno(text_path);
	/* A text without its recording would never be known as ours. */
	TRY(pending_file_commit(&recording));

	struct error *error = pending_file_commit(&text_file);
	if (error) {
		unlink(recording_path);
		return error;
	}
	shelf_make_fit(job->shelf, recording_path);

	CLEANUP(freep) char *cause = incident_first_cause(buffer_text(&text));
	buffer_format(answer, "%s%c%s%c%s", recording_path, 0, text_path, 0, cause);
	return NULL;
}

void saver_start(struct saver *saver, const struct flight *flight, struct flight_file span,
		 const struct incident *incident)
{
	struct error *error = errand_start(
		save, &(struct job){ &saver->shelf, flight, span, incident }, &saver->errand);

	saver->rule = incident->hits.items->rule;
	if (error)
		give_up(saver, error);
}

/* Names reach the command as arguments, and never as a part of its text. */
static void run_command(struct saver *saver, char *recording_path, char *text_path)
{
	char *const words[] = { "sh",	   "-c", (char *)saver->command, "sh", recording_path,
				text_path, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t pid;

	if (saver->running_commands.count == MOST_RUNNING_COMMANDS) {
		tell("--exec is not run, as %d earlier commands have not ended",
		     MOST_RUNNING_COMMANDS);
		return;
	}
	setenv("KBLAME_RECORDING", recording_path, true);
	setenv("KBLAME_TEXT", text_path, true);
	setenv("KBLAME_RULE", saver->rule->text, true);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	int failure = posix_spawn(&pid, "/bin/sh", &actions, &attributes, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	if (failure)
		tell("--exec: cannot run /bin/sh: %s", strerror(failure));
	else
		VEC_PUSH(&saver->running_commands, pid);
}

static void announce(struct saver *saver)
{
	char *recording_path = (char *)buffer_text(&saver->errand.output);
	char *text_path = strchr(recording_path, '\0') + 1;

	saver->saved_count++;
	tell("wrote %s: %s", recording_path, strchr(text_path, '\0') + 1);
	if (saver->command)
		run_command(saver, recording_path, text_path);
}

static void reap_commands(struct saver *saver, int options)
{
	size_t kept = 0;

	VEC_FOR_EACH(pid, &saver->running_commands) {
		int status = 0;

		if (!waitpid(*pid, &status, options))
			saver->running_commands.items[kept++] = *pid;
		else if (WIFSIGNALED(status))
			tell("--exec: the command was ended: %s", strsignal(WTERMSIG(status)));
		else if (WEXITSTATUS(status))
			tell("--exec: the command failed with status %d", WEXITSTATUS(status));
	}
	saver->running_commands.count = kept;
}

void saver_go_on(struct saver *saver, bool until_idle)
{
	struct error *error = NULL;

	reap_commands(saver, WNOHANG);
	if (!errand_has_ended(&saver->errand, until_idle, &error))
		return;
	if (error)
		give_up(saver, error);
	else
		announce(saver);
	errand_deinit(&saver->errand);
}

void saver_await_commands(struct saver *saver)
{
	reap_commands(saver, 0);
}
