/*
 * The arguments of processes, for --arguments. They are read from /proc as soon as an exec is told,
 * so a program that ends within a moment is missed. A probe would miss none, but it cannot stop at
 * the last argument: it would copy the environment into a buffer that all events share.
 */
#include <errno.h>
#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "record/observer.h"
#include "record/ring.h"
#include "record/system.h"
#include "record/tracefs.h"

#define MOST_ARGUMENT_BYTES 4096
#define RING_PAGES 16
/* A storm of them must not keep the recorder from its buffers. */
#define MOST_EXECS_AT_ONCE 2048
#define MOST_GENERATIONS 1024

/* The start of a sample of sched_process_exec. */
struct exec_sample {
	struct perf_event_header header;
	int32_t pid, tid; /* in our namespace, or 0 */
	uint32_t raw_bytes;
	uint8_t raw[28];
};

struct argument_watch {
	const struct record_request *request;
	int ready_fd;
	VEC(struct ring) rings;
	size_t kernel_pid_at; /* in `raw` */
	uint64_t execs, missed;
};

/* All 0 if the process is gone. */
static void read_stat(pid_t pid, uint64_t fields[static STAT_FIELD_COUNT])
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	char comm[16] = "";

	memset(fields, 0, STAT_FIELD_COUNT * sizeof(*fields));
	parse_task_stat(system_read(&storage, "/proc/%d/stat", pid) ?: "", comm, sizeof(comm),
			fields);
}

/* As a shell would take them. NULL if there are none. */
static const char *read_arguments(pid_t pid, struct buffer *into)
{
	CLEANUP(buffer_deinit) struct buffer words = { 0 };

	if (!system_read(&words, "/proc/%d/cmdline", pid))
		return NULL;
	while (words.size && !words.data[words.size - 1])
		words.size--;
	/* If a program has written a title over them, the kernel reads on into the environment. */
	if (words.size && !memchr(words.data, '\0', words.size)) {
		uint64_t fields[STAT_FIELD_COUNT];

		read_stat(pid, fields);
		words.size = (size_t)MIN(words.size,
					 fields[STAT_ARGUMENTS_END] - fields[STAT_ARGUMENTS]);
	}
	words.size = MIN(words.size, MOST_ARGUMENT_BYTES);

	const char *text = buffer_text(&words);
	into->size = 0;
	for (size_t at = 0; at < words.size; at += strlen(text + at) + 1) {
		if (at)
			buffer_add_char(into, ' ');
		add_shell_word(into, text + at);
	}
	return into->size ? buffer_text(into) : NULL;
}

static void describe(void *state, const struct inventory *inventory, struct buffer *notes)
{
	const struct argument_watch *watch = state;
	CLEANUP(buffer_deinit) struct buffer text = { 0 };
	uint32_t flags = record_keeps_newest(watch->request) ? ARGUMENTS_ARE_LATE : 0;

	if (!watch->request->arguments)
		return;
	VEC_FOR_EACH(task, &inventory->tasks) {
		pid_t pid = inventory_kernel_id(inventory, task->pid);
		/* Until its exec, the command has our arguments. */
		bool is_ours = task->pid == getpid() || (task->ppid == getpid() && !flags);

		if (pid && task->tid == task->pid && !is_ours && read_arguments(task->pid, &text))
			notes_add(notes, (struct note){ NOTE_ARGUMENTS, pid, 0, flags, text.data });
	}
}

/* Gives 0 or an errno. */
static int watch_cpu(struct argument_watch *watch, uint32_t tracepoint, uint32_t cpu)
{
	const struct perf_event_attr attribute = { PERF_TYPE_TRACEPOINT,
						   sizeof(attribute),
						   tracepoint,
						   .sample_period = 1,
						   .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_RAW,
						   .wakeup_events = 1 };
	struct ring ring = { cpu, (int)syscall(SYS_perf_event_open, &attribute, -1, cpu, -1,
					       PERF_FLAG_FD_CLOEXEC) };

	if (ring.fd < 0)
		return errno;

	int failure = ring_map(&ring, RING_PAGES * (uint64_t)sysconf(_SC_PAGESIZE), false);
	if (failure) {
		close(ring.fd);
		return failure;
	}
	VEC_PUSH(&watch->rings, ring);
	epoll_ctl(watch->ready_fd, EPOLL_CTL_ADD, ring.fd, &(struct epoll_event){ EPOLLIN });
	return 0;
}

static struct error *watch_execs(struct argument_watch *watch)
{
	CLEANUP(tracepoint_list_deinit) tracepoint_list list = { 0 };
	CLEANUP(tracefs_close) struct tracefs tracefs = { 0 };
	CLEANUP(number_list_deinit) number_list cpus = { 0 };

	if (!system_has_own_proc())
		return error_new("/proc belongs to another PID namespace");
	TRY(tracefs_open(&tracefs));
	TRY(system_list_cpus("online", &cpus));
	if (tracefs_add(tracefs.root, "sched", "sched_process_exec", &list))
		watch->kernel_pid_at =
			(size_t)number_after_label(list.items->format, " pid;\toffset:", 10);
	if (!watch->kernel_pid_at ||
	    watch->kernel_pid_at + 4 > sizeof((struct exec_sample){ 0 }.raw))
		return error_new("this kernel has no usable sched_process_exec");
	VEC_FOR_EACH(cpu, &cpus) {
		int failure = watch_cpu(watch, list.items->id, *cpu);

		if (failure)
			return error_new("CPU %u: %s", *cpu, strerror(failure));
	}
	return NULL;
}

static int open_watch(void *state)
{
	struct argument_watch *watch = state;

	watch->ready_fd = -1;
	if (!watch->request->arguments)
		return -1;
	watch->ready_fd = epoll_create1(EPOLL_CLOEXEC);

	struct error *error =
		watch->ready_fd < 0 ? error_from_errno("epoll_create1") : watch_execs(watch);
	if (error)
		record_tell(watch->request, "the arguments of new programs are not recorded: %s",
			    error->message);
	error_free(error);
	return watch->ready_fd;
}

/* With --tasks-only, others' arguments must stay out. An orphan can no longer be told from them. */
static bool is_recorded(const struct record_request *request, pid_t pid)
{
	uint64_t fields[STAT_FIELD_COUNT];

	if (!request->tasks_only)
		return true;
	for (unsigned left = MOST_GENERATIONS; left && pid > 0; left--) {
		if (request->pids.count ? pid_list_has(&request->pids, pid) : pid == getpid())
			return true;
		read_stat(pid, fields);
		pid = (pid_t)fields[STAT_PPID];
	}
	return false;
}

static void note_exec(struct argument_watch *watch, const struct exec_sample *exec,
		      struct observers *observers)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };

	if (exec->pid <= 0 || !is_recorded(watch->request, exec->pid))
		return;

	pid_t kernel_pid = (pid_t)load_u32(exec->raw + watch->kernel_pid_at, false);
	const char *text = read_arguments(exec->pid, &storage);
	if (text)
		observers_note(observers,
			       (struct note){ NOTE_ARGUMENTS, kernel_pid, .text = text });
	watch->execs++;
	watch->missed += !text;
}

static void look(void *state, bool is_last, struct observers *observers)
{
	struct argument_watch *watch = state;

	VEC_FOR_EACH(ring, &watch->rings) {
		struct exec_sample exec;

		for (unsigned left = MOST_EXECS_AT_ONCE;
		     left && ring_peek(ring, &exec, sizeof(exec)); left--) {
			if (exec.header.type == PERF_RECORD_SAMPLE)
				note_exec(watch, &exec, observers);
			ring_skip(ring);
		}
	}
	if (is_last && watch->missed)
		record_tell(watch->request,
			    "%" PRIu64 " of %" PRIu64
			    " programs ended before their arguments could be read",
			    watch->missed, watch->execs);
}

static void close_watch(void *state)
{
	struct argument_watch *watch = state;

	VEC_FOR_EACH(ring, &watch->rings) {
		ring_unmap(ring);
		close(ring->fd);
	}
	VEC_FREE(&watch->rings);
	closep(&watch->ready_fd);
}

const struct observer argument_observer = { EV_ARGUMENTS, sizeof(struct argument_watch),
					    open_watch,	  describe,
					    look,	  close_watch };
