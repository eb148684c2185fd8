#include "cli/driver/errand.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/temporary.h"
#include "cli/args/command.h"

#define READ_BYTES (64 * KIB)

static void give_up(void)
{
	_exit(STATUS_BAD_INPUT);
}

static void run(errand_work *work, void *context, int fd)
{
	struct buffer output = { 0 };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	memory_set_exhausted_handler(give_up);
	temporaries_disown();

	const struct error *error = work(context, &output);
	temporaries_sweep();
	if (!error)
		_exit(write_all(fd, output.data, output.size) ? STATUS_SUCCESS : STATUS_BAD_INPUT);
	write_all(fd, error->message, strlen(error->message));
	_exit(error->kind == ERROR_USAGE ? STATUS_BAD_USAGE : STATUS_BAD_INPUT);
}

struct error *errand_start(errand_work *work, void *context, struct errand *ret)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_from_errno("pipe");

	CLEANUP(closep) int reading = ends[0];
	CLEANUP(closep) int writing = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_from_errno("fork");
	if (!pid)
		run(work, context, writing);
	*ret = (struct errand){ pid, take_fd(&reading) };
	return NULL;
}

static int reap(struct errand *errand)
{
	int status = 0;

	close(errand->fd);
	waitpid(errand->pid, &status, 0);
	errand->pid = 0;
	return status;
}

bool errand_collect(struct errand *errand, struct error **ret_error)
{
	ssize_t count = read(errand->fd, buffer_reserve(&errand->output, READ_BYTES), READ_BYTES);

	if (count > 0) {
		errand->output.size += (size_t)count;
		return false;
	}

	int status = reap(errand);
	if (WIFSIGNALED(status))
		*ret_error = error_new("the analysis was ended: %s", strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status) == STATUS_BAD_USAGE)
		*ret_error = error_usage("%s", buffer_text(&errand->output));
	else if (WEXITSTATUS(status))
		*ret_error = error_new("%s", errand->output.size ? buffer_text(&errand->output)
								 : "out of memory");
	return true;
}

bool errand_has_ended(struct errand *errand, bool waits, struct error **ret_error)
{
	while (errand->pid && poll(&(struct pollfd){ errand->fd, POLLIN }, 1, waits ? -1 : 0) > 0)
		if (errand_collect(errand, ret_error))
			return true;
	return false;
}

void errand_deinit(struct errand *errand)
{
	if (errand->pid) {
		kill(errand->pid, SIGKILL);
		reap(errand);
	}
	buffer_deinit(&errand->output);
}
