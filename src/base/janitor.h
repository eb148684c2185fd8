/*
 * Undoes what the kernel does not undo when a process dies. A second process waits, in a session
 * of its own, and cleans up if this one is killed before it does so itself.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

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
/* Ends the other process, as there is nothing left to do. Safe in a signal handler. */
void janitor_dismiss(struct janitor *janitor);
/* Has the other process clean up, and waits for it. Safe in a signal handler. */
void janitor_hand_over(struct janitor *janitor);

/* In a new process: leaves the session and all other descriptors, so that nobody waits for it. */
void janitor_withdraw(int socket, const uint32_t *kept, size_t kept_count);
