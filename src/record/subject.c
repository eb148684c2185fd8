#include "record/subject.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "read/info/notes.h"
#include "record/inventory.h"
#include "record/system.h"

#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNALLED 128

static _Noreturn void hold_then_run(const struct subject *subject, int socket, pid_t kernel_tid)
{
	struct pollfd gate = { socket, POLLIN };

	send(socket, &kernel_tid, sizeof(kernel_tid), MSG_NOSIGNAL);
	/* Half closed means go. Reading a byte instead would count as the command's I/O. */
	if (TEMP_FAILURE_RETRY(poll(&gate, 1, -1)) != 1 || gate.revents & POLLHUP)
		_exit(EXIT_FAILURE);
	sigprocmask(SIG_SETMASK, &subject->old_mask, NULL);
	execvp(subject->request->command[0], subject->request->command);

	int failure = errno;
	send(socket, &failure, sizeof(failure), MSG_NOSIGNAL);
	_exit(failure == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

static struct error *fork_command(struct subject *subject, pid_t (*kernel_tid)(void))
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
		return error_from_errno("socketpair");

	pid_t pid = fork();
	if (pid == 0) {
		close(sockets[0]);
		hold_then_run(subject, sockets[1], kernel_tid());
	}
	closep(&sockets[1]);
	subject->command_socket = sockets[0];
	if (pid < 0)
		return error_from_errno("fork");
	subject->command_pid = pid;
	subject->has_live_command = true;
	recv(sockets[0], &subject->command_kernel_tid, sizeof(pid_t), MSG_WAITALL);
	return NULL;
}

static struct error *catch_signals(struct subject *subject)
{
	/* The last two would otherwise kill us before the file is whole. */
	static const int caught[] = { SIGINT,  SIGTERM, SIGHUP,	 SIGQUIT,
				      SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++) {
		struct sigaction action;

		/* A blocked signal is queued even if ignored, which would defeat nohup. */
		sigaction(caught[i], NULL, &action);
		if (caught[i] != SIGHUP || action.sa_handler != SIG_IGN)
			sigaddset(&set, caught[i]);
	}
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &set, &subject->old_mask);
	subject->signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (subject->signal_fd < 0)
		return error_from_errno("signalfd");
	subject_also_watch(subject, subject->signal_fd);
	return NULL;
}

/* Before Linux 5.3 there is no pidfd, and the end of a process does not end the recording. */
static struct error *watch_process(struct subject *subject, pid_t pid)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	const char *status = system_read(&storage, "/proc/%d/status", pid);
	pid_t process = (pid_t)number_after_label(status, "\nTgid:", 10);

	if (!process)
		return error_usage("--pid: there is no process %d", pid);
	if (process != pid)
		return error_usage("--pid: %d is a thread; its process is %d", pid, process);
	subject_also_watch(subject, (int)syscall(SYS_pidfd_open, pid, 0));
	subject->processes_left++;
	return NULL;
}

struct error *subject_prepare(struct subject *subject, const struct record_request *request,
			      pid_t (*kernel_tid)(void))
{
	*subject = (struct subject){ .request = request, .command_socket = -1, .signal_fd = -1 };
	if (request->pids.count && !system_has_own_proc())
		return error_new("--pid: /proc belongs to another PID namespace; mount this one's");
	if (request->pids.count && !kernel_tid())
		return error_new(
			"--pid: in a PID namespace, only the event sched_process_wait tells "
			"the pids that a trace has, and it cannot be opened; start the "
			"container with --cap-add SYS_ADMIN, or record from outside");
	TRY(catch_signals(subject));
	if (request->command)
		TRY(fork_command(subject, kernel_tid));
	VEC_FOR_EACH(pid, &request->pids)
		TRY(watch_process(subject, *pid));
	return NULL;
}

static void reap_command(struct subject *subject, int options)
{
	int status;

	if (!subject->has_live_command || waitpid(subject->command_pid, &status, options) <= 0)
		return;
	subject->has_live_command = false;
	subject->exit_status =
		WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
}

static void tell_how_to_end(const struct record_request *request)
{
	if (request->snapshot_bytes)
		record_tell(request, "recording; 'kill -USR2 %d' writes a snapshot", getpid());
	else if (!request->command && !request->duration_ns && !request->past_bytes)
		record_tell(request, "recording; press Ctrl-C to stop");
}

struct error *subject_start(struct subject *subject)
{
	const struct record_request *request = subject->request;
	int failure = 0;

	if (request->duration_ns)
		subject->deadline_ns =
			add_saturating(clock_now_ns(CLOCK_MONOTONIC), request->duration_ns);
	tell_how_to_end(request);
	if (!request->command)
		return NULL;
	shutdown(subject->command_socket, SHUT_WR);
	recv(subject->command_socket, &failure, sizeof(failure), MSG_WAITALL);
	closep(&subject->command_socket);
	if (!failure)
		return NULL;
	reap_command(subject, 0);
	return error_new("cannot run %s: %s", request->command[0], strerror(failure));
}

/* The processes that the recording is about: those asked for, or else the command. */
static void list_pids(const struct subject *subject, pid_list *into)
{
	VEC_FOR_EACH(pid, &subject->request->pids)
		VEC_PUSH(into, *pid);
	if (!into->count && subject->command_pid)
		VEC_PUSH(into, subject->command_pid);
}

void subject_list_tasks(const struct subject *subject, struct inventory *into)
{
	pid_list roots = { 0 };

	list_pids(subject, &roots);
	inventory_list_tasks(into, &roots);
	VEC_FREE(&roots);
}

static void note_subject(const struct inventory *listed, pid_t pid, struct buffer *notes)
{
	if (inventory_kernel_id(listed, pid))
		notes_add(notes, (struct note){ NOTE_SUBJECT, inventory_kernel_id(listed, pid) });
}

static void note_descendants(const struct subject *subject, const struct inventory *listed,
			     struct buffer *notes)
{
	CLEANUP(inventory_deinit) struct inventory inventory = { 0 };
	pid_list roots = { 0 };

	list_pids(subject, &roots);
	inventory_list_tasks(&inventory, &roots);
	VEC_FOR_EACH(task, &inventory.tasks)
		if (task->tid == task->pid && !pid_list_has(&roots, task->pid))
			note_subject(listed, task->pid, notes);
	VEC_FREE(&roots);
}

void subject_add_notes(const struct subject *subject, const struct inventory *listed,
		       struct buffer *notes)
{
	const pid_list *pids = &subject->request->pids;

	if (!pids->count && subject->command_kernel_tid)
		notes_add(notes, (struct note){ NOTE_SUBJECT, subject->command_kernel_tid });
	if (listed->has_local_ids)
		notes_add(notes, (struct note){ NOTE_PID_NAMESPACE });
	VEC_FOR_EACH(pid, pids)
		note_subject(listed, *pid, notes);
	/* Descendants that exist already have no fork in the trace. */
	if (pids->count || subject->request->snapshot_bytes)
		note_descendants(subject, listed, notes);
}

void subject_also_watch(struct subject *subject, int fd)
{
	VEC_PUSH(&subject->watched, (struct pollfd){ .fd = fd, .events = POLLIN });
}

static enum subject_news take_signal(struct subject *subject)
{
	struct signalfd_siginfo info;

	if (read(subject->signal_fd, &info, sizeof(info)) != sizeof(info))
		return SUBJECT_GOES_ON;
	switch (info.ssi_signo) {
	case SIGCHLD:
		reap_command(subject, WNOHANG);
		return subject->request->command && !subject->has_live_command ? SUBJECT_IS_OVER
									       : SUBJECT_GOES_ON;
	case SIGUSR2:
		return subject->request->snapshot_bytes ? SUBJECT_WANTS_SNAPSHOT : SUBJECT_GOES_ON;
	case SIGPIPE:
	case SIGXFSZ:
		return SUBJECT_GOES_ON;
	default:
		/* What the terminal sends has reached the command too. */
		if (subject->has_live_command && info.ssi_code != SI_KERNEL)
			kill(subject->command_pid, (int)info.ssi_signo);
		return SUBJECT_IS_OVER;
	}
}

enum subject_news subject_wait(struct subject *subject, int most_ms)
{
	if (subject->deadline_ns) {
		uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

		subject->is_overdue = now_ns >= subject->deadline_ns;
		if (subject->is_overdue)
			return SUBJECT_IS_OVER;
		most_ms = (int)MIN((uint64_t)most_ms,
				   (subject->deadline_ns - now_ns) / NS_PER_MS + 1);
	}

	size_t lasting_count = subject->watched.count;
	while (subject->passing_fd_count)
		subject_also_watch(subject, subject->passing_fds[--subject->passing_fd_count]);

	int ready = poll(subject->watched.items, subject->watched.count, most_ms);
	subject->watched.count = lasting_count;
	if (ready <= 0)
		return SUBJECT_GOES_ON;
	for (size_t i = 1; i <= subject->request->pids.count; i++) {
		if (!subject->watched.items[i].revents)
			continue;
		closep(&subject->watched.items[i].fd);
		if (!--subject->processes_left)
			return SUBJECT_IS_OVER;
	}
	return subject->watched.items[0].revents ? take_signal(subject) : SUBJECT_GOES_ON;
}

void subject_finish(struct subject *subject)
{
	bool is_cut_off = subject->is_overdue && subject->has_live_command;

	if (is_cut_off)
		kill(subject->command_pid, SIGTERM);
	while (subject->has_live_command) {
		poll(subject->watched.items, 1, -1);
		take_signal(subject);
	}
	if (is_cut_off && subject->exit_status == STATUS_SIGNALLED + SIGTERM)
		subject->exit_status = 0;
}

void subject_deinit(struct subject *subject)
{
	if (!subject->request)
		return;
	closep(&subject->command_socket);
	reap_command(subject, 0);

	/* What is still queued was meant for the recording, and must not end the report. */
	for (struct signalfd_siginfo info; read(subject->signal_fd, &info, sizeof(info)) > 0;)
		continue;
	for (size_t i = 0; i < MIN(subject->watched.count, 1 + subject->request->pids.count); i++)
		closep(&subject->watched.items[i].fd);
	VEC_FREE(&subject->watched);
	sigprocmask(SIG_SETMASK, &subject->old_mask, NULL);
	subject->request = NULL;
}
