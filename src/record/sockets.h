/* Names for sockets that are already open, such as "tcp:10.0.0.7:443", from /proc/PID/net. */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "base/vec.h"

/* A zeroed set is empty. The tables of a network namespace are read when first needed. */
struct socket_names {
	struct map namespaces, by_inode;
	text_list names;
};

void socket_names_deinit(struct socket_names *sockets);

/* By its peer, or without one by its own address. NULL if it has neither. */
const char *socket_names_find(struct socket_names *sockets, pid_t owner, uint64_t inode);
