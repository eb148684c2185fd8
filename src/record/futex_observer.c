/* The futexes on which threads already sleep as the events start: a deadlock makes no more. */
#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/observer.h"
#include "record/system.h"

/* The buffers fill meanwhile. */
#define MOST_NS (50 * NS_PER_MS)
#define CONTENDED 2
#define HIGHEST_TID (1 << 22)

struct watched_thread {
	pid_t tid, pid, kernel_tid;
};

struct futex_observer {
	const struct record_request *request;
	VEC(struct watched_thread) threads;
};

/* The start of a pthread_mutex_t, in a 64-bit glibc. */
struct mutex_head {
	uint32_t value, count, owner, users, type;
};

/* By the same test as the probes of EV_FUTEX_OWNER, so that no other data is stored. */
static uint32_t read_owner(pid_t tid, uint64_t address, bool is_pi)
{
	CLEANUP(freep) char *path = memory_format("/proc/%d/mem", tid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct mutex_head mutex = { 0 };

	if (fd < 0)
		return 0;
	if (pread(fd, &mutex, is_pi ? sizeof(mutex.value) : sizeof(mutex), (off_t)address) <= 0)
		mutex = (struct mutex_head){ 0 };
	close(fd);
	if (is_pi)
		return mutex.value & FUTEX_TID_MASK;
	return mutex.value == CONTENDED && mutex.owner <= HIGHEST_TID && mutex.users &&
			       mutex.users < 4096 && mutex.type < 1024
		       ? mutex.owner
		       : 0;
}

static void note_wait(const struct watched_thread *thread, struct observers *observers)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	const char *line =
		system_read(&storage, "/proc/%d/task/%d/syscall", thread->pid, thread->tid);
	uint64_t address, operation, value, timeout;
	long call;

	if (!line)
		return;
	/* NOLINTNEXTLINE(cert-err34-c): the kernel's numbers fit. */
	if (sscanf(line, "%ld %" SCNx64 " %" SCNx64 " %" SCNx64 " %" SCNx64, &call, &address,
		   &operation, &value, &timeout) != 5 ||
	    call != SYS_futex)
		return;

	bool is_pi = (operation & FUTEX_CMD_MASK) == FUTEX_LOCK_PI;
	uint32_t owner =
		is_pi || (uint32_t)value == CONTENDED ? read_owner(thread->tid, address, is_pi) : 0;
	CLEANUP(freep) char *text = memory_format("%x %x %x", (uint32_t)value, !!timeout, owner);
	observers_note(observers, (struct note){ NOTE_FUTEX_WAIT, thread->kernel_tid, address,
						 (uint32_t)operation, text });
}

static bool is_asked_for(const struct record_request *request, const struct listed_task *task)
{
	VEC_FOR_EACH(pid, &request->pids)
		if (*pid == task->pid || *pid == task->ppid)
			return true;
	return !request->pids.count || request->tasks_only;
}

/* A command starts with no wait, and a snapshot would tell of one long past. */
static void describe(void *state, const struct inventory *inventory, struct buffer *notes)
{
	struct futex_observer *observer = state;
	const struct record_request *request = observer->request;

	if (record_keeps_newest(request) || (request->command && !request->pids.count))
		return;
	VEC_FOR_EACH(task, &inventory->tasks) {
		pid_t kernel_tid = inventory_kernel_id(inventory, task->tid);

		if (kernel_tid && task->pid != getpid() && is_asked_for(request, task))
			VEC_PUSH(&observer->threads,
				 (struct watched_thread){ task->tid, task->pid, kernel_tid });
	}
}

/* Only once the events are on does the lack of one show that a thread still waits. */
static void look(void *state, bool is_last, struct observers *observers)
{
	struct futex_observer *observer = state;
	uint64_t deadline_ns = clock_now_ns(CLOCK_MONOTONIC) + MOST_NS;

	while (observer->threads.count && clock_now_ns(CLOCK_MONOTONIC) < deadline_ns)
		note_wait(&observer->threads.items[--observer->threads.count], observers);
}

static void close_observer(void *state)
{
	VEC_FREE(&((struct futex_observer *)state)->threads);
}

const struct observer futex_observer = { EV_KNOWN_FUTEX_WAIT, sizeof(struct futex_observer),
					 .describe = describe, .look = look,
					 .close = close_observer };
