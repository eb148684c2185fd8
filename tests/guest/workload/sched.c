/* Wake-ups, preemption, migration, and many short processes. */
#include "workload.h"

static int there[2], back[2];

static void ping(long rounds)
{
	for (long i = 0; i < rounds; i++) {
		put(there[1], "pipe", 1);
		get(back[0], "pipe", 1);
	}
	note(self, "rounds", rounds);
}

static void pong(long rounds)
{
	for (long i = 0; i < rounds; i++) {
		get(there[0], "pipe", 1);
		put(back[1], "pipe", 1);
	}
	note(self, "rounds", rounds);
}

static void hog(long niceness)
{
	OK(setpriority(PRIO_PROCESS, 0, niceness));
	note(self, "nice", niceness);
	self->ready = 1;
	while (!shared->stop_hogs)
		;
}

/* Sleeps to deadlines 1 ms apart.  A deadline already past does not block. */
static void sleeper(long fifo_priority)
{
	struct sched_param param = { .sched_priority = fifo_priority };
	long deadline, worst = 0;

	if (fifo_priority)
		OK(sched_setscheduler(0, SCHED_FIFO, &param));
	deadline = now_ns();
	for (long i = 0; i < P.sleeps; i++) {
		deadline += 1000000;
		struct timespec ts = { deadline / 1000000000, deadline % 1000000000 };

		MUST(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &ts, NULL) == 0);
		long late = now_ns() - deadline;

		worst = late > worst ? late : worst;
	}
	note(self, "fifo_priority", fifo_priority);
	note(self, "clock_nanosleep_calls", P.sleeps);
	note(self, "period_ns", 1000000);
	note(self, "worst_lateness_ns", worst);
}

static atomic_int lock; /* 0 free, 1 held, 2 held and maybe waited for */

/* The holder sleeps 100 us with the lock, so the others queue up behind it. */
static void convoy_thread(long unused)
{
	long waits = 0, wakes = 0;

	for (long i = 0; i < P.convoy_locks; i++) {
		int expected = 0;

		if (!atomic_compare_exchange_strong(&lock, &expected, 1))
			for (; atomic_exchange(&lock, 2); waits++)
				syscall(SYS_futex, &lock, FUTEX_WAIT_PRIVATE, 2, NULL, NULL, 0);
		usleep(100);
		if (atomic_exchange(&lock, 0) == 2) {
			syscall(SYS_futex, &lock, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
			wakes++;
		}
		usleep(20);
	}
	note(self, "lock_acquisitions", P.convoy_locks);
	note(self, "futex_wait_calls", waits);
	note(self, "futex_wake_calls", wakes);
}

static void convoy(long unused)
{
	struct thread th[16];

	MUST(P.convoy_threads <= (long)LEN(th));
	note(self, "futex_address", (long)&lock);
	for (long i = 0; i < P.convoy_threads; i++)
		start_thread(&th[i], fmt("wl-convoy-%ld", i), ANY_CPU, convoy_thread, 0);
	for (long i = 0; i < P.convoy_threads; i++)
		pthread_join(th[i].id, NULL);
}

/* Starts on CPU 0 and goes round 1, 2, 3, 0, ... */
static void migrate(long unused)
{
	for (long i = 1; i <= P.migrations; i++)
		pin(i % 4);
	note(self, "migrations", P.migrations);
}

void scenario_sched(void)
{
	struct task *a, *b, *c;

	OK(pipe(there));
	OK(pipe(back));
	a = start("wl-pong", 1, pong, P.rounds);
	run("wl-ping", 1, ping, P.rounds);
	finish(a);
	a = start("wl-xpong", 2, pong, P.cross_rounds);
	run("wl-xping", 0, ping, P.cross_rounds);
	finish(a);
	for (int i = 0; i < 2; i++) {
		close(there[i]);
		close(back[i]);
	}

	shared->stop_hogs = 0;
	await_ready(a = start("wl-hog", 3, hog, 0));
	await_ready(b = start("wl-hog-nice", 3, hog, 5));
	c = start("wl-sleeper-rt", 3, sleeper, 50);
	run("wl-sleeper", 3, sleeper, 0);
	finish(c);
	shared->stop_hogs = 1;
	finish(a);
	finish(b);

	run("wl-convoy", ANY_CPU, convoy, 0);
	run("wl-migrate", 0, migrate, 0);
}

/* Links to /bin/true.  The kernel cuts a comm to 15 bytes. */
static const char *const odd_names[] = {
	"two words",	   "(paren) R 1 (x",
	"say \"hi\"",	   "it's",
	"<script>",	   "a&b;c,d\\e%s",
	"naïve-café",	   "日本語",
	"x-1 [002] pid=7", "a-name-longer-than-a-comm",
};

static void spawn_shell(long unused)
{
	const char *argv[LEN(odd_names) + 6] = {
		"wl-spawn",
		"-c",
		"n=$1; shift\n"
		"while [ $n -gt 0 ]; do\n"
		"	for name; do \"./$name\" || exit 1; done\n"
		"	n=$((n - 1))\n"
		"done",
		"wl-spawn",
		fmt("%ld", P.spawns),
	};

	memcpy(argv + 5, odd_names, sizeof(odd_names));
	note(self, "forks", P.spawns * LEN(odd_names));
	OK(execv("./wl-spawn", (char **)argv));
}

void scenario_spawn(void)
{
	MUST(symlink("/bin/sh", "wl-spawn") == 0 || errno == EEXIST);
	for (size_t i = 0; i < LEN(odd_names); i++) {
		MUST(symlink("/bin/true", odd_names[i]) == 0 || errno == EEXIST);
		note(new_task(odd_names[i], ANY_CPU), "execs", P.spawns);
	}
	run("wl-spawn", ANY_CPU, spawn_shell, 0);
}
