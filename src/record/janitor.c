#include "record/janitor.h"

#include <fcntl.h>
#include <unistd.h>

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

		janitor_withdraw(gate[0], fds->items, fds->count);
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
