/* What model/devices/block.h tells. */
#pragma once

#include "model/devices/devices.h"

/* Sent for each layer as it completes, the lowest first. */
struct block_notice {
	const struct event *event; /* that completed it */
	uint32_t device;
	enum block_operation operation;
	uint64_t sector;
	uint32_t sectors;
	int32_t error;
	bool is_lowest;	   /* no device below tells of the same data, so it counts in totals */
	bool is_remainder; /* the rest of a bio that was cut up, and not one more */

	/* At least one. It counts for the first, to which others' data may have been added. */
	const struct block_share *shares;
	size_t share_count;

	bool is_timed, has_queue_time;
	uint64_t queued_ns, issued_ns;
	uint32_t depth; /* requests in the device once this one was issued; 0 if unknown */

	/* Of the bios in it, the one that a cgroup's io.max held back for longest. */
	bool was_held;
	uint64_t held_ns, released_ns; /* the first is 0 if unknown */
	cgroup_id held_by;	       /* the cgroup with the limit, if the trace tells */

	/* Whose requests the device served for longest between queued_ns and now; 0 if nobody's. */
	task_id ahead;
	uint64_t served_from_ns; /* until then it queued, above the device or in it; 0 if unknown */
};

struct awaited_notice {
	task_id task;
	uint32_t device;
	uint64_t held_until_ns; /* by io.max: 0 if it never was, UINT64_MAX if it still is */
	cgroup_id held_by;
};

enum block_step {
	STEP_SUBMIT,
	STEP_MERGE,
	STEP_SPLIT,
	STEP_REQUEUE,
	BLOCK_STEP_COUNT
};

struct block_step_notice {
	enum block_step step;
	uint32_t device;
	task_id task;
	uint32_t cpu;
};

#define METADATA_PATH "[metadata]"

enum file_use {
	USE_DIRTYING,
	USE_DIRECT_READ, /* or any read or write, where the trace does not show a bio's pages */
	USE_DIRECT_WRITE,
	USE_CACHE_READ,
	USE_CACHE_WRITE,
};

/* The file that a task is using in that way now, or NULL. The text must last as long as the model.
 */
typedef const char *file_namer(void *context, task_id task, enum file_use use,
			       const struct block_origin *origin);

/* The last write to enter the queue of a cgroup that has an io.max. Zero if none has. */
struct entered_write {
	uint64_t time_ns;
	uint32_t device;
};
