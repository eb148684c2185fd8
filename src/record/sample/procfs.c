#include "record/sample/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"
#include "record/system.h"

#define ARGUMENT_LIMIT_BYTES 4096
#define PATH_BYTES 64
#define TASK_FLAG_EXITING 0x4
#define TASK_FLAG_WORKER 0x20

static int open_if_procfs(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs status;

	if (fd < 0 || (fstatfs(fd, &status) == 0 && status.f_type == PROC_SUPER_MAGIC))
		return fd;
	close(fd);
	return -1;
}

/* The real init must find the mount table as the kernel left it. */
static int open_detached(void)
{
	static const char *const places[] = { "/proc", "/sys", "/mnt", "/tmp", "/run", "/dev" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (mount("proc", places[i], "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) != 0)
			continue;

		int fd = open_if_procfs(places[i]);
		umount2(places[i], MNT_DETACH);
		return fd;
	}
	return -1;
}

struct error *procfs_open(bool may_mount, struct procfs *ret)
{
	int fd = open_if_procfs("/proc");
	char self[16] = "";

	if (fd < 0 && may_mount)
		fd = open_detached();
	if (fd < 0)
		return error_new("/proc is not mounted");
	if (readlinkat(fd, "self", self, sizeof(self) - 1) < 0 ||
	    strtol(self, NULL, 10) != getpid()) {
		close(fd);
		return error_new("/proc belongs to another PID namespace; mount this one's");
	}
	*ret = (struct procfs){
		.fd = fd,
		.tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK),
		.page_bytes = (uint64_t)sysconf(_SC_PAGESIZE),
	};
	return NULL;
}

void procfs_deinit(struct procfs *procfs)
{
	if (procfs->tick_ns)
		close(procfs->fd);
	buffer_deinit(&procfs->text);
	*procfs = (struct procfs){ 0 };
}

const char *procfs_reread(struct procfs *procfs, int fd)
{
	const size_t chunk_bytes = 64 * KIB;
	struct buffer *text = &procfs->text;
	ssize_t got;

	/*
	 * A file of many records comes a page at a time, less the record that does not fit. A
	 * much shorter read is thus the last, which saves a system call for most files.
	 */
	text->size = 0;
	do {
		got = pread(fd, buffer_reserve(text, chunk_bytes), chunk_bytes, (off_t)text->size);
		if (got < 0)
			return NULL;
		text->size += (size_t)got;
	} while ((size_t)got >= 2 * KIB);
	return buffer_text(text);
}

const char *procfs_read(struct procfs *procfs, const char *format, ...)
{
	char path[PATH_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);

	int fd = openat(procfs->fd, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;

	const char *text = procfs_reread(procfs, fd);
	close(fd);
	return text;
}

const char *procfs_find_line(const char *text, const char *key)
{
	while (text) {
		const char *rest = text_after(text, key);

		if (rest)
			return rest;
		text = strchr(text, '\n');
		text = text ? text + 1 : NULL;
	}
	return NULL;
}

bool procfs_list(struct procfs *procfs, pid_t pid, task_list *ret)
{
	char path[PATH_BYTES] = ".";

	if (pid)
		snprintf(path, sizeof(path), "%d/task", pid);

	int fd = openat(procfs->fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return false;

	DIR *directory = fdopendir(fd);
	if (!directory) {
		close(fd);
		return false;
	}
	ret->count = 0;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (isdigit((unsigned char)entry->d_name[0]))
			VEC_PUSH(ret, (struct task_entry){ (pid_t)strtol(entry->d_name, NULL, 10),
							   entry->d_ino });
	closedir(directory);
	return true;
}

/* /proc shows a worker as "kworker/0:1-events", with whatever it did last. */
static void drop_work_description(char *comm)
{
	char *number = strchr(comm, ':');

	if (number)
		number[strcspn(number, "+-")] = '\0';
}

bool procfs_parse_status(const struct procfs *procfs, const char *text, struct task_status *ret)
{
	uint64_t field[STAT_FIELD_COUNT] = { 0 };
	char comm[TASK_NAME_BYTES] = "";
	char state = parse_task_stat(text, comm, sizeof(comm), field);

	if (!state)
		return false;
	*ret = (struct task_status){
		.state = state,
		.is_exiting = field[STAT_FLAGS] & TASK_FLAG_EXITING,
		.ppid = (pid_t)field[STAT_PPID],
		.threads = (uint32_t)field[STAT_THREADS],
		.start_ticks = field[STAT_START],
		.rss_bytes = field[STAT_RSS] * procfs->page_bytes,
		.children_cpu_ns =
			(field[STAT_CHILDREN_USER] + field[STAT_CHILDREN_SYSTEM]) * procfs->tick_ns,
		.io_delay_ns = field[STAT_IO_DELAY] * procfs->tick_ns,
		.image = field[STAT_CODE] ^ field[STAT_STACK],
	};
	memcpy(ret->comm, comm, sizeof(comm));
	if (field[STAT_FLAGS] & TASK_FLAG_WORKER)
		drop_work_description(ret->comm);
	return true;
}

bool procfs_status(struct procfs *procfs, pid_t pid, struct task_status *ret)
{
	/* The main thread's file has all that we need, and does not walk the other threads. */
	const char *text = procfs_read(procfs, "%d/task/%d/stat", pid, pid);

	return text && procfs_parse_status(procfs, text, ret);
}

static void take_keyed(const char *text, const char *key, enum counter which, struct counters *into)
{
	const char *value = procfs_find_line(text, key);

	if (value)
		counters_set(into, which, strtoull(value, NULL, 10));
}

void procfs_thread_counters(struct procfs *procfs, pid_t pid, pid_t tid, bool with_delay,
			    struct counters *counters)
{
	const char *text = procfs_read(procfs, "%d/task/%d/schedstat", pid, tid);
	struct counters now = { 0 };
	struct task_status status;

	if (text) {
		char *rest;
		uint64_t cpu_ns = strtoull(text, &rest, 10);

		if (cpu_ns && cpu_ns == counters->value[COUNTER_CPU_NS])
			return;
		counters_set(&now, COUNTER_CPU_NS, cpu_ns);
		counters_set(&now, COUNTER_CPU_WAIT_NS, strtoull(rest, NULL, 10));
	}

	/* Unlike /proc/PID/io, a thread's file leaves out the children that were waited for. */
	text = procfs_read(procfs, "%d/task/%d/io", pid, tid);
	take_keyed(text, "read_bytes:", COUNTER_READ_BYTES, &now);
	take_keyed(text, "write_bytes:", COUNTER_WRITTEN_BYTES, &now);

	text = with_delay ? procfs_read(procfs, "%d/task/%d/stat", pid, tid) : NULL;
	if (text && procfs_parse_status(procfs, text, &status))
		counters_set(&now, COUNTER_IO_DELAY_NS, status.io_delay_ns);
	counters_advance(counters, &now);
}

bool procfs_peak_rss(struct procfs *procfs, pid_t pid, uint64_t *ret_bytes)
{
	const char *value = procfs_find_line(procfs_read(procfs, "%d/status", pid), "VmHWM:");

	if (value)
		*ret_bytes = strtoull(value, NULL, 10) * KIB;
	return value;
}

void procfs_program(struct procfs *procfs, pid_t pid, struct buffer *into)
{
	char path[PATH_BYTES], arguments[ARGUMENT_LIMIT_BYTES];

	snprintf(path, sizeof(path), "%d/cmdline", pid);

	int fd = openat(procfs->fd, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;

	ssize_t size = read(fd, arguments, sizeof(arguments));
	close(fd);
	if (size <= 0)
		return;

	snprintf(path, sizeof(path), "%d/exe", pid);
	ssize_t length = readlinkat(procfs->fd, path, buffer_reserve(into, PATH_MAX), PATH_MAX);
	into->size += (size_t)MAX(length, 0);
	buffer_add_char(into, '\0');
	buffer_add(into, arguments, (size_t)size);
	if (arguments[size - 1])
		buffer_add_char(into, '\0');
}

bool name_is_among(const char *comm, const text_list *names)
{
	VEC_FOR_EACH(name, names)
		if (strncmp(*name, comm, SHORT_NAME_LENGTH) == 0)
			return true;
	return false;
}
