/* kblame-collector(8), also installed as bootchartd. It links little, to fit in an initramfs. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/standalone/daemon.h"
#include "cli/standalone/handover.h"
#include "config.h"
#include "record/sample/control.h"
#include "record/sample/procfs.h"

#define EXIT_USAGE 2
#define WATCH_PERIOD_MS 1000

static void print_usage(FILE *out)
{
	fprintf(out,
		"Usage: %s VERB\n"
		"Samples the whole system into an archive for 'kblame boot', as bootchartd.conf "
		"says.\n"
		"\n"
		"  start              start collecting in the background\n"
		"  start COMMAND...   collect while COMMAND runs\n"
		"  boot               start in the background, counting from the kernel's start\n"
		"  stop               stop, and wait until the archive is written\n"
		"  wait               stop once a process named in EXIT_PROC has appeared\n",
		program_invocation_short_name);
}

static bool any_is_running(struct procfs *procfs, const text_list *names)
{
	task_list processes = { 0 };
	struct task_status status;
	bool found = false;

	procfs_list(procfs, 0, &processes);
	VEC_FOR_EACH(process, &processes) {
		if (found || !procfs_status(procfs, process->id, &status))
			continue;
		found = name_is_among(status.comm, names);
	}
	VEC_FREE(&processes);
	return found;
}

static bool is_done_within(int collector_fd, uint64_t ms)
{
	return poll(&(struct pollfd){ collector_fd, POLLIN }, 1, (int)MIN(ms, INT32_MAX)) > 0;
}

/* Returns early if the collector stops for a reason of its own. */
static struct error *wait_for_exit_process(int collector_fd)
{
	CLEANUP(settings_deinit) struct settings settings = { 0 };
	CLEANUP(procfs_deinit) struct procfs procfs = { 0 };
	struct sample_request request = { 0 };

	TRY(procfs_open(false, &procfs));
	daemon_load_settings(false, &settings);
	settings_fill_request(&settings, true, &request);
	while (!any_is_running(&procfs, &request.until) &&
	       !is_done_within(collector_fd, WATCH_PERIOD_MS))
		continue;
	is_done_within(collector_fd, request.linger_ns / NS_PER_MS);
	text_list_deinit(&request.until);
	return NULL;
}

static struct error *stop(bool waits_first, struct buffer *ret_report)
{
	CLEANUP(closep) int fd = -1;
	pid_t pid;

	TRY(control_connect(&fd, &pid));
	if (fd < 0)
		return error_new("no collector of this user is running");
	if (waits_first)
		TRY(wait_for_exit_process(fd));
	if (!is_done_within(fd, 0))
		kill(pid, SIGTERM);
	return control_await(fd, ret_report);
}

static int run_stop(bool waits_first)
{
	CLEANUP(buffer_deinit) struct buffer report = { 0 };
	CLEANUP(error_freep) struct error *error = stop(waits_first, &report);
	CLEANUP(text_list_deinit) text_list lines = { 0 };

	text_split(error ? error->message : buffer_text(&report), '\n', &lines);
	VEC_FOR_EACH(line, &lines)
		daemon_say(false, "%s", *line);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	const char *verb = argc > 1 ? argv[1] : "";

	if (text_equal(verb, "start"))
		return daemon_start(false, argc > 2 ? argv + 2 : NULL);
	/* init=/sbin/bootchartd: any arguments are the kernel's, for the real init. */
	if (getpid() == 1 && argc > 0)
		hand_over_to_init(argv[0], argv);
	if (argc == 2 && text_equal(verb, "boot"))
		return daemon_start(true, NULL);
	if (argc == 2 && text_in_words(verb, "stop wait"))
		return run_stop(text_equal(verb, "wait"));
	if (argc == 2 && text_equal(verb, "--version"))
		return puts("kblame-collector " KBLAME_VERSION) < 0;

	bool wants_help = argc == 2 && text_in_words(verb, "--help -h");
	print_usage(wants_help ? stdout : stderr);
	return wants_help ? EXIT_SUCCESS : EXIT_USAGE;
}
