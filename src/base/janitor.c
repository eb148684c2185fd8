#include "base/janitor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"

void janitor_withdraw(int socket, const uint32_t *kept, size_t kept_count)
{
	CLEANUP(text_list_deinit) text_list paths = { 0 };
	CLEANUP(map_deinit) struct map is_kept = { 0 };
	int null = open("/dev/null", O_RDWR);
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "kblame-janitor");
	for (size_t i = 0; i < kept_count; i++)
		map_set(&is_kept, kept[i], 0, 0);
	error_free(directory_list("/proc/self/fd", &paths));
	VEC_FOR_EACH(path, &paths) {
		int fd = (int)strtol(basename(*path), NULL, 10);

		/* Nobody waits on one that only names a place, and it may lead into tracefs. */
		if (fd == socket || fd == null || fcntl(fd, F_GETFL) & O_PATH ||
		    map_get(&is_kept, fd, 0) != MAP_MISSING)
			continue;
		if (fd <= STDERR_FILENO)
			dup2(null, fd);
		else
			close(fd);
	}
}

static _Noreturn void stand_by(const struct janitor *janitor, int socket)
{
	char byte = 0;

	janitor_withdraw(socket, NULL, 0);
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
	close(sockets[1]);
	if (janitor.pid < 0) {
		close(sockets[0]);
		return error_from_errno("fork");
	}
	TEMP_FAILURE_RETRY(recv(janitor.socket, &ready, 1, 0));
	*ret = janitor;
	return NULL;
}

void janitor_hand_over(struct janitor *janitor)
{
	if (!janitor->pid)
		return;
	shutdown(janitor->socket, SHUT_WR);
	TEMP_FAILURE_RETRY(waitpid(janitor->pid, NULL, 0));
	close(janitor->socket);
	*janitor = (struct janitor){ 0 };
}

void janitor_dismiss(struct janitor *janitor)
{
	if (janitor->pid)
		send(janitor->socket, "", 1, MSG_NOSIGNAL);
	janitor_hand_over(janitor);
}

void janitor_finish(struct janitor *janitor)
{
	if (janitor->pid)
		janitor->clean_up(janitor->context);
	janitor_dismiss(janitor);
}
