/* The tasks, open files and working directories that /proc shows at one moment. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "record/request.h"

struct listed_task {
	pid_t tid, pid, ppid;
	char comm[16];
	int busy_cpu; /* where it is runnable under an ordinary policy, or -1 */
};

struct listed_file {
	pid_t pid;
	int fd; /* or FD_WORKING_DIRECTORY */
	uint32_t flags;
	const char *path;
};

/* A zeroed inventory is empty. A process's first thread comes before its others. */
struct inventory {
	struct arena arena;
	VEC(struct listed_task) tasks;
	VEC(struct listed_file) files;
};

void inventory_deinit(struct inventory *inventory);

/* All tasks, or with `roots` only those processes and their descendants, except our own. */
void inventory_list_tasks(struct inventory *inventory, const pid_list *roots);
/* The files of the listed tasks. */
void inventory_list_files(struct inventory *inventory);
/* Drops the files that differ in `earlier`: what they were in between is unknown. */
void inventory_keep_unchanged_files(struct inventory *inventory, const struct inventory *earlier);
/* Keeps only the files of one process, and gives it another pid. */
void inventory_keep_only(struct inventory *inventory, pid_t pid, pid_t new_pid);

void inventory_note_files(const struct inventory *inventory, struct buffer *notes);
