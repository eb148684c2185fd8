/*
 * Small programs whose true numbers are known.
 *
 *   workload TRUTH_FILE [name=value ...] SCENARIO ...
 *
 * Scenarios: pages files net sched slab spawn, or all of those; leaks, no-leaks.
 * Needs root, 4 CPUs and a current directory on a disk filesystem that it may
 * fill with files.
 *
 * Every part of a scenario runs in a task of its own, under a comm of its own
 * ("wl-...").  A task notes what it did in shared memory, so the bookkeeping
 * adds no system calls to it.  The driver (comm "workload") appends one JSON
 * line per task to TRUTH_FILE at the end.
 *
 * Tasks that hold memory stay alive after the driver exits, so that their
 * allocations are still outstanding when the tracer stops.  Their pids are
 * left in ./hold.pids for the caller to kill.
 */
#pragma once

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LEN(a) (sizeof(a) / sizeof((a)[0]))
#define PAGE 4096L
#define HUGE_PAGE (2L << 20)
#define ANY_CPU (-1)
#define PREOPENED_FD 9 /* opened by the caller before tracing starts */

/* Each can be overridden with name=value. */
/* clang-format off */
#define PARAMS(X)                                                              \
	X(pages, 10000) X(huge_pages, 16)                                      \
	X(io_calls, 100) X(io_size, 1000) X(fsyncs, 20) X(enoents, 137)        \
	X(direct_calls, 64) X(direct_size, 65536) X(range_files, 10)           \
	X(net_calls, 200) X(net_size, 1200) X(port, 7100)                      \
	X(rounds, 2000) X(cross_rounds, 500) X(sleeps, 500)                    \
	X(convoy_threads, 4) X(convoy_locks, 250) X(migrations, 100)           \
	X(eventfds, 5000) X(pipes, 500) X(cross_frees, 2000) X(churns, 3000)   \
	X(spawns, 50)
/* clang-format on */

struct parameters {
#define X(name, value) long name;
	PARAMS(X)
#undef X
};

struct fact {
	char name[32];
	long value;
};
struct io {
	char object[96], call[20], dir;
	long calls, bytes;
};

struct task {
	char comm[16];
	int pid, tid, cpu, holds, nfacts, nios;
	atomic_int ready;
	struct fact facts[16];
	struct io ios[16];
};

struct thread {
	pthread_t id;
	struct task *task;
	void (*body)(long);
	long arg;
};

struct ledger {
	atomic_int ntasks, stop_hogs;
	struct task tasks[96];
};

extern struct parameters P;
extern const char *prefix; /* start of every file name */
extern const char *dm_dir; /* optional directory on device-mapper */
extern struct ledger *shared;
extern __thread struct task *self;
extern char cwd[64];
extern char buf[1 << 20];

/* Evaluates to the result of a call; exits if that is negative. */
#define OK(call) check((long)(call), #call, __LINE__)
#define MUST(cond) ((cond) ? (void)0 : fail(#cond, __LINE__))

_Noreturn void fail(const char *text, int line);
long check(long result, const char *text, int line);
/* printf into a ring of buffers; a result lasts for the next 15 calls. */
__attribute__((format(printf, 1, 2))) char *fmt(const char *format, ...);
struct task *new_task(const char *comm, int cpu);
void note(struct task *t, const char *name, long value);
/* Counts one successful call that read (dir 'r') or wrote ('w') an object. */
long count(const char *object, const char *call, char dir, long bytes);
long put(int fd, const char *object, long size);
long get(int fd, const char *object, long size);
void pin(int cpu);
struct task *start(const char *comm, int cpu, void (*body)(long), long arg);
void await_ready(struct task *t);
/* Copies the number after KEY in /proc/PID/FILE into a fact. */
void note_proc(struct task *t, const char *file, const char *key, const char *name);
/* Waits for a process, and notes the kernel's own accounting of its main thread. */
void finish(struct task *t);
void run(const char *comm, int cpu, void (*body)(long), long arg);
/* Ends a task's work but keeps its memory. */
void hold(void);
void start_thread(struct thread *th, const char *comm, int cpu, void (*body)(long), long arg);
long now_ns(void);
/* Absolute path of a scratch file.  Never freed: the tasks are short-lived. */
char *path(const char *name);

void scenario_pages(void);
void scenario_files(void);
void scenario_net(void);
void scenario_sched(void);
void scenario_slab(void);
void scenario_spawn(void);
void scenario_leaks(void);
void scenario_no_leaks(void);
int after_exec(char **argv);
