/* Who runs, and who wakes whom. */
#pragma once

#include "read/events/probe.h"
#include "read/events/task.h"

#define NO_PRIORITY INT32_MIN

/* How a task left its CPU. */
enum leaving {
	LEAVES_RUNNABLE,
	LEAVES_SLEEPING, /* also stopped, parked, or an idle kernel thread */
	LEAVES_BLOCKED,	 /* uninterruptible */
	LEAVES_DEAD,
	LEAVES_RUNNABLE_OR_SLEEPING, /* it slept if a wake-up follows */
};

/* Priorities are on the kernel's scale: 120 is nice 0. */
struct switch_fields {
	int32_t prev_tid, next_tid;
	int32_t prev_prio, next_prio;
	arena_ref prev_comm, next_comm;
	uint32_t raw_state;
	uint32_t leaving;
	uint64_t prev_cgroup; /* the kernel's id, in version 2; 0 if the trace does not say */
};

/* clang-format off */
#define SWITCH_NAMES "prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio"

#define WAKE_EVENT \
	SUBJECT_EVENT(FIELD("success", event.subject.succeeded, SLOT_32), \
		      FIELD("target_cpu", event.subject.to_cpu, SLOT_32)), \
	PRINTED({ "comm=%n pid=%d prio=%d success=%d%*", "comm pid prio success" }, \
		{ "comm=%n pid=%d prio=%d%*", "comm pid prio" }, \
		{ "%n:%d [%d] success=%d CPU:%d%*", "comm pid prio success target_cpu" }, \
		{ "%n:%d [%d]%sCPU:%d%*", "comm pid prio - target_cpu" })

#define SCHED_EVENTS(EVENT, ALSO) \
	EVENT(EV_SWITCH, "sched", "sched_switch", TAKES_STACK | SHOWS_SLEEP, \
	      .finish = finish_switch, \
	      FIELDS(NEEDED("prev_tid prev_pid", event.sched_switch.prev_tid, SLOT_32), \
		     NEEDED("next_tid next_pid", event.sched_switch.next_tid, SLOT_32), \
		     FIELD("prev_prio", event.sched_switch.prev_prio, SLOT_32), \
		     FIELD("next_prio", event.sched_switch.next_prio, SLOT_32), \
		     FIELD("prev_state", event.sched_switch.raw_state, SLOT_32), \
		     FIELD("prev_comm", event.sched_switch.prev_comm, SLOT_TEXT), \
		     FIELD("next_comm", event.sched_switch.next_comm, SLOT_TEXT)), \
	      /* The kernel's form, then trace-cmd's raw one and its plugin's. */ \
	      PRINTED({ "prev_comm=%n prev_pid=%d prev_prio=%d prev_state=%S ==> " \
			"next_comm=%n next_pid=%d next_prio=%d%*", SWITCH_NAMES }, \
		      { "prev_comm=%n prev_pid=%d prev_prio=%d prev_state=%S " \
			"next_comm=%n next_pid=%d next_prio=%d%*", SWITCH_NAMES }, \
		      { "%n:%d [%d] %S ==> %n:%d [%d]%*", SWITCH_NAMES })) \
	/* No event of its own: it stands for the kernel's stack in each switch. */ \
	EVENT(EV_SLEEP_SITE, .traits = NEEDS_SYMBOLS) \
	/* Interruptible sleeps are too many to take stacks, but most have no timer of this kind. */ \
	EVENT(EV_TIMED_SLEEP, .reads = "kblame_timed_sleep", .traits = IS_PROBE | OMIT_RECORDER, \
	      PROBED_AT({ "schedule_timeout", "ticks=$arg1:u64 caller=" CALLER }), \
	      .filter = "ticks < 0x7fffffff", FIELDS(NEEDED("caller", event.work.function, SLOT_64))) \
	EVENT(EV_WAKING, "sched", "sched_waking", TAKES_STACK, WAKE_EVENT) \
	EVENT(EV_WAKEUP, "sched", "sched_wakeup", WAKE_EVENT) \
	EVENT(EV_WAKEUP_NEW, "sched", "sched_wakeup_new", WAKE_EVENT) \
	EVENT(EV_MIGRATE, "sched", "sched_migrate_task", NEEDS_WHOLE_SYSTEM, \
	      SUBJECT_EVENT(FIELD("orig_cpu", event.subject.from_cpu, SLOT_32), \
			    FIELD("dest_cpu", event.subject.to_cpu, SLOT_32)), \
	      PRINTED({ "comm=%n pid=%d prio=%d orig_cpu=%d dest_cpu=%d%*", \
			"comm pid prio orig_cpu dest_cpu" }, \
		      { "comm=%n pid=%d%*", "comm pid" }))
/* clang-format on */
