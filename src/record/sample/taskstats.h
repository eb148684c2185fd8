/*
 * The kernel's per-thread accounting, asked for or sent when a thread exits. It needs
 * CAP_NET_ADMIN. Sums over a process are not asked for: they lack the I/O counters, and count a
 * thread twice while it exits.
 */
#pragma once

#include <sys/types.h>

#include "record/sample/counters.h"
#include "record/sample/netlink.h"

struct thread_record {
	pid_t tid, ppid;
	pid_t pid;    /* 0 before version 12, which also lacks the next two */
	bool is_last; /* of its process */
	uint64_t process_age_ns;
	uint64_t age_ns;
	uint64_t sleep_count;
	uint32_t exit_status;
	char comm[32];
	struct counters counters;
};

struct taskstats_link {
	struct mnl_socket *queries, *exits; /* NULL unless open */
	uint16_t family;
	char *cpus;
};

/* Goes by the version in the data, not by this machine's headers. False if it is too short. */
bool taskstats_decode(const void *data, size_t size_bytes, struct thread_record *ret);

struct error *taskstats_open(struct taskstats_link *link);
bool taskstats_query(struct taskstats_link *link, pid_t tid, struct thread_record *ret);

/* `cpus` is a list such as "0-7". */
struct error *taskstats_listen(struct taskstats_link *link, const char *cpus);
enum receipt taskstats_next_exit(struct taskstats_link *link, struct thread_record *ret);
void taskstats_stop_listening(struct taskstats_link *link);

void taskstats_deinit(struct taskstats_link *link);
