/* Pages and slab objects, held and freed. */
#include "workload.h"

/* Touches pages of SIZE bytes, frees the first half and keeps the rest. */
static void touch_pages(long size)
{
	long n = size == PAGE ? P.pages : P.huge_pages;
	char *p = mmap(NULL, (n + 1) * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		       -1, 0);

	MUST(p && p != MAP_FAILED);
	p += -(uintptr_t)p % size;
	OK(madvise(p, n * size, size == PAGE ? MADV_NOHUGEPAGE : MADV_HUGEPAGE));
	for (long i = 0; i < n; i++)
		((volatile char *)p)[i * size] = 1;
	OK(munmap(p, n / 2 * size));
	note(self, "page_order", size == PAGE ? 0 : 9);
	note(self, "pages_touched", n);
	note(self, "pages_freed", n / 2);
	note(self, "pages_held", n - n / 2);
	hold();
}

void scenario_pages(void)
{
	struct task *t;

	await_ready(start("wl-pages", 0, touch_pages, PAGE));
	await_ready(t = start("wl-thp", 2, touch_pages, HUGE_PAGE));
	note_proc(t, "smaps_rollup", "AnonHugePages", "kernel_anon_huge_kb");
}

static void slab_hold(long unused)
{
	int p[2];

	for (long i = 0; i < P.eventfds; i++)
		OK(eventfd(0, 0));
	for (long i = 0; i < P.pipes; i++)
		OK(pipe(p));
	note(self, "eventfds_held", P.eventfds);
	note(self, "pipes_held", P.pipes);
	hold();
}

static void slab_churn(long unused)
{
	for (long i = 0; i < P.churns; i++)
		close(OK(eventfd(0, 0)));
	note(self, "eventfds_created", P.churns);
	note(self, "eventfds_closed", P.churns);
}

static void slab_free(long fds)
{
	for (long i = 0; i < P.cross_frees; i++)
		OK(close(((int *)fds)[i]));
	note(self, "eventfds_closed", P.cross_frees);
}

/* Allocates on CPU 0 (node 0); a thread on CPU 3 (node 1) frees. */
static void slab_alloc(long unused)
{
	int *fds = calloc(P.cross_frees, sizeof(*fds));
	struct thread th;

	MUST(fds);
	for (long i = 0; i < P.cross_frees; i++)
		fds[i] = OK(eventfd(0, 0));
	note(self, "eventfds_created", P.cross_frees);
	start_thread(&th, "wl-slab-free", 3, slab_free, (long)fds);
	pthread_join(th.id, NULL);
}

void scenario_slab(void)
{
	await_ready(start("wl-slab-hold", 1, slab_hold, 0));
	run("wl-slab-churn", 2, slab_churn, 0);
	run("wl-slab-alloc", 0, slab_alloc, 0);
}
