#include "cli/standalone/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "config.h"
#include "record/sample/control.h"
#include "record/sample/procfs.h"

struct daemon {
	struct settings settings;
	struct sample_request request;
	struct sample_result result;
	struct buffer report; /* for whoever stops it */
	size_t told_warnings;
	int control_fd;
	int ready_fd; /* to the process that started it; -1 in the foreground */
};

/* dprintf() would seek, which /dev/kmsg refuses. */
static bool put_text(int fd, const char *text)
{
	return write(fd, text, strlen(text)) >= 0;
}

void daemon_say(bool at_boot, const char *format, ...)
{
	CLEANUP(buffer_deinit) struct buffer text = { 0 };
	/* Opened each time, since /dev appears during the boot. */
	CLEANUP(closep) int log_fd = at_boot ? open("/dev/kmsg", O_WRONLY | O_CLOEXEC) : -1;

	BUFFER_ADD_VARIADIC(&text, format);

	CLEANUP(freep) char *line = memory_format("kblame: %s\n", buffer_text(&text));
	put_text(log_fd, line);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, buffer_text(&text));
}

void daemon_load_settings(bool at_boot, struct settings *ret)
{
	CLEANUP(warning_list_deinit) warning_list warnings = { 0 };
	CLEANUP(procfs_deinit) struct procfs procfs = { 0 };

	if ((at_boot || !settings_load_file(ret, "bootchartd.conf", &warnings)) &&
	    !settings_load_file(ret, "/etc/bootchartd.conf", &warnings) &&
	    !text_equal(KBLAME_SYSCONFDIR, "/etc"))
		settings_load_file(ret, KBLAME_SYSCONFDIR "/bootchartd.conf", &warnings);
	if (at_boot)
		error_free(procfs_open(true, &procfs));

	const char *options = procfs.tick_ns ? procfs_read(&procfs, "cmdline") : NULL;
	if (options)
		settings_parse_kernel_options(ret, options, &warnings);
	VEC_FOR_EACH(warning, &warnings)
		daemon_say(at_boot, "%s", warning->message);
}

/* Keeps later files off the standard descriptors. Early in a boot there is no /dev/null. */
static void plug_standard_files(bool replace)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (replace)
			close(fd);
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			memfd_create("null", 0);
	}
}

static void release_starter(struct daemon *daemon, int status)
{
	if (daemon->ready_fd < 0)
		return;
	plug_standard_files(true);
	put_text(daemon->ready_fd, status == EXIT_SUCCESS ? "+" : "-");
	closep(&daemon->ready_fd);
}

static void tell_warnings(struct daemon *daemon, bool is_late)
{
	const warning_list *warnings = &daemon->result.warnings;

	for (size_t *at = &daemon->told_warnings; *at < warnings->count; ++*at) {
		daemon_say(daemon->request.at_boot, "%s", warnings->items[*at].message);
		if (is_late)
			buffer_format(&daemon->report, "%s\n", warnings->items[*at].message);
	}
}

static void run_afterwards(struct daemon *daemon, const char *program, const char *const *argv)
{
	int status = 0;
	pid_t pid;
	int failure = posix_spawnp(&pid, program, NULL, NULL, (char *const *)argv, environ);

	if (failure)
		warn_about(&daemon->result.warnings, "hook_failed", "cannot run %s: %s", program,
			   strerror(failure));
	else if (waitpid(pid, &status, 0) == pid && status)
		warn_about(&daemon->result.warnings, "hook_failed", "%s failed", program);
}

static void run_hooks(struct daemon *daemon)
{
	const struct settings *settings = &daemon->settings;
	const char *post_command = settings_get(settings, SETTING_POST_COMMAND);

	if (text_equal(settings_get(settings, SETTING_RENDER), "yes")) {
		const char *installed = KBLAME_BINDIR "/kblame";
		CLEANUP(freep)
		char *chart = memory_format("%s/bootchart.%s",
					    settings_get(settings, SETTING_RENDER_DIRECTORY),
					    settings_get(settings, SETTING_RENDER_FORMAT));

		run_afterwards(daemon, access(installed, X_OK) == 0 ? installed : "kblame",
			       (const char *[]){ "kblame", "boot", daemon->result.path, "--chart",
						 chart, NULL });
	}
	if (*post_command)
		run_afterwards(daemon, post_command, (const char *[]){ post_command, NULL });
}

static struct error *collect(struct daemon *daemon)
{
	CLEANUP(collector_freep) struct collector *collector = NULL;

	TRY(collector_new(&daemon->request, &daemon->result, &collector));
	tell_warnings(daemon, false);
	release_starter(daemon, EXIT_SUCCESS);
	return collector_run(collector);
}

static int serve(struct daemon *daemon)
{
	const struct sample_result *result = &daemon->result;
	bool at_boot = daemon->request.at_boot;
	CLEANUP(error_freep) struct error *error = control_listen(&daemon->control_fd);

	/* With both rdinit= and init=, or a unit as well, the first collector does the work. */
	if (!error && daemon->control_fd < 0) {
		if (!at_boot)
			daemon_say(false, "a collector is already running");
		return at_boot ? EXIT_SUCCESS : EXIT_FAILURE;
	}
	if (!error)
		error = collect(daemon);
	if (!error)
		run_hooks(daemon);
	tell_warnings(daemon, true);

	CLEANUP(freep)
	char *outcome =
		error ? memory_copy_text(error->message)
		      : memory_format("wrote %s: %" PRIu64 " processes in %.1f s", result->path,
				      result->process_count, (double)result->elapsed_ns / 1e9);
	daemon_say(at_boot, "%s", outcome);
	buffer_add_text(&daemon->report, outcome);
	control_announce(daemon->control_fd, !error, buffer_text(&daemon->report));
	return result->exit_status ? result->exit_status : error ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Returns -1 in the new process, and in this one the status that the new one reports. */
static int go_to_background(struct daemon *daemon)
{
	int ends[2];
	char verdict;
	pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;

	if (pid < 0) {
		daemon_say(daemon->request.at_boot, "fork: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	close(ends[pid ? 1 : 0]);
	if (pid)
		return read(ends[0], &verdict, 1) == 1 && verdict == '+' ? EXIT_SUCCESS
									 : EXIT_FAILURE;
	setsid();
	daemon->ready_fd = ends[1];
	return -1;
}

int daemon_start(bool at_boot, char **command)
{
	struct daemon daemon = {
		.request = { .at_boot = at_boot, .command = command },
		.control_fd = -1,
		.ready_fd = -1,
	};

	plug_standard_files(false);
	daemon_load_settings(at_boot, &daemon.settings);
	settings_fill_request(&daemon.settings, at_boot, &daemon.request);

	int status = command ? -1 : go_to_background(&daemon);
	if (status < 0) {
		status = serve(&daemon);
		release_starter(&daemon, status);
	}
	closep(&daemon.control_fd);
	buffer_deinit(&daemon.report);
	warning_list_deinit(&daemon.result.warnings);
	text_list_deinit(&daemon.request.until);
	settings_deinit(&daemon.settings);
	return status;
}
