/* The kernel's process-event connector: each fork, exec, rename and exit, as it happens. */
#pragma once

#include <sys/types.h>

#include "record/sample/netlink.h"

enum task_event_kind {
	TASK_FORKED, /* a new thread too, whose tid is not its pid */
	TASK_EXECUTED,
	TASK_RENAMED,
	TASK_EXITED,
};

struct task_event {
	enum task_event_kind kind;
	uint64_t time_ns; /* monotonic */
	pid_t pid, tid;
	pid_t ppid;	      /* of a fork; of an exit, unless the task was reaped already */
	uint32_t exit_status; /* of an exit */
	char comm[17];	      /* of a rename */
};

/* Success does not mean that events will come: the kernel ignores a listener in a container. */
struct error *connector_open(struct mnl_socket **ret);
enum receipt connector_next(struct mnl_socket *socket, struct task_event *ret);
void connector_close(struct mnl_socket *socket);
