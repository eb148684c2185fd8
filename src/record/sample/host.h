/* What is recorded about the system as a whole: its description, its counters and its log. */
#pragma once

#include "record/sample/journal.h"

enum host_file {
	HOST_CPU,
	HOST_DISKS,
	HOST_MEMORY,
	HOST_CPU_PRESSURE,
	HOST_IO_PRESSURE,
	HOST_MEMORY_PRESSURE,
	HOST_FILE_COUNT,
};

/* Over all CPUs. */
struct cpu_times {
	uint64_t busy_ns; /* with the time that they waited for I/O */
	uint64_t total_ns;
};

/* A zeroed host is unopened. */
struct host {
	struct procfs *procfs;
	int fds[HOST_FILE_COUNT]; /* -1 for what cannot be read */
	uint64_t fork_count;
	unsigned cpu_count;
	struct cpu_times times;
	char *last_log_line; /* of those written */
};

void host_open(struct host *host, struct procfs *procfs);
void host_deinit(struct host *host);

void host_describe(struct host *host, struct journal *journal);
void host_describe_end(struct host *host, struct journal *journal);
/* Fills the open block of each timed log. */
void host_sample(struct host *host, struct journal *journal);
/* Appends the kernel's messages that are new since the last call. */
void host_copy_log(struct host *host, struct journal *journal);
