/*
 * How `bootchartd stop` finds the collector that runs in the background. Each user's listens on an
 * abstract socket, which needs no file system, survives a switch of root, and goes away with its
 * process. The collector ignores the socket until it is done, and then tells who has connected.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* *ret_fd is -1 if another collector has the socket. */
struct error *control_listen(int *ret_fd);
void control_announce(int fd, bool succeeded, const char *message);

/* *ret_fd is -1 if no collector runs. The socket becomes readable when that one is done. */
struct error *control_connect(int *ret_fd, pid_t *ret_pid);
/* Waits for the announcement. An error is the collector's own, or says that it died. */
struct error *control_await(int fd, struct buffer *ret_message);
