/*
 * The archive's files while they grow. They are in the directory OUTPUT.partial, which a crash
 * leaves as a readable recording; or in memory, at boot, until that directory can be made.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum spool_file {
	SPOOL_HEADER,
	SPOOL_PROCESSES,
	SPOOL_PRESSURE,
	SPOOL_CPU,
	SPOOL_DISKS,
	SPOOL_MEMORY,
	SPOOL_TASKSTATS,
	SPOOL_PATERNITY,
	SPOOL_COMMAND_LINES,
	SPOOL_KERNEL_LOG,
	SPOOL_FILE_COUNT,
};

/* Where the files are. `path` is NULL if that is in memory. */
struct spool_place {
	char *path;
	int parent_fd, directory_fd; /* the path may come to mean another place during a boot */
	int fds[SPOOL_FILE_COUNT];
	size_t open_count;
};

struct spool {
	struct buffer pending[SPOOL_FILE_COUNT]; /* writers append here */
	struct spool_place place;
	uint64_t written_bytes;
};

struct error *spool_open_in_memory(struct spool *spool);
/*
 * Makes OUTPUT.partial and carries on there, with what was written so far. If it exists, that is
 * an error, unless `set_aside` allows renaming it to OUTPUT.partial.old.
 */
struct error *spool_move_beside(struct spool *spool, const char *output, bool set_aside);

size_t spool_pending_bytes(const struct spool *spool);
struct error *spool_flush(struct spool *spool);
/* Writes the archive, whole or not at all, of what has been flushed. */
struct error *spool_pack(struct spool *spool, const char *output);
/* Removes the directory. */
void spool_discard(struct spool *spool);
void spool_deinit(struct spool *spool);
