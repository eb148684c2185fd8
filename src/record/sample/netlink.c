#include "record/sample/netlink.h"

#include <errno.h>

/* The kernel doubles it, and uses only what is queued: room for some 13,000 processes. */
#define QUEUE_BYTES (16 * MIB)

struct error *netlink_open(int bus, unsigned groups, bool is_listener, struct mnl_socket **ret)
{
	struct mnl_socket *socket = mnl_socket_open2(bus, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (!socket || mnl_socket_bind(socket, groups, MNL_SOCKET_AUTOPID) != 0) {
		struct error *error = error_from_errno("netlink");

		netlink_close(socket);
		return error;
	}

	int fd = mnl_socket_get_fd(socket), bytes = QUEUE_BYTES;
	if (is_listener && setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof(bytes)) != 0)
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof(bytes));
	*ret = socket;
	return NULL;
}

void netlink_close(struct mnl_socket *socket)
{
	if (socket)
		mnl_socket_close(socket);
}

enum receipt netlink_receive(struct mnl_socket *socket, union netlink_packet *ret)
{
	for (;;) {
		struct sockaddr_nl sender = { 0 };
		socklen_t sender_bytes = sizeof(sender);
		/* mnl_socket_recvfrom() does not tell the sender, who need not be the kernel. */
		ssize_t size = recvfrom(mnl_socket_get_fd(socket), ret, sizeof(*ret), 0,
					(struct sockaddr *)&sender, &sender_bytes);

		if (size < 0)
			return errno == ENOBUFS ? RECEIVED_OVERFLOW : RECEIVED_NOTHING;
		if (sender.nl_pid == 0 && mnl_nlmsg_ok(&ret->header, (int)size))
			return RECEIVED;
	}
}
