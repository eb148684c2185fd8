/*
 * Makes processes for the collector to find, and prints what wait4() says of each:
 * "PID PPID CPU_NS".
 *
 *   short COUNT   that many children and grandchildren that end at once; some of them exec
 *   threads       three threads that each compute for 60 ms, write 1 MiB and end
 *   thread-exec   a thread that computes for 60 ms and then runs `family rest`
 *   idle COUNT    that many children that sleep, as it then does, until they are killed
 *   reuse COUNT   that many children with one PID, each forked the moment that the last is reaped;
 *                 number N runs `family holder N`, which takes that name and exits with N
 *   deaf PROGRAM  runs it as on a kernel without the process-event connector
 *   rest          sleeps for 2 s, so that even a stalled collector finds it
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void require(int condition, const char *what)
{
	if (condition)
		return;
	perror(what);
	_exit(1);
}

static void report(pid_t pid)
{
	struct rusage usage;
	int status;

	require(pid > 0 && wait4(pid, &status, 0, &usage) == pid && status == 0, "child");
	dprintf(STDOUT_FILENO, "%d %d %lld\n", pid, getpid(),
		(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000LL +
			(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000LL);
}

static void run_leaf(int with_exec)
{
	pid_t pid = fork();

	if (pid == 0 && with_exec)
		execl("/proc/self/exe", "family", "nothing", (char *)NULL);
	if (pid == 0)
		_exit(with_exec);
	report(pid);
}

/* Each child has four children of its own. */
static void run_short(long count)
{
	for (long made = 0; made < count; made += 5) {
		pid_t pid = fork();

		for (int i = 0; pid == 0 && i < 4; i++)
			run_leaf(i % 2);
		if (pid == 0)
			_exit(0);
		report(pid);
	}
}

static void compute(void)
{
	struct timespec used = { 0 };

	while (used.tv_sec == 0 && used.tv_nsec < 60000000)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}

static void *compute_and_write(void *name)
{
	static const char block[1 << 20];
	int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	compute();
	require(write(fd, block, sizeof(block)) == sizeof(block) && fsync(fd) == 0, name);
	close(fd);
	return NULL;
}

static void *compute_and_exec(void *program)
{
	compute();
	execl(program, "family", "rest", (char *)NULL);
	require(0, "exec");
	return NULL;
}

/* The main thread ends first, and the process lives on without it. */
static void run_threads(void)
{
	static char names[][8] = { "first", "second", "third" };
	pthread_t thread;

	for (int i = 0; i < 3; i++)
		require(!pthread_create(&thread, NULL, compute_and_write, names[i]), "thread");
	pthread_exit(NULL);
}

static void run_idle(long count)
{
	for (long i = 0; i < count; i++) {
		pid_t pid = fork();

		require(pid >= 0, "fork");
		if (pid == 0) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			pause();
		}
	}
	dprintf(STDOUT_FILENO, "ready\n");
	pause();
}

/* On a kernel that preempts, the parent runs before the exit of its child is reported. */
static void run_reuse(long count)
{
	pid_t pid = 5000;
	struct clone_args how = { .exit_signal = SIGCHLD,
				  .set_tid = (unsigned long)&pid,
				  .set_tid_size = 1 };
	cpu_set_t first = { { 1 } };

	require(!sched_setaffinity(0, sizeof(first), &first), "affinity");
	require(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 9 }), "priority");
	for (long i = 0; i < count; i++) {
		char number[24];
		long child = syscall(SYS_clone3, &how, sizeof(how));

		if (child == 0) {
			/* A higher priority lets a holder's whole life overtake the report too. */
			sched_setparam(0, &(struct sched_param){ 1 + (int)(i % 3) });
			sprintf(number, "%ld", i);
			execl("/proc/self/exe", "family", "holder", number, (char *)NULL);
			_exit(255);
		}
		require(child == pid && waitpid(pid, NULL, 0) == pid, "clone3");
	}
}

static void run_deaf(char **command)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NETLINK_CONNECTOR, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPROTONOSUPPORT),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };

	require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0, "seccomp");
	execvp(command[0], command);
	require(0, command[0]);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t thread;

	if (strcmp(mode, "short") == 0)
		run_short(count);
	if (strcmp(mode, "threads") == 0)
		run_threads();
	if (strcmp(mode, "idle") == 0)
		run_idle(count);
	if (strcmp(mode, "reuse") == 0)
		run_reuse(count);
	if (strcmp(mode, "holder") == 0 && argc > 2) {
		prctl(PR_SET_NAME, argv[2]);
		usleep(count % 4 ? 0 : 30000);
		return (int)count;
	}
	if (strcmp(mode, "deaf") == 0 && argc > 2)
		run_deaf(argv + 2);
	if (strcmp(mode, "rest") == 0)
		sleep(2);
	if (strcmp(mode, "thread-exec") == 0) {
		require(!pthread_create(&thread, NULL, compute_and_exec, argv[0]), "thread");
		pause();
	}
	return 0;
}
