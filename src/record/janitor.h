/*
 * Undoes what the kernel does not undo when a process dies. A second process waits, in a session
 * of its own, and cleans up if this one is killed before it does so itself.
 */
#pragma once

#include <sys/types.h>

#include "record/system.h"

/* A zeroed janitor has nothing to do. */
struct janitor {
	pid_t pid;
	int socket;
	void (*clean_up)(const void *context);
	const void *context;
};

/* The other process sees `context` as it is now. */
struct error *janitor_start(void (*clean_up)(const void *context), const void *context,
			    struct janitor *ret);
/* Cleans up here, and ends the other process. */
void janitor_finish(struct janitor *janitor);

/* Closes the descriptors here, and leaves the wait for that to a process that then ends. */
void janitor_close_later(const number_list *fds);
