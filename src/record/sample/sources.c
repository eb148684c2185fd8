#include "record/sample/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

#define DELAY_SWITCH "sys/kernel/task_delayacct"

/* Includes the CPUs that may come online later, if /sys is there to tell. */
static char *list_cpus(struct procfs *procfs)
{
	CLEANUP(buffer_deinit) struct buffer list = { 0 };
	unsigned long last = 0;

	error_free(file_read_whole("/sys/devices/system/cpu/possible", MIB, &list));
	if (list.size > 1)
		return memory_format("%.*s", (int)list.size - 1, list.data);
	for (const char *at = procfs_read(procfs, "stat"); at && (at = strstr(at, "\ncpu"));) {
		at += strlen("\ncpu");
		last = strtoul(at, NULL, 10);
	}
	return memory_format("0-%lu", last);
}

/* Its fork event and exit record are queued by the time that it has been reaped. */
static pid_t run_trial_child(void)
{
	pid_t pid = fork();

	if (pid == 0)
		_exit(0);
	while (pid > 0 && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		;
	return pid;
}

static bool saw_fork(struct mnl_socket *connector, pid_t pid)
{
	struct task_event event;

	for (enum receipt got; (got = connector_next(connector, &event)) != RECEIVED_NOTHING;)
		if (got == RECEIVED && event.kind == TASK_FORKED && event.pid == pid &&
		    event.ppid == getpid())
			return true;
	return false;
}

static bool saw_exit(struct taskstats_link *link, pid_t pid)
{
	struct thread_record record;

	for (enum receipt got; (got = taskstats_next_exit(link, &record)) != RECEIVED_NOTHING;)
		if (got == RECEIVED && record.tid == pid)
			return true;
	return false;
}

static void open_netlink(struct sources *sources, warning_list *warnings)
{
	CLEANUP(freep) char *cpus = list_cpus(&sources->procfs);
	struct taskstats_link *link = &sources->taskstats;
	CLEANUP(error_freep) struct error *no_queries = taskstats_open(link);
	CLEANUP(error_freep) struct error *no_exits = NULL;

	if (!no_queries)
		no_exits = taskstats_listen(link, cpus);
	error_free(connector_open(&sources->connector));

	pid_t child = run_trial_child();
	if (link->exits && !saw_exit(link, child)) {
		taskstats_stop_listening(link);
		no_exits = error_new("the kernel sends none into a network namespace");
	}
	if (sources->connector && !saw_fork(sources->connector, child))
		connector_close(TAKE(sources->connector));

	if (no_queries)
		warn_about(warnings, "no_taskstats",
			   "no taskstats (%s): reading /proc, which has no swap-in or reclaim "
			   "delays, and nothing that a process used after its last sample",
			   no_queries->message);
	if (no_exits)
		warn_about(warnings, "no_exit_records",
			   "no exit records (%s): what a process used after its last sample is "
			   "not recorded",
			   no_exits->message);
	if (!sources->connector)
		warn_about(warnings, "no_process_events",
			   "no process events (they need CONFIG_PROC_EVENTS, no container, and "
			   "root before Linux 6.6): a process that lives less than a period %s",
			   link->exits ? "has no arguments, and may have the wrong parent"
				       : "may be missed");
}

static bool switch_delays(const char *digit)
{
	CLEANUP(closep) int fd = open("/proc/" DELAY_SWITCH, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && write(fd, digit, 1) == 1;
}

static void switch_delays_off(const void *unused)
{
	switch_delays("0");
}

/* Before Linux 5.14 there is no switch, and it is on unless the command line says otherwise. */
static bool delays_are_always_on(struct procfs *procfs)
{
	const char *text = procfs_read(procfs, "sys/kernel/osrelease");
	char *rest;

	if (!text)
		return false;

	unsigned long major = strtoul(text, &rest, 10);
	if (major > 5 || (major == 5 && strtoul(rest + (*rest == '.'), NULL, 10) >= 14))
		return false;
	text = procfs_read(procfs, "cmdline");
	return text && !strstr(text, "nodelayacct");
}

static void check_delays(struct sources *sources, bool enable, warning_list *warnings)
{
	const char *setting = procfs_read(&sources->procfs, DELAY_SWITCH);
	const char *remedy = setting ? "as root, pass --delay-accounting, or boot with delayacct"
				     : "this kernel cannot turn it on";

	sources->has_delays = setting ? *setting != '0' : delays_are_always_on(&sources->procfs);
	if (sources->has_delays)
		return;
	if (enable && switch_delays("1")) {
		error_free(janitor_start(switch_delays_off, NULL, &sources->janitor));
		sources->has_delays = sources->enabled_delays = true;
		return;
	}
	warn_about(warnings, "no_delay_accounting",
		   "delay accounting %s, so waits for I/O, swap-in and reclaim are not "
		   "recorded: %s",
		   enable ? "could not be turned on" : "is off", remedy);
}

void sources_open(struct sources *sources, bool enable_delays, warning_list *warnings)
{
	/* First, so that the janitor has none of the sockets. */
	check_delays(sources, enable_delays, warnings);
	open_netlink(sources, warnings);
}

void sources_deinit(struct sources *sources)
{
	if (sources->janitor.pid > 0)
		janitor_finish(&sources->janitor);
	else if (sources->enabled_delays)
		switch_delays_off(NULL);
	connector_close(sources->connector);
	taskstats_deinit(&sources->taskstats);
	procfs_deinit(&sources->procfs);
	*sources = (struct sources){ 0 };
}
