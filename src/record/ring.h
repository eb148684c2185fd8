/*
 * One CPU's buffer, shared with the kernel. It is either drained as it fills, or written backwards
 * over its oldest records and copied on demand.
 */
#pragma once

#include "record/aliases.h"
#include "record/brief.h"
#include "record/own_cost.h"

struct ring {
	uint32_t cpu;
	int fd;
	struct perf_event_mmap_page *control; /* NULL until mapped */
	const uint8_t *data;
	uint64_t size_bytes;
	uint64_t lost_events; /* as told by the records drained so far */
	uint64_t lost_by_closed_events;
	struct aliases aliases;
	struct brevity brevity;
	struct ring_load load;
	bool samples_have_ip;
	bool was_full; /* or nearly, at a ring_drain_before(); its caller clears this */
};

/* Gives 0 or an errno. */
int ring_map(struct ring *ring, uint64_t size_bytes, bool overwrites);
void ring_unmap(struct ring *ring);

/* Whether there was anything. */
bool ring_drain(struct ring *ring, struct buffer *scratch, struct perf_output *output);
/* Only what came before the edge. Whether that was all. */
bool ring_drain_before(struct ring *ring, uint64_t edge_ns, struct buffer *into);
/* Copies the start of the oldest record, if there is one. `size_bytes` is a multiple of 8. */
bool ring_peek(const struct ring *ring, void *into, size_t size_bytes);
/* The oldest record, or NULL. It is copied to `scratch` if it wraps around. */
const struct perf_event_header *ring_oldest(const struct ring *ring, struct buffer *scratch);
void ring_skip(struct ring *ring);
/* For a LOST record that is not drained. Gives its count. */
uint64_t ring_count_loss(struct ring *ring, const struct perf_event_header *record);

/* An overwriting ring's content, newest record first. A zeroed copy is empty. */
struct ring_copy {
	struct buffer bytes;
	VEC(uint32_t) starts;
	uint64_t overwritten_before_ns; /* 0 if nothing was */
	bool samples_have_ip;
};

/* Events that come while it is paused are lost, and a later record says so. */
void ring_pause(const struct ring *ring, bool paused);
void ring_copy_paused(const struct ring *ring, struct ring_copy *ret);
/* Oldest first. */
void ring_copy_write(const struct ring_copy *copy, const struct aliases *aliases,
		     struct perf_output *output);
void ring_copy_deinit(struct ring_copy *copy);
