#include "record/sample/taskstats.h"

#include <errno.h>
#include <linux/genetlink.h>
#include <linux/taskstats.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/memory.h"

#define EXIT_STATUS_OFFSET 4
#define FLAGS_OFFSET 8
#define FLAG_LAST_THREAD 0x20

struct layout {
	uint16_t counter[COUNTER_COUNT];
	uint16_t comm, tid, ppid, age_us, sleep_count, pid, process_age_us;
};

/*
 * The CPU time is cpu_run_virtual_total, the scheduler's own count. cpu_run_real_total is in
 * whole timer ticks on most kernels.
 */
static const struct layout usual_layout = {
	{ 72, 24, 40, 56, 320, 248, 256, 200 }, 80, 128, 132, 144, 272, 368, 376,
};
/* Linux 6.14 put a maximum and a minimum after each delay; 6.15 moved them to the end. */
static const struct layout version_15_layout = {
	{ 120, 24, 56, 88, 368, 296, 304, 248 }, 128, 176, 180, 192, 320, 464, 472,
};

bool taskstats_decode(const void *data, size_t size_bytes, struct thread_record *ret)
{
	const uint8_t *bytes = data;
	uint16_t version = size_bytes >= sizeof(version) ? load_u16(bytes, false) : 0;
	const struct layout *at = version == 15 ? &version_15_layout : &usual_layout;

	if (size_bytes < at->counter[COUNTER_RECLAIM_DELAY_NS] + sizeof(uint64_t))
		return false;

	*ret = (struct thread_record){
		.tid = (pid_t)load_u32(bytes + at->tid, false),
		.ppid = (pid_t)load_u32(bytes + at->ppid, false),
		.age_ns = load_u64(bytes + at->age_us, false) * NS_PER_US,
		.sleep_count = load_u64(bytes + at->sleep_count, false),
		.exit_status = load_u32(bytes + EXIT_STATUS_OFFSET, false),
	};
	memcpy(ret->comm, bytes + at->comm, sizeof(ret->comm) - 1);
	for (enum counter i = 0; i < COUNTER_PEAK_RSS_BYTES; i++)
		counters_set(&ret->counters, i, load_u64(bytes + at->counter[i], false));

	/* A thread that has let go of its memory reports 0. */
	uint64_t peak_kib = load_u64(bytes + at->counter[COUNTER_PEAK_RSS_BYTES], false);
	if (peak_kib)
		counters_set(&ret->counters, COUNTER_PEAK_RSS_BYTES, peak_kib * KIB);

	if (version >= 12 && size_bytes >= at->process_age_us + sizeof(uint64_t)) {
		ret->pid = (pid_t)load_u32(bytes + at->pid, false);
		ret->is_last = bytes[FLAGS_OFFSET] & FLAG_LAST_THREAD;
		ret->process_age_ns = load_u64(bytes + at->process_age_us, false) * NS_PER_US;
	}
	return true;
}

static const struct nlattr *find_attribute(const void *start, const void *end, uint16_t type)
{
	for (const struct nlattr *attribute = start;
	     mnl_attr_ok(attribute, (int)((const char *)end - (const char *)attribute));
	     attribute = mnl_attr_next(attribute))
		if (mnl_attr_get_type(attribute) == type)
			return attribute;
	return NULL;
}

static const struct nlattr *find_in_message(const struct nlmsghdr *message, uint16_t type)
{
	return find_attribute(mnl_nlmsg_get_payload_offset(message, GENL_HDRLEN),
			      mnl_nlmsg_get_payload_tail(message), type);
}

static bool decode_message(const struct nlmsghdr *message, struct thread_record *ret)
{
	const struct nlattr *nest = find_in_message(message, TASKSTATS_TYPE_AGGR_PID);

	if (!nest)
		return false;

	const char *inside = mnl_attr_get_payload(nest);
	const struct nlattr *stats = find_attribute(inside, inside + mnl_attr_get_payload_len(nest),
						    TASKSTATS_TYPE_STATS);
	return stats &&
	       taskstats_decode(mnl_attr_get_payload(stats), mnl_attr_get_payload_len(stats), ret);
}

static struct nlmsghdr *start_request(union netlink_packet *packet, uint16_t family,
				      uint8_t command)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(packet);
	struct genlmsghdr *generic = mnl_nlmsg_put_extra_header(message, sizeof(*generic));

	message->nlmsg_type = family;
	message->nlmsg_flags = NLM_F_REQUEST;
	*generic = (struct genlmsghdr){ .cmd = command, .version = 1 };
	return message;
}

static bool send_request(struct mnl_socket *socket, const union netlink_packet *packet)
{
	return mnl_socket_sendto(socket, packet, packet->header.nlmsg_len) >= 0;
}

/* False, with errno set, if the message is the kernel's refusal. */
static bool is_accepted(const struct nlmsghdr *message)
{
	const struct nlmsgerr *verdict = mnl_nlmsg_get_payload(message);

	errno = message->nlmsg_type == NLMSG_ERROR ? -verdict->error : 0;
	return errno == 0;
}

/* The kernel answers before the send returns. The answer replaces the request. */
static bool ask(struct mnl_socket *socket, union netlink_packet *packet)
{
	return send_request(socket, packet) && netlink_receive(socket, packet) == RECEIVED &&
	       is_accepted(&packet->header);
}

bool taskstats_query(struct taskstats_link *link, pid_t tid, struct thread_record *ret)
{
	union netlink_packet packet;

	mnl_attr_put_u32(start_request(&packet, link->family, TASKSTATS_CMD_GET),
			 TASKSTATS_CMD_ATTR_PID, (uint32_t)tid);
	return ask(link->queries, &packet) && decode_message(&packet.header, ret);
}

static struct error *find_family(struct taskstats_link *link)
{
	union netlink_packet packet = { 0 };
	struct thread_record own;

	mnl_attr_put_strz(start_request(&packet, GENL_ID_CTRL, CTRL_CMD_GETFAMILY),
			  CTRL_ATTR_FAMILY_NAME, TASKSTATS_GENL_NAME);

	const struct nlattr *id = ask(link->queries, &packet)
					  ? find_in_message(&packet.header, CTRL_ATTR_FAMILY_ID)
					  : NULL;
	if (!id)
		return error_new("the kernel has none, or hides it from this container");
	link->family = mnl_attr_get_u16(id);
	if (taskstats_query(link, getpid(), &own))
		return NULL;
	if (errno == EPERM)
		return error_new("it needs root, or CAP_NET_ADMIN outside any container");
	return errno ? error_from_errno("netlink") : error_new("its answer is too short");
}

struct error *taskstats_open(struct taskstats_link *link)
{
	TRY(netlink_open(NETLINK_GENERIC, 0, false, &link->queries));

	struct error *error = find_family(link);
	if (error)
		taskstats_deinit(link);
	return error;
}

static bool send_cpus(struct taskstats_link *link, uint16_t attribute)
{
	union netlink_packet packet = { 0 };
	struct nlmsghdr *message = start_request(&packet, link->family, TASKSTATS_CMD_GET);

	errno = E2BIG;
	return mnl_attr_put_strz_check(message, sizeof(packet), attribute, link->cpus) &&
	       send_request(link->exits, &packet) &&
	       (netlink_receive(link->exits, &packet) != RECEIVED || is_accepted(&packet.header));
}

struct error *taskstats_listen(struct taskstats_link *link, const char *cpus)
{
	TRY(netlink_open(NETLINK_GENERIC, 0, true, &link->exits));
	link->cpus = memory_copy_text(cpus);
	if (send_cpus(link, TASKSTATS_CMD_ATTR_REGISTER_CPUMASK))
		return NULL;

	struct error *error = errno == EINVAL ? error_new("the kernel sends none into a container")
					      : error_from_errno("netlink");
	taskstats_stop_listening(link);
	return error;
}

enum receipt taskstats_next_exit(struct taskstats_link *link, struct thread_record *ret)
{
	union netlink_packet packet;
	enum receipt receipt;

	while ((receipt = netlink_receive(link->exits, &packet)) == RECEIVED)
		if (packet.header.nlmsg_type == link->family && decode_message(&packet.header, ret))
			break;
	return receipt;
}

void taskstats_stop_listening(struct taskstats_link *link)
{
	if (link->exits)
		send_cpus(link, TASKSTATS_CMD_ATTR_DEREGISTER_CPUMASK);
	netlink_close(TAKE(link->exits));
	free(TAKE(link->cpus));
}

void taskstats_deinit(struct taskstats_link *link)
{
	taskstats_stop_listening(link);
	netlink_close(TAKE(link->queries));
}
