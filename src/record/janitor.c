#include "record/janitor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/map.h"

/*
 * Whoever reads our output must not wait for this process. Nobody waits on a descriptor that only
 * names a place, and one of those may be the way into tracefs.
 */
static void withdraw(int socket, const number_list *kept)
{
	CLEANUP(number_list_deinit) number_list fds = { 0 };
	CLEANUP(map_deinit) struct map is_kept = { 0 };
	int null = open("/dev/null", O_RDWR);
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "kblame-janitor");
	VEC_FOR_EACH(fd, kept)
		map_set(&is_kept, *fd, 0, 0);
	system_list_numbers(&fds, "/proc/self/fd");
	VEC_FOR_EACH(fd, &fds) {
		if ((int)*fd == socket || (int)*fd == null || fcntl((int)*fd, F_GETFL) & O_PATH ||
		    map_get(&is_kept, *fd, 0) != MAP_MISSING)
			continue;
		if (*fd <= STDERR_FILENO)
			dup2(null, (int)*fd);
		else
			close((int)*fd);
	}
}

static _Noreturn void stand_by(const struct janitor *janitor, int socket)
{
	char byte = 0;

	withdraw(socket, &(number_list){ 0 });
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

static void close_in_order(const number_list *fds)
{
	VEC_FOR_EACH(fd, fds)
		close((int)*fd);
}

void janitor_close_later(const number_list *fds)
{
	int gate[2] = { -1, -1 };

	if (fds->count && pipe2(gate, O_CLOEXEC) == 0 && fork() == 0) {
		char byte;

		withdraw(gate[0], fds);
		/* Only the last to close a descriptor has to wait, and that must be this process.
		 */
		if (chdir("/") == 0 && read(gate[0], &byte, 1) == 0)
			close_in_order(fds);
		_exit(0);
	}
	close_in_order(fds);
	closep(&gate[0]);
	closep(&gate[1]);
}
