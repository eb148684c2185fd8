/* Starts and ends tasks, and keeps the books of what they do. */
#include "workload.h"

#define X(name, value) value,
struct parameters P = { PARAMS(X) };
#undef X

const char *prefix = "data";
const char *dm_dir;
struct ledger *shared;
__thread struct task *self;
char cwd[64];
char buf[1 << 20] __attribute__((aligned(4096)));

void fail(const char *text, int line)
{
	fprintf(stderr, "workload: line %d: %s: %s\n", line, text, strerror(errno));
	_exit(1);
}

long check(long result, const char *text, int line)
{
	if (result < 0)
		fail(text, line);
	return result;
}

char *fmt(const char *format, ...)
{
	static __thread char ring[16][128];
	static __thread unsigned next;
	char *s = ring[next++ % LEN(ring)];
	va_list ap;

	va_start(ap, format);
	vsnprintf(s, sizeof(ring[0]), format, ap);
	va_end(ap);
	return s;
}

struct task *new_task(const char *comm, int cpu)
{
	size_t n = atomic_fetch_add(&shared->ntasks, 1);

	MUST(n < LEN(shared->tasks));
	snprintf(shared->tasks[n].comm, sizeof(shared->tasks[n].comm), "%s", comm);
	shared->tasks[n].cpu = cpu;
	return &shared->tasks[n];
}

void note(struct task *t, const char *name, long value)
{
	MUST(t->nfacts < (int)LEN(t->facts));
	snprintf(t->facts[t->nfacts].name, sizeof(t->facts[0].name), "%s", name);
	t->facts[t->nfacts++].value = value;
}

long count(const char *object, const char *call, char dir, long bytes)
{
	struct io *io = self->ios, *end = io + self->nios;

	OK(bytes);
	while (io < end && (strcmp(io->object, object) || strcmp(io->call, call) || io->dir != dir))
		io++;
	if (io == end) {
		MUST(self->nios++ < (int)LEN(self->ios));
		snprintf(io->object, sizeof(io->object), "%s", object);
		snprintf(io->call, sizeof(io->call), "%s", call);
		io->dir = dir;
	}
	io->calls++;
	io->bytes += bytes;
	return bytes;
}

long put(int fd, const char *object, long size)
{
	return count(object, "write", 'w', write(fd, buf, size));
}

long get(int fd, const char *object, long size)
{
	return count(object, "read", 'r', read(fd, buf, size));
}

void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	OK(sched_setaffinity(0, sizeof(set), &set));
}

/* Pins first, so that the move to the CPU happens under the old comm. */
static void become(struct task *t)
{
	self = t;
	t->pid = getpid();
	t->tid = gettid();
	if (t->cpu != ANY_CPU)
		pin(t->cpu);
	OK(prctl(PR_SET_NAME, t->comm));
}

struct task *start(const char *comm, int cpu, void (*body)(long), long arg)
{
	struct task *t = new_task(comm, cpu);
	int pid = OK(fork());

	if (pid == 0) {
		become(t);
		body(arg);
		_exit(0);
	}
	t->pid = pid;
	return t;
}

void await_ready(struct task *t)
{
	while (!t->ready) {
		MUST(waitpid(t->pid, NULL, WNOHANG) == 0);
		usleep(5000);
	}
}

void note_proc(struct task *t, const char *file, const char *key, const char *name)
{
	char text[4096] = "", *p;
	int fd = OK(open(fmt("/proc/%d/%s", t->pid, file), O_RDONLY));

	OK(read(fd, text, sizeof(text) - 1));
	close(fd);
	if ((p = strstr(text, key)))
		note(t, name, atol(p + strcspn(p, "0123456789")));
}

void finish(struct task *t)
{
	siginfo_t info;
	long run, wait, slices;
	FILE *f;

	OK(waitid(P_PID, t->pid, &info, WEXITED | WNOWAIT));
	MUST(info.si_code == CLD_EXITED && info.si_status == 0);
	usleep(2000); /* let it leave the CPU for the last time */
	MUST(f = fopen(fmt("/proc/%d/schedstat", t->pid), "r"));
	MUST(fscanf(f, "%ld %ld %ld", &run, &wait, &slices) == 3);
	fclose(f);
	note(t, "kernel_run_ns", run);
	note(t, "kernel_runqueue_wait_ns", wait);
	note(t, "kernel_timeslices", slices);
	note_proc(t, "sched", "nr_voluntary_switches", "kernel_voluntary_switches");
	note_proc(t, "sched", "nr_involuntary_switches", "kernel_involuntary_switches");
	note_proc(t, "sched", "se.nr_migrations", "kernel_migrations");
	OK(waitpid(t->pid, NULL, 0));
}

void run(const char *comm, int cpu, void (*body)(long), long arg)
{
	finish(start(comm, cpu, body, arg));
}

void hold(void)
{
	self->holds = 1;
	self->ready = 1;
	for (;;)
		pause();
}

static void *thread_main(void *p)
{
	struct thread *th = p;

	become(th->task);
	th->body(th->arg);
	return NULL;
}

void start_thread(struct thread *th, const char *comm, int cpu, void (*body)(long), long arg)
{
	*th = (struct thread){ .task = new_task(comm, cpu), .body = body, .arg = arg };
	MUST(pthread_create(&th->id, NULL, thread_main, th) == 0);
}

long now_ns(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000L + ts.tv_nsec;
}

char *path(const char *name)
{
	return strdup(fmt("%s/%s-%s", cwd, prefix, name));
}
