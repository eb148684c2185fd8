/* A task's life. */
#pragma once

#include "read/events/note.h"

/* What process `pid` runs at that time. text: its arguments, quoted as for a shell. */
#define NOTE_ARGUMENTS 18
/* In its flags: they were read for a snapshot, so after any exec that the trace has. */
#define ARGUMENTS_ARE_LATE 1

/*
 * What thread `pid` was doing before its first event. number: since when, or 0; flags: an enum
 * known_state, and above it the CPU; text: the kernel's function in which it is blocked, if known.
 */
#define NOTE_STATE 19
#define KNOWN_STATE_BITS 8

/* These numbers are stored. */
enum known_state {
	KNOWN_RUNNING = 1,
	KNOWN_PREEMPTED,
	KNOWN_WOKEN,
	KNOWN_SLEEPING,
	KNOWN_BLOCKED,
	KNOWN_OFFLINE, /* of the CPU, and of no thread */
};

static inline enum known_state known_state_of(uint32_t flags)
{
	return flags % (1 << KNOWN_STATE_BITS);
}

/* One fork can be announced in all three ways. */
enum fork_source {
	FORK_FROM_SCHEDULER = 1,
	FORK_FROM_NEWTASK = 2,
	FORK_FROM_SIDEBAND = 4,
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
	arena_ref child_tids; /* an integer_array: in each of its PID namespaces, outermost first */
	uint64_t clone_flags; /* with FORK_FROM_NEWTASK */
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
	int32_t ns_pid;	       /* or 0 */
};

/* clang-format off */
#define SUBJECT_BLANK .blank.subject = { .tid = NO_TID, .pid = NO_TID, .succeeded = 1, .to_cpu = -1 }

#define SUBJECT_EVENT(...) \
	SUBJECT_BLANK, FIELDS(NEEDED("tid pid", event.subject.tid, SLOT_32), \
			      FIELD("comm", event.subject.comm, SLOT_TEXT), ##__VA_ARGS__)

#define FORK_BLANK(source_) .blank.fork = { NO_TID, NO_TID, NO_TID, NO_TID, .source = (source_) }

#define FORK_NAMES "parent_comm parent_pid child_comm child_pid"

#define TASK_EVENTS(EVENT, ALSO) \
	EVENT(EV_FORK, "sched", "sched_process_fork", .finish = finish_fork, \
	      FORK_BLANK(FORK_FROM_SCHEDULER), \
	      FIELDS(FIELD("parent_tid", event.fork.parent_tid, SLOT_32), \
		     FIELD("parent_pid", event.fork.parent_pid, SLOT_32), \
		     FIELD("child_tid", event.fork.child_tid, SLOT_32), \
		     FIELD("child_pid", event.fork.child_pid, SLOT_32), \
		     FIELD("vtids", event.fork.child_tids, SLOT_ARRAY), \
		     FIELD("parent_comm", event.fork.parent_comm, SLOT_TEXT), \
		     FIELD("child_comm", event.fork.child_comm, SLOT_TEXT)), \
	      PRINTED({ "comm=%n pid=%d child_comm=%n child_pid=%d%*", FORK_NAMES }, \
		      { "parent_comm=%n parent_pid=%d child_comm=%n child_pid=%d%*", FORK_NAMES })) \
	ALSO(EV_FORK, "task", "task_newtask", FORK_BLANK(FORK_FROM_NEWTASK), \
	     FIELDS(NEEDED("pid", event.fork.child_tid, SLOT_32), \
		    NEEDED("clone_flags", event.fork.clone_flags, SLOT_64), \
		    FIELD("comm", event.fork.child_comm, SLOT_TEXT)), \
	     PRINTED({ "pid=%d comm=%n clone_flags=%x%*", "pid comm clone_flags" })) \
	EVENT(EV_EXEC, "sched", "sched_process_exec", .blank.exec.old_tid = NO_TID, \
	      FIELDS(NEEDED("tid pid", event.exec.tid, SLOT_32), \
		     FIELD("old_tid old_pid", event.exec.old_tid, SLOT_32), \
		     FIELD("filename", event.exec.path, SLOT_TEXT)), \
	      PRINTED({ "filename=%s pid=%d old_pid=%d", "filename pid old_pid", true })) \
	EVENT(EV_RENAME, "task", "task_rename", SUBJECT_BLANK, \
	      FIELDS(FIELD("pid", event.subject.tid, SLOT_32), \
		     NEEDED("newcomm", event.subject.comm, SLOT_TEXT)), \
	      PRINTED({ "pid=%d oldcomm=%n newcomm=%n oom_score_adj=%d%*", \
			"pid oldcomm newcomm oom_score_adj" }, \
		      { "oldcomm=%n newcomm=%n oom_score_adj=%d%*", \
			"oldcomm newcomm oom_score_adj" })) \
	EVENT(EV_EXIT, "sched", "sched_process_exit", SUBJECT_EVENT(), \
	      PRINTED({ "comm=%n pid=%d%*", "comm pid" })) \
	EVENT(EV_ARGUMENTS, .note = NOTE_ARGUMENTS) \
	EVENT(EV_KNOWN_STATE, .note = NOTE_STATE) \
	/* One that existed before the trace began. */ \
	EVENT(EV_KNOWN_TASK, .lttng = "lttng_statedump_process_state", \
	      .blank.known_task = { .pid = NO_TID, .ppid = NO_TID }, \
	      FIELDS(NEEDED("tid", event.known_task.tid, SLOT_32), \
		     FIELD("pid", event.known_task.pid, SLOT_32), \
		     FIELD("ppid", event.known_task.ppid, SLOT_32), \
		     FIELD("vpid", event.known_task.ns_pid, SLOT_32), \
		     FIELD("name", event.known_task.comm, SLOT_TEXT), \
		     FIELD("file_table_address", event.known_task.fd_table, SLOT_64)))
/* clang-format on */
