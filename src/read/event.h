/*
 * The one vocabulary of events. Every reader turns its tracer's names, units and encodings into
 * these records, and no later layer asks which tracer wrote them.
 *
 * A record is one cache line. Strings, stacks and other parts of varying size lie in the arena
 * of the record's chunk, and are borrowed for as long as the record is.
 */
#pragma once

#include "base/value.h"

enum event_kind {
	EV_OTHER, /* only its time, CPU and task mean anything */
	EV_LOSS,
	EV_CPU_STATE,

	EV_SWITCH,
	EV_WAKING,
	EV_WAKEUP,
	EV_WAKEUP_NEW,
	EV_MIGRATE,

	EV_FORK,
	EV_EXEC,
	EV_RENAME,
	EV_EXIT,
	EV_KNOWN_TASK, /* these describe what existed before the trace began */
	EV_KNOWN_FD,
	EV_KNOWN_DISK,

	EV_IRQ_ENTRY,
	EV_IRQ_EXIT,
	EV_VECTOR_ENTRY,
	EV_VECTOR_EXIT,
	EV_SOFTIRQ_RAISE,
	EV_SOFTIRQ_ENTRY,
	EV_SOFTIRQ_EXIT,
	EV_TIMER_ENTRY, /* a high-resolution timer's callback */
	EV_TIMER_EXIT,

	EV_SYSCALL_ENTRY,
	EV_SYSCALL_EXIT,
	EV_SYSCALL_DETAIL, /* between the two; syscall.call is an enum syscall_detail */

	EV_BIO_QUEUE,
	EV_BIO_REMAP,
	EV_BIO_SPLIT,
	EV_BIO_BACKMERGE,
	EV_BIO_FRONTMERGE,
	EV_BIO_COMPLETE,
	EV_REQUEST_INSERT,
	EV_REQUEST_MERGE,
	EV_REQUEST_REMAP,
	EV_REQUEST_ISSUE,
	EV_REQUEST_REQUEUE,
	EV_REQUEST_COMPLETE,

	EV_NET_SEND,
	EV_NET_RECEIVE,

	EV_SLAB_ALLOC,
	EV_SLAB_FREE,
	EV_PAGE_ALLOC,
	EV_PAGE_FREE,
	EV_SLAB_BULK_ALLOC, /* without objects, it tells the call site of the task's next */
	EV_SLAB_BULK_FREE,
	EV_SLAB_RCU_FREE, /* handed to kfree_rcu(), which frees it seconds later */
	EV_VMALLOC,
	EV_POOL_PAGE, /* a network page pool takes it; an EV_PAGE_ALLOC may have come first */

	EV_STALL_BEGIN,
	EV_STALL_END,
	EV_KSWAPD_REQUEST,
	EV_KSWAPD_WAKE,
	EV_KSWAPD_SLEEP,
	EV_OOM_KILL,
	EV_WRITEBACK,

	EV_INITCALL_START,
	EV_INITCALL_FINISH,

	EV_KIND_COUNT
};

struct kind_set {
	bool has[EV_KIND_COUNT];
};

/* A constant set, of up to six kinds or ranges: KINDS(EV_SWITCH, EV_FORK ... EV_EXIT). */
#define KINDS(...) ((struct kind_set){ { KINDS_1(__VA_ARGS__) } })
#define KINDS_1(kind, ...) [kind] = true, __VA_OPT__(KINDS_2(__VA_ARGS__))
#define KINDS_2(kind, ...) [kind] = true, __VA_OPT__(KINDS_3(__VA_ARGS__))
#define KINDS_3(kind, ...) [kind] = true, __VA_OPT__(KINDS_4(__VA_ARGS__))
#define KINDS_4(kind, ...) [kind] = true, __VA_OPT__(KINDS_5(__VA_ARGS__))
#define KINDS_5(kind, ...) [kind] = true, __VA_OPT__([__VA_ARGS__] = true)
#define NO_KINDS ((struct kind_set){ 0 })

static inline void kinds_add(struct kind_set *set, struct kind_set more)
{
	for (int kind = 0; kind < EV_KIND_COUNT; kind++)
		set->has[kind] |= more.has[kind];
}

static inline struct kind_set kinds_without(struct kind_set set, struct kind_set others)
{
	for (int kind = 0; kind < EV_KIND_COUNT; kind++)
		set.has[kind] &= !others.has[kind];
	return set;
}

static inline bool kinds_overlap(struct kind_set one, struct kind_set other)
{
	for (int kind = 0; kind < EV_KIND_COUNT; kind++)
		if (one.has[kind] && other.has[kind])
			return true;
	return false;
}

static inline bool kinds_any(struct kind_set set)
{
	return kinds_overlap(set, set);
}

enum event_flag {
	EVENT_KNOWS_CONTEXT = 0x01, /* the three interrupt flags are valid */
	EVENT_SIDEBAND = 0x02,	    /* the tracer's note, which does not count as an event */
	EVENT_RAW_CALL = 0x04,	    /* a system call that came as a number */
	EVENT_IN_HARDIRQ = 0x08,    /* as in the kernel's common_flags */
	EVENT_IN_SOFTIRQ = 0x10,
	EVENT_IN_NMI = 0x40,
	EVENT_IN_USER_SPACE = 0x80, /* its tid and pid may be those of another namespace */
};

static inline uint8_t event_flags_from_kernel(uint32_t common_flags)
{
	return EVENT_KNOWS_CONTEXT |
	       (common_flags & (EVENT_IN_HARDIRQ | EVENT_IN_SOFTIRQ | EVENT_IN_NMI));
}

#define MOST_CPUS 8192
#define NO_CPU MOST_CPUS
#define NO_TID (-1)
#define NO_PRIORITY INT32_MIN
#define MOST_COUNTERS 16

/* An offset into the chunk's arena; 0 is "absent". */
typedef uint32_t arena_ref;

struct integer_array {
	uint64_t count;
	uint64_t items[];
};

/* How a task left its CPU. */
enum leaving {
	LEAVES_RUNNABLE,
	LEAVES_SLEEPING, /* also stopped, parked, or an idle kernel thread */
	LEAVES_BLOCKED,	 /* uninterruptible */
	LEAVES_DEAD,
	LEAVES_RUNNABLE_OR_SLEEPING, /* it slept if a wake-up follows */
};

/* One fork can be announced in all three ways. */
enum fork_source {
	FORK_FROM_SCHEDULER = 1,
	FORK_FROM_NEWTASK = 2,
	FORK_FROM_SIDEBAND = 4,
};

enum loss_cause {
	LOSS_DISCARDED, /* the tracer's buffer was full */
	LOSS_MISSING,	/* whole packets or pages are gone, with an unknown number of events */
	LOSS_DAMAGED,	/* unreadable bytes were skipped */
	LOSS_CUT,	/* the file ends too early */
	LOSS_HOTPLUG,	/* the CPU was on its way off or on line */
};

enum block_operation {
	BLOCK_READ,
	BLOCK_WRITE,
	BLOCK_DISCARD,
	BLOCK_FLUSH,
	BLOCK_OTHER,
	BLOCK_OPERATION_COUNT
};

enum stall_kind {
	STALL_RECLAIM,
	STALL_CGROUP_RECLAIM,
	STALL_COMPACTION,
	STALL_KIND_COUNT
};

/* Nothing is known about the event's CPU, or all of them for NO_CPU, from its time to end_ns. */
struct loss_fields {
	uint64_t end_ns;
	uint64_t events; /* 0 if unknown */
	uint32_t cause;
	uint32_t in_user_space; /* the kernel's events are whole */
};

/* The event's own CPU is NO_CPU: one that is never on line is none of the trace's. */
struct cpu_state_fields {
	uint32_t cpu;
	uint32_t is_online;
};

/* Priorities are on the kernel's scale: 120 is nice 0. */
struct switch_fields {
	int32_t prev_tid, next_tid;
	int32_t prev_prio, next_prio;
	arena_ref prev_comm, next_comm;
	uint32_t raw_state;
	uint32_t leaving;
};

/* For wake-ups, migrations, renames, exits and OOM kills. */
struct subject_fields {
	int32_t tid;
	int32_t pid;
	arena_ref comm;
	uint32_t succeeded;
	int32_t from_cpu, to_cpu;
};

struct fork_fields {
	int32_t parent_tid, parent_pid;
	int32_t child_tid, child_pid;
	arena_ref parent_comm, child_comm;
	uint32_t source;
	uint32_t clone_flags; /* with FORK_FROM_NEWTASK */
};

struct exec_fields {
	int32_t tid, old_tid;
	arena_ref path;
};

struct known_task_fields {
	int32_t tid, pid, ppid;
	arena_ref comm;
	uint64_t fd_table;     /* the kernel's address of it, or 0 */
	uint32_t name_is_hint; /* it may be a later name: any other is better */
	uint32_t is_mere_name; /* its holder may be born later, or have died before the trace */
};

#define FD_WORKING_DIRECTORY (-100) /* AT_FDCWD */

/* Belongs to the table at fd_table, or else to process pid. */
struct known_fd_fields {
	uint64_t fd_table;
	int32_t pid;
	int32_t fd;
	uint32_t flags;
	arena_ref path;
};

struct irq_fields {
	uint32_t number;
	arena_ref name;
};

enum syscall_detail {
	DETAIL_PATH,	    /* text */
	DETAIL_DESTINATION, /* text and command, of the address that a socket connects to */
	DETAIL_PEER,	    /* the same, of an address that the call returns */
	DETAIL_NEW_FD,	    /* fd */
	DETAIL_FLAGS,	    /* flags, of openat2 or socketcall */
	DETAIL_ARGUMENTS,   /* fd, second_fd and flags: the first three that socketcall passes on */
	DETAIL_ABI,	    /* abi, of the program that process fd runs; at any time */
};

/* Which table a call's number is from. With the first two, see read/syscall/arguments.h. */
enum call_abi {
	ABI_UNTOLD,
	ABI_SEEMS_COMPAT,
	ABI_NATIVE,
	ABI_COMPAT, /* a 32-bit call to a 64-bit kernel */
};

#define NO_RESULT INT64_MIN

/*
 * Arguments by the part they play, whatever their position. On exit, fd and second_fd are the
 * descriptors that pipe or socketpair made.
 */
struct syscall_fields {
	uint32_t call; /* see read/syscall/calls.h */
	int32_t fd, second_fd;
	uint32_t flags;	  /* also a socket's type */
	uint32_t command; /* of fcntl, ioctl or futex; an address family */
	uint32_t argument;
	arena_ref text;	 /* a path, or a peer's address */
	uint16_t number; /* of a raw call, its low bits */
	uint8_t abi;
	bool text_is_partial; /* the tracer cut or garbled the path */
	union {
		int64_t result;	  /* on exit */
		uint64_t address; /* on entry to futex */
	};
};

/* Devices are packed as in the kernel: major << 20 | minor. */
struct block_fields {
	uint64_t sector;
	uint64_t other_sector; /* before a remap; of the second part of a split */
	uint32_t device, old_device;
	uint32_t sectors;
	uint16_t operation;
	bool flushes; /* it asks for the device's cache to be flushed or bypassed */
	bool appends; /* to a zone, or it may: `sector` is the zone's, until it completes */
	int32_t error;
	union {
		arena_ref name; /* of a known disk */
		int32_t tid;	/* of the task that did it, if the event says; else 0 or less */
	};
};

struct net_fields {
	uint32_t size_bytes;
	int32_t error;
	arena_ref interface;
};

struct slab_fields {
	uint64_t address;
	uint64_t call_site;
	uint32_t requested_bytes, allocated_bytes;
	int32_t node; /* -1 is any */
	arena_ref cache;
	union {
		uint64_t coming_address; /* for prefetching: of an event that soon follows, or 0 */
		struct {		 /* in bulk, instead of `address` */
			arena_ref objects; /* an integer_array, which may be longer or shorter */
			uint32_t count;
		};
	};
};

enum vmalloc_step {
	VMALLOC_ENTRY, /* gfp_flags */
	VMALLOC_PAGES, /* pages that the task got in bulk, perhaps not for vmalloc */
	VMALLOC_EXIT,  /* address, or 0 */
	VMALLOC_FREE,  /* address */
};

struct vmalloc_fields {
	uint64_t address;
	uint64_t gfp_flags;
	uint32_t pages;
	uint32_t step;
};

#define PAGE_FAILED UINT64_MAX
#define UNKNOWN_GFP_FLAGS UINT64_MAX
/* Where a frame is the address of a struct page, it is divided by this. */
#define PAGE_POINTER_UNIT_BYTES 4

struct page_fields {
	uint64_t frame;
	uint64_t gfp_flags;
	uint32_t order;
	int32_t migrate_type; /* 0 unmovable, 1 movable, 2 reclaimable; -1 unknown */
	uint32_t
		frame_is_pointer; /* old kernels: the frames of a block's other pages are unknown */
};

struct pressure_fields {
	uint32_t stall;
	int32_t node;
	uint64_t pages;
};

struct initcall_fields {
	uint64_t function;
	int32_t result;
};

/* What only some traces or requests have. */
struct event_extra {
	const char *name;   /* lives until the pass ends */
	arena_ref comm;	    /* of the current task */
	arena_ref stack;    /* an integer_array of kernel addresses, innermost first */
	arena_ref counters; /* an integer_array in the order of trace_info.coverage.counter_names */
	arena_ref fields;   /* two VALUE_STRUCTs: the context, then the payload */
};

struct event {
	uint64_t time_ns;
	int32_t tid, pid; /* of the current task; NO_TID if the event does not say */
	uint16_t cpu;
	uint8_t kind;
	uint8_t flags;
	arena_ref extra;
	union {
		struct loss_fields loss;
		struct cpu_state_fields cpu_state;
		struct switch_fields sched_switch;
		struct subject_fields subject;
		struct fork_fields fork;
		struct exec_fields exec;
		struct known_task_fields known_task;
		struct known_fd_fields known_fd;
		struct irq_fields irq;
		struct syscall_fields syscall;
		struct block_fields block;
		struct net_fields net;
		struct slab_fields slab;
		struct page_fields page;
		struct vmalloc_fields vmalloc;
		struct pressure_fields pressure;
		struct initcall_fields initcall;
		uint8_t payload[40];
	};
};

_Static_assert(sizeof(struct event) == 64, "an event is one cache line");
_Static_assert(EV_KIND_COUNT <= UINT8_MAX + 1, "an event has a byte for its kind");

/* NULL for an absent part. */
static inline const void *arena_at(const char *arena, arena_ref ref)
{
	return ref ? arena + ref : NULL;
}
