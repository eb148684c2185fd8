#include "record/janitor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/system.h"

/* Whoever reads our output, or waits for a socket of ours to close, must not wait for this. */
static void let_go_of_descriptors(int kept)
{
	CLEANUP(number_list_deinit) number_list fds = { 0 };
	int null = open("/dev/null", O_RDWR);

	system_list_numbers(&fds, "/proc/self/fd");
	VEC_FOR_EACH(fd, &fds) {
		if ((int)*fd == kept || (int)*fd == null)
			continue;
		if (*fd <= STDERR_FILENO)
			dup2(null, (int)*fd);
		else
			close((int)*fd);
	}
}

static _Noreturn void stand_by(const struct janitor *janitor, int socket)
{
	sigset_t all;
	char byte = 0;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "kblame-janitor");
	let_go_of_descriptors(socket);
	send(socket, &byte, 1, MSG_NOSIGNAL);
	if (recv(socket, &byte, 1, 0) != 1)
		janitor->clean_up(janitor->context);
	_exit(0);
}

struct error *janitor_start(void (*clean_up)(const void *context), const void *context,
			    struct janitor *ret)
{
	int sockets[2];
	char ready;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
		return error_from_errno("socketpair");

	struct janitor janitor = { fork(), sockets[0], clean_up, context };
	if (janitor.pid == 0) {
		close(sockets[0]);
		stand_by(&janitor, sockets[1]);
	}
	closep(&sockets[1]);
	if (janitor.pid < 0) {
		closep(&sockets[0]);
		return error_from_errno("fork");
	}
	TEMP_FAILURE_RETRY(recv(janitor.socket, &ready, 1, 0));
	*ret = janitor;
	return NULL;
}

void janitor_finish(struct janitor *janitor)
{
	if (!janitor->pid)
		return;
	janitor->clean_up(janitor->context);
	send(janitor->socket, "", 1, MSG_NOSIGNAL);
	close(janitor->socket);
	TEMP_FAILURE_RETRY(waitpid(janitor->pid, NULL, 0));
	*janitor = (struct janitor){ 0 };
}
