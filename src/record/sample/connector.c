#include "record/sample/connector.h"

#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <string.h>

static void send_operation(struct mnl_socket *socket, uint32_t operation)
{
	union netlink_packet packet;
	struct nlmsghdr *message = mnl_nlmsg_put_header(&packet);
	struct cn_msg *body =
		mnl_nlmsg_put_extra_header(message, sizeof(*body) + sizeof(operation));

	message->nlmsg_type = NLMSG_DONE;
	body->id = (struct cb_id){ CN_IDX_PROC, CN_VAL_PROC };
	body->len = sizeof(operation);
	memcpy(body->data, &operation, sizeof(operation));
	mnl_socket_sendto(socket, message, message->nlmsg_len);
}

struct error *connector_open(struct mnl_socket **ret)
{
	TRY(netlink_open(NETLINK_CONNECTOR, 1u << (CN_IDX_PROC - 1), true, ret));
	send_operation(*ret, PROC_CN_MCAST_LISTEN);
	return NULL;
}

static bool decode(const struct nlmsghdr *message, struct task_event *ret)
{
	const struct cn_msg *body = mnl_nlmsg_get_payload(message);
	size_t size_bytes = mnl_nlmsg_get_payload_len(message);
	struct proc_event event = { 0 };

	if (size_bytes < sizeof(*body) || body->id.idx != CN_IDX_PROC)
		return false;
	/* It is not aligned in the message. */
	memcpy(&event, body->data, MIN(sizeof(event), size_bytes - sizeof(*body)));

	/* All but a fork start with the same two members. */
	*ret = (struct task_event){
		.time_ns = event.timestamp_ns,
		.pid = event.event_data.exec.process_tgid,
		.tid = event.event_data.exec.process_pid,
	};
	switch (event.what) {
	case PROC_EVENT_FORK:
		ret->kind = TASK_FORKED;
		ret->pid = event.event_data.fork.child_tgid;
		ret->tid = event.event_data.fork.child_pid;
		ret->ppid = event.event_data.fork.parent_tgid;
		return true;
	case PROC_EVENT_EXEC:
		ret->kind = TASK_EXECUTED;
		return true;
	case PROC_EVENT_COMM:
		ret->kind = TASK_RENAMED;
		memcpy(ret->comm, event.event_data.comm.comm, sizeof(event.event_data.comm.comm));
		return true;
	case PROC_EVENT_EXIT:
		ret->kind = TASK_EXITED;
		ret->ppid = event.event_data.exit.parent_tgid;
		ret->exit_status = event.event_data.exit.exit_code;
		return true;
	default:
		return false;
	}
}

enum receipt connector_next(struct mnl_socket *socket, struct task_event *ret)
{
	union netlink_packet packet;
	enum receipt receipt;

	while ((receipt = netlink_receive(socket, &packet)) == RECEIVED)
		if (decode(&packet.header, ret))
			break;
	return receipt;
}

void connector_close(struct mnl_socket *socket)
{
	/* Before Linux 6.6, closing alone leaves the kernel making events for nobody. */
	if (socket)
		send_operation(socket, PROC_CN_MCAST_IGNORE);
	netlink_close(socket);
}
