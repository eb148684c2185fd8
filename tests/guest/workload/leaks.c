/* Kernel memory that is taken or given back without events. Every task stays alive. */
#include <linux/bpf.h>
#include <linux/io_uring.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "workload.h"

#define MAPPINGS 4000
#define OBJECTS 2000
#define RING_ENTRIES 2048
#define MAPS 8
#define MAP_BYTES (4 << 20)

/* Neighbours differ in protection, so that each stays a mapping of its own. */
static void mapper(long unmaps_at_once)
{
	char *all = mmap(NULL, MAPPINGS * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(all != MAP_FAILED);
	for (int i = 0; i < MAPPINGS; i++)
		MUST(mmap(all + i * PAGE, PAGE, i % 2 ? PROT_READ : PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
	for (int i = 0; !unmaps_at_once && i < MAPPINGS; i++)
		OK(munmap(all + i * PAGE, PAGE));
	OK(munmap(all, MAPPINGS * PAGE));
	hold();
}

static void eventfds(long unused)
{
	for (int i = 0; i < OBJECTS; i++)
		OK(eventfd(0, 0));
	hold();
}

/* A timerfd is freed by kfree_rcu(). */
static void timers(long keeps)
{
	int fds[OBJECTS];

	for (int i = 0; i < OBJECTS; i++)
		fds[i] = OK(timerfd_create(CLOCK_MONOTONIC, 0));
	for (int i = 0; !keeps && i < OBJECTS; i++)
		OK(close(fds[i]));
	hold();
}

/* TCP frees packets in bulk, through a cache on each CPU. */
static void traffic(long unused)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t length = sizeof(address);
	int listener = OK(socket(AF_INET, SOCK_STREAM, 0));
	int near = OK(socket(AF_INET, SOCK_STREAM, 0));

	OK(listen(listener, 1));
	OK(getsockname(listener, (struct sockaddr *)&address, &length));
	OK(connect(near, (struct sockaddr *)&address, length));

	int far = OK(accept(listener, NULL, NULL));
	for (int i = 0; i < OBJECTS / 2; i++)
		MUST(write(near, buf, 100) == 100 && read(far, buf, 100) == 100 &&
		     write(far, buf, 100) == 100 && read(near, buf, 100) == 100);
	OK(close(near) | close(far) | close(listener));
	hold();
}

/* Each pair has a packet that nobody reads. */
static void sockets(long keeps)
{
	int pairs[OBJECTS / 2][2];

	for (size_t i = 0; i < LEN(pairs); i++) {
		OK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pairs[i]));
		OK(write(pairs[i][0], buf, 100));
	}
	for (size_t i = 0; !keeps && i < LEN(pairs); i++)
		OK(close(pairs[i][0]) | close(pairs[i][1]));
	hold();
}

/* Requests are allocated in bulk. These wait for an eventfd that nobody writes. */
static void ring(long keeps)
{
	struct io_uring_params layout = { 0 };
	int fd = OK(syscall(SYS_io_uring_setup, RING_ENTRIES, &layout)), idle = OK(eventfd(0, 0));
	size_t queue_bytes = layout.sq_off.array + RING_ENTRIES * sizeof(unsigned);
	size_t entries_bytes = RING_ENTRIES * sizeof(struct io_uring_sqe);
	char *queue =
		mmap(NULL, queue_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entries =
		mmap(NULL, entries_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQES);

	MUST(queue != MAP_FAILED && entries != MAP_FAILED);
	for (unsigned i = 0; i < OBJECTS; i++) {
		entries[i] = (struct io_uring_sqe){ .opcode = IORING_OP_POLL_ADD,
						    .fd = idle,
						    .poll32_events = EPOLLIN };
		((unsigned *)(queue + layout.sq_off.array))[i] = i;
	}
	atomic_store((atomic_uint *)(queue + layout.sq_off.tail), OBJECTS);
	MUST(syscall(SYS_io_uring_enter, fd, OBJECTS, 0, 0, NULL, 0) == OBJECTS);
	if (!keeps)
		OK(munmap(queue, queue_bytes) | munmap(entries, entries_bytes) | close(fd));
	hold();
}

static int bpf(int command, union bpf_attr request)
{
	return OK(syscall(SYS_bpf, command, &request, sizeof(request)));
}

/* With no memory cgroup to charge, vmalloc takes a large map's pages in bulk. */
static void maps(long keeps)
{
	static union bpf_attr request = { .map_type = BPF_MAP_TYPE_ARRAY,
					  .key_size = 4,
					  .value_size = PAGE,
					  .max_entries = MAP_BYTES / PAGE };

	for (int i = 0; i < MAPS; i++) {
		int fd = bpf(BPF_MAP_CREATE, request);

		if (!keeps)
			OK(close(fd));
	}
	hold();
}

/* A test run of an XDP program takes its frames from a page pool, and gives them back. */
static void pool(long unused)
{
	static const struct bpf_insn drop[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = XDP_DROP },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr load, test;

	load.prog_type = BPF_PROG_TYPE_XDP;
	load.insn_cnt = LEN(drop);
	load.insns = (uintptr_t)drop;
	load.license = (uintptr_t) "MIT";
	test.test.prog_fd = bpf(BPF_PROG_LOAD, load);
	test.test.data_in = (uintptr_t)buf;
	test.test.data_size_in = 64;
	test.test.repeat = test.test.batch_size = 256;
	test.test.flags = BPF_F_TEST_XDP_LIVE_FRAMES;
	bpf(BPF_PROG_TEST_RUN, test);
	hold();
}

void scenario_no_leaks(void)
{
	await_ready(start("wl-ring", ANY_CPU, ring, false));
	await_ready(start("wl-maps", ANY_CPU, maps, false));
	await_ready(start("wl-pool", ANY_CPU, pool, 0));
	await_ready(start("wl-traffic", ANY_CPU, traffic, 0));
	await_ready(start("wl-sockets", ANY_CPU, sockets, false));
	await_ready(start("wl-timers", ANY_CPU, timers, false));
	await_ready(start("wl-mapper", ANY_CPU, mapper, false));
	await_ready(start("wl-mapper-once", ANY_CPU, mapper, true));
}

void scenario_leaks(void)
{
	await_ready(start("wl-keep-events", ANY_CPU, eventfds, 0));
	await_ready(start("wl-keep-timers", ANY_CPU, timers, true));
	await_ready(start("wl-keep-sockets", ANY_CPU, sockets, true));
	await_ready(start("wl-keep-ring", ANY_CPU, ring, true));
	await_ready(start("wl-keep-maps", ANY_CPU, maps, true));
}
