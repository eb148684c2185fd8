#include "cli/live/saver.h"

#include <fcntl.h>
#include <poll.h>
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

static void drop_incident(struct saver *saver)
{
	errand_deinit(&saver->errand);
	pending_file_deinit(&saver->recording);
	saver->recording = (struct pending_file){ 0 };
	free(TAKE(saver->recording_path));
	free(TAKE(saver->text_path));
}

void saver_deinit(struct saver *saver)
{
	drop_incident(saver);
	shelf_close(&saver->shelf);
	VEC_FREE(&saver->running_commands);
}

static void give_up(struct saver *saver, struct error *error)
{
	tell("the rule '%s' held, but no recording was saved: %s", saver->rule->text,
	     error->message);
	error_free(error);
	saver->has_failed = true;
	drop_incident(saver);
}

struct job {
	const struct flight *flight;
	struct flight_file file;
	const struct incident *incident;
};

static struct error *write_and_explain(void *context, struct buffer *text)
{
	const struct job *job = context;
	CLEANUP(freep) char *path = path_of_fd(job->file.fd);

	TRY(flight_write(job->flight, &job->file));
	if (fsync(job->file.fd) != 0)
		return error_from_errno(job->file.path);
	return incident_explain(job->incident, path, job->file.path, text);
}

void saver_start(struct saver *saver, const struct flight *flight, struct flight_file span,
		 const struct incident *incident)
{
	CLEANUP(freep)
	char *stem = unused_stem(saver->shelf.folder, "stall", incident->hits.items->wall_time);
	struct job job = { flight, span, incident };

	saver->rule = incident->hits.items->rule;
	saver->recording_path = memory_format("%s" RECORDING_SUFFIX, stem);
	saver->text_path = memory_format("%s" TEXT_SUFFIX, stem);

	struct error *error = open_private_file(saver->recording_path, &saver->recording);
	job.file.path = saver->recording_path;
	job.file.saved_as = basename(saver->recording_path);
	job.file.fd = saver->recording.fd;
	job.file.most_bytes = MAX(saver->shelf.most_bytes, TEXT_BYTES + 1) - TEXT_BYTES;
	error = error ?: errand_start(write_and_explain, &job, &saver->errand);
	if (error)
		give_up(saver, error);
}

/* Names reach the command as arguments, and never as a part of its text. */
static void run_command(struct saver *saver)
{
	char *const words[] = {
		"sh", "-c", (char *)saver->command, "sh", saver->recording_path, saver->text_path,
		NULL
	};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t pid;

	if (saver->running_commands.count == MOST_RUNNING_COMMANDS) {
		tell("--exec is not run, as %d earlier commands have not ended",
		     MOST_RUNNING_COMMANDS);
		return;
	}
	setenv("KBLAME_RECORDING", saver->recording_path, true);
	setenv("KBLAME_TEXT", saver->text_path, true);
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

/* The text is there when its recording appears. Older ones go only after that. */
static struct error *publish(struct saver *saver)
{
	CLEANUP(pending_file_deinit) struct pending_file file = { 0 };
	struct buffer *text = &saver->errand.output;
	CLEANUP(freep) char *cause = incident_first_cause(buffer_text(text));

	TRY(open_private_file(saver->text_path, &file));
	if (!write_all(file.fd, text->data, text->size))
		return error_from_errno(saver->text_path);
	TRY(pending_file_commit(&file));

	struct error *error = pending_file_commit(&saver->recording);
	if (error) {
		unlink(saver->text_path);
		return error;
	}
	saver->saved_count++;
	shelf_make_fit(&saver->shelf, saver->recording_path);
	tell("wrote %s: %s", saver->recording_path, cause);
	if (saver->command)
		run_command(saver);
	return NULL;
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
	reap_commands(saver, WNOHANG);
	while (saver_is_busy(saver) &&
	       poll(&(struct pollfd){ saver->errand.fd, POLLIN }, 1, until_idle ? -1 : 0) > 0) {
		struct error *error = NULL;

		if (!errand_collect(&saver->errand, &error))
			continue;
		error = error ?: publish(saver);
		if (error)
			give_up(saver, error);
		drop_incident(saver);
	}
}

void saver_await_commands(struct saver *saver)
{
	reap_commands(saver, 0);
}
