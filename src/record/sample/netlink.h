/* What the taskstats and process-event sockets share. */
#pragma once

#include <libmnl/libmnl.h>

#include "base/error.h"

/* Holds any one message of either. */
union netlink_packet {
	struct nlmsghdr header;
	char bytes[8192];
};

enum receipt {
	RECEIVED,
	RECEIVED_NOTHING,
	RECEIVED_OVERFLOW, /* the kernel dropped some messages; it does not say how many */
};

/* The socket never blocks. With `is_listener` it gets as large a queue as we are allowed. */
struct error *netlink_open(int bus, unsigned groups, bool is_listener, struct mnl_socket **ret);
void netlink_close(struct mnl_socket *socket);
/* Takes the next whole message that the kernel sent. */
enum receipt netlink_receive(struct mnl_socket *socket, union netlink_packet *ret);
