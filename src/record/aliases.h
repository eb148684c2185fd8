/*
 * A file lists its events' ids before its records. Events that are opened later have others, which
 * readers would reject, so their records are given the listed ids.
 */
#pragma once

#include "base/map.h"
#include "record/perf_output.h"

struct alias {
	uint64_t listed_id;
	uint32_t member_bytes; /* for each counter in its samples; 0 if they have none */
};

/* A zeroed set is empty. */
struct aliases {
	struct map by_id;
	VEC(struct alias) list;
};

void aliases_add(struct aliases *aliases, uint64_t id, const struct perf_event_attr *attribute,
		 uint64_t listed_id);
/* Rewrites whole records. */
void aliases_apply(const struct aliases *aliases, struct buffer *records);
void aliases_deinit(struct aliases *aliases);
