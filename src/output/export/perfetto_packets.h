/* The packets of Perfetto's trace format that the export uses. Names may be any bytes. */
#pragma once

#include "base/table.h"
#include "output/stream.h"

struct packets {
	struct stream out;
	struct buffer name;
	bool has_any;
};

void packets_deinit(struct packets *packets);

/* Idle is tid 0. */
struct packet_task {
	int32_t tid;
	int32_t prio;
	const char *comm;
};

/* `prev_state` is as in today's kernels. */
void packet_switch(struct packets *packets, uint64_t time_ns, uint32_t cpu, struct packet_task prev,
		   unsigned prev_state, struct packet_task next);
void packet_waking(struct packets *packets, uint64_t time_ns, uint32_t cpu, int32_t waker_tid,
		   struct packet_task woken);

void packet_process(struct packets *packets, int32_t pid, int32_t ppid, const char *comm);
void packet_thread(struct packets *packets, int32_t tid, int32_t pid, const char *comm);

/* A parent of 0 is none. */
void packet_track(struct packets *packets, uint64_t track, uint64_t parent, const char *name);
void packet_thread_track(struct packets *packets, uint64_t track, int32_t tid, int32_t pid);
void packet_counter_track(struct packets *packets, uint64_t track, const char *name, bool is_bytes);

#define SLICE_HAS_NO_END UINT64_MAX

struct packet_slice {
	uint64_t track;
	const char *category, *name;
	uint64_t begin_ns, end_ns; /* an instant if they are equal */
	/* Its arguments. */
	const struct column *columns;
	const struct cell *cells;
	size_t count;
};

void packet_slice(struct packets *packets, const struct packet_slice *slice);
void packet_counter(struct packets *packets, uint64_t track, uint64_t time_ns, uint64_t value);
