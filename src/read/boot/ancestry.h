/* What other collectors note of processes outside their samples, without any times. */
#pragma once

#include "read/boot/log.h"

/* Of one PID. */
struct forks {
	int32_t pid;
	int32_t parent_pid; /* of the last process that had it */
	uint32_t count;
};

struct ancestry {
	struct map by_pid;
	VEC(struct forks) forks;
};

/* From paternity.log, or else from the kernel's process accounting. */
struct error *ancestry_read(struct ancestry *ancestry, const struct boot_reading *reading);
void ancestry_deinit(struct ancestry *ancestry);

/* NULL if none is on record. */
static inline const struct forks *ancestry_find(const struct ancestry *ancestry, int32_t pid)
{
	uint32_t at = map_get(&ancestry->by_pid, (uint32_t)pid, 0);

	return at == MAP_MISSING ? NULL : &ancestry->forks.items[at];
}

/* From cmdline2.log, for the processes in `by_pid`. */
struct error *read_command_lines(const struct boot_reading *reading, const struct map *by_pid);
