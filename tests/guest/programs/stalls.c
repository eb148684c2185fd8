/*
 * Victims and culprits for `top` and `watch`. Each takes NAME as its name.
 *
 *	stalls NAME tick		wakes every 10 ms, and prints each delay over 100 ms
 *	stalls NAME spin MS		computes for that much CPU time
 *	stalls NAME preempt MS		the same under SCHED_FIFO
 *	stalls NAME eat MIB		touches that much memory
 *	stalls NAME read FILE		reads a block past the cache, and prints how long that took
 *	stalls NAME hold FILE MS	computes while it holds the file's lock
 *	stalls NAME lock FILE		waits for that lock
 *	stalls NAME spawn COUNT		starts so many processes, which end at once
 *	stalls NAME chatter COUNT	two processes wake each other so often; prints how long that
 *took
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000L

static long now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static void spin(long ms)
{
	long end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + ms * MS;

	while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		for (volatile int i = 0; i < 10000; i++)
			continue;
}

static void tick(void)
{
	for (;;) {
		long due_ns = now_ns(CLOCK_MONOTONIC) + 10 * MS;

		usleep(10000);
		if (now_ns(CLOCK_MONOTONIC) - due_ns > 100 * MS)
			dprintf(STDOUT_FILENO, "%ld\n", now_ns(CLOCK_MONOTONIC) - due_ns);
	}
}

static void read_directly(const char *path)
{
	static _Alignas(4096) char block[4096];
	int fd = open(path, O_RDONLY | O_DIRECT);
	long begin_ns = now_ns(CLOCK_MONOTONIC);

	if (read(fd, block, sizeof(block)) < 0)
		err(1, "%s", path);
	printf("%ld\n", now_ns(CLOCK_MONOTONIC) - begin_ns);
}

static void lock(const char *path)
{
	if (flock(open(path, O_RDONLY | O_CREAT, 0600), LOCK_EX))
		err(1, "%s", path);
}

static int end_at_once(void *unused)
{
	return 0;
}

/* They share our memory, as copying it would take an emulator most of the time. */
static void spawn(long count)
{
	static _Alignas(16) char stack[16384];

	while (count--)
		if (waitpid(clone(end_at_once, stack + sizeof(stack),
				  CLONE_VM | CLONE_VFORK | SIGCHLD, NULL),
			    NULL, 0) < 0)
			err(1, "clone");
}

static void chatter(long count)
{
	long begin_ns = now_ns(CLOCK_MONOTONIC);
	int there[2], back[2];
	char byte = 0;

	if (pipe(there) || pipe(back))
		err(1, "pipe");

	int is_parent = fork() != 0;
	while (count--)
		if (is_parent ? write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1
			      : read(there[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1)
			err(1, "pipe");
	if (is_parent)
		printf("%ld\n", now_ns(CLOCK_MONOTONIC) - begin_ns);
}

static void eat(long mib)
{
	if (mmap(NULL, (size_t)mib << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		 -1, 0) == MAP_FAILED)
		err(1, "mmap");
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: stalls NAME WHAT ...");

	const char *what = argv[2];
	long number = strtol(argv[argc - 1], NULL, 10);
	prctl(PR_SET_NAME, argv[1]);
	if (!strcmp(what, "preempt") &&
	    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }))
		err(1, "sched_setscheduler");
	if (!strcmp(what, "hold") || !strcmp(what, "lock"))
		lock(argv[3]);
	if (!strcmp(what, "spin") || !strcmp(what, "preempt") || !strcmp(what, "hold"))
		spin(number);
	else if (!strcmp(what, "tick"))
		tick();
	else if (!strcmp(what, "eat"))
		eat(number);
	else if (!strcmp(what, "read"))
		read_directly(argv[3]);
	else if (!strcmp(what, "spawn"))
		spawn(number);
	else if (!strcmp(what, "chatter"))
		chatter(number);
	return 0;
}
