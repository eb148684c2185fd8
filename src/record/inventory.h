/* The tasks, open files and working directories that /proc shows at one moment. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "record/request.h"

struct listed_task {
	pid_t tid, pid, ppid;
	char comm[16];
	int busy_cpu; /* where it is runnable under an ordinary policy, or -1 */
	bool is_blocked;
	pid_t ns_pid;	     /* of a process, in its own namespace; else 0 */
	const char *cgroups; /* the text of its file "cgroup", or NULL */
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
	bool has_local_ids;    /* those of a PID namespace */
	struct map kernel_ids; /* by these */
};

void inventory_deinit(struct inventory *inventory);

/* All tasks, or with `roots` only those processes and their descendants, except our own. */
void inventory_list_tasks(struct inventory *inventory, const pid_list *roots);
/* The files of the listed tasks. */
void inventory_list_files(struct inventory *inventory);
/* Their cgroups, and their ids in other PID namespaces. */
void inventory_list_namespaces(struct inventory *inventory);
/* After that, the id that a listed task has in the kernel's events, and so in notes; else 0. */
pid_t inventory_kernel_id(const struct inventory *inventory, pid_t tid);
/* Drops the files and cgroups that differ in `earlier`: what they were in between is unknown. */
void inventory_keep_unchanged(struct inventory *inventory, const struct inventory *earlier);

/* Before other notes about tasks. */
void inventory_note_tasks(const struct inventory *inventory, struct buffer *notes);
void inventory_note_files(const struct inventory *inventory, struct buffer *notes);
