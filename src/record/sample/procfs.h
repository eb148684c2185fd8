/*
 * Reading /proc through a descriptor, so that it need not be mounted anywhere. A task can end at
 * any moment: failing to read about one is normal, and is told by `false`.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"
#include "record/sample/counters.h"

/* The kernel cuts names here, but for those of its own threads in /proc. */
#define SHORT_NAME_LENGTH 15
#define TASK_NAME_BYTES 64

struct procfs {
	int fd;
	uint64_t tick_ns; /* the unit of the times in `stat` files */
	uint64_t page_bytes;
	struct buffer text;
};

/* /proc/PID/stat */
struct task_status {
	char comm[TASK_NAME_BYTES];
	char state;
	bool is_exiting;
	pid_t ppid;
	uint32_t threads;
	uint64_t start_ticks; /* since boot, with time asleep */
	uint64_t rss_bytes;
	uint64_t children_cpu_ns; /* of those that it has waited for */
	uint64_t io_delay_ns;	  /* of one thread */
	uint64_t image;		  /* addresses that an exec is likely to change */
};

struct task_entry {
	pid_t id;
	uint64_t inode; /* differs when the id is reused */
};
typedef VEC(struct task_entry) task_list;

/* With `may_mount`, an unmounted /proc is mounted, opened and at once detached again. */
struct error *procfs_open(bool may_mount, struct procfs *ret);
void procfs_deinit(struct procfs *procfs);

/* The text of a file, valid until the next read; NULL if it cannot be read. */
const char *procfs_read(struct procfs *procfs, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same, from the start of a file that is kept open. */
const char *procfs_reread(struct procfs *procfs, int fd);
/* What follows `key` on the first line that starts with it, or NULL. */
const char *procfs_find_line(const char *text, const char *key);

/* Lists the processes if `pid` is 0, and otherwise its threads. */
bool procfs_list(struct procfs *procfs, pid_t pid, task_list *ret);
bool procfs_parse_status(const struct procfs *procfs, const char *text, struct task_status *ret);
bool procfs_status(struct procfs *procfs, pid_t pid, struct task_status *ret);
/* Advances the counters that /proc has. */
void procfs_thread_counters(struct procfs *procfs, pid_t pid, pid_t tid, bool with_delay,
			    struct counters *counters);
bool procfs_peak_rss(struct procfs *procfs, pid_t pid, uint64_t *ret_bytes);
/* Appends the executable's path and the arguments, each with a NUL; nothing if there are none. */
void procfs_program(struct procfs *procfs, pid_t pid, struct buffer *into);

/* The names may be longer than the kernel keeps. */
bool name_is_among(const char *comm, const text_list *names);
