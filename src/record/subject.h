/*
 * What a recording is about, and so when it ends: a command that we start, running processes, a
 * duration, a signal. From subject_prepare() on, signals are taken in subject_wait() alone.
 */
#pragma once

#include <poll.h>
#include <signal.h>

#include "base/buffer.h"
#include "record/inventory.h"

/* A zeroed subject is unprepared. */
struct subject {
	const struct record_request *request;
	pid_t command_pid;	  /* 0 without a command */
	pid_t command_kernel_tid; /* in the initial pid namespace; 0 if unknown */
	bool has_live_command;
	int exit_status;

	int command_socket, signal_fd;
	sigset_t old_mask;
	VEC(struct pollfd) watched; /* the signals, then the processes, then the caller's */
	const int *passing_fds;	    /* the caller's too, for one wait */
	size_t passing_fd_count;
	size_t processes_left;
	uint64_t deadline_ns;
	bool is_overdue;
};

enum subject_news {
	SUBJECT_GOES_ON,
	SUBJECT_WANTS_SNAPSHOT,
	SUBJECT_IS_OVER,
};

/*
 * Forks the command but holds it back, so that it inherits nothing that the recorder sets up.
 * `kernel_tid` is called in the new process.
 */
struct error *subject_prepare(struct subject *subject, const struct record_request *request,
			      pid_t (*kernel_tid)(void));
/* A command that cannot be run is an error, with the exit status that a shell would give. */
struct error *subject_start(struct subject *subject);

/* Those of the processes asked for, or else of the command, and of their descendants. */
void subject_list_tasks(const struct subject *subject, struct inventory *into);
/* `listed` has their ids in the kernel's events. */
void subject_add_notes(const struct subject *subject, const struct inventory *listed,
		       struct buffer *notes);

/* Makes subject_wait() return whenever `fd` is readable. */
void subject_also_watch(struct subject *subject, int fd);
enum subject_news subject_wait(struct subject *subject, int most_ms);

/* Waits for the command, passing signals on. If the duration is over, it is told to end. */
void subject_finish(struct subject *subject);
/* A command that was never started ends without running. */
void subject_deinit(struct subject *subject);
