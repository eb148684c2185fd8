/* Limits at work. */
#pragma once

#include "read/events/note.h"

/* Its text is a limit of the whole machine, as it is set: "vm.dirty_ratio=20". */
#define NOTE_SETTING 25

/* The `number` of such a note. */
enum setting {
	SETTING_DIRTY_PAGES,
	SETTING_REAL_TIME,
	SETTING_COUNT
};

#define NO_QUOTA UINT64_MAX

/* One cgroup's tasks on one CPU. Each throttling comes for the cgroups below its own, too. */
struct quota_fields {
	uint64_t cgroup; /* the kernel's id */
	uint64_t quota_ns;
	uint64_t throttled_ns; /* as in cpu.stat, so far and on all CPUs */
	uint32_t period_ns;
	uint32_t cpu, hierarchy;
};

/* In pages. The kernel slows a writer once `dirty` is past halfway between its two thresholds. */
struct dirty_pause_fields {
	uint64_t machine_limit, dirty;
};

/* clang-format off */
#define QUOTA_PROBE(name, function) \
	.reads = (name), .traits = IS_PROBE | NEEDS_WHOLE_SYSTEM, \
	PROBED_AT({ function, \
		    "cgroup={tg->css.cgroup->kn->id}:u64 " \
		    "root={tg->css.cgroup->root->hierarchy_id}:u32 " \
		    "on_cpu={(rq)data->cpu}:u32 quota={tg->cfs_bandwidth.quota}:u64 " \
		    "period={tg->cfs_bandwidth.period}:u64 " \
		    "throttled={tg->cfs_bandwidth.throttled_time}:u64" }), \
	FIELDS(NEEDED("cgroup", event.quota.cgroup, SLOT_64), \
	       NEEDED("quota", event.quota.quota_ns, SLOT_64), \
	       NEEDED("throttled", event.quota.throttled_ns, SLOT_64), \
	       NEEDED("period", event.quota.period_ns, SLOT_32), \
	       NEEDED("on_cpu", event.quota.cpu, SLOT_32), \
	       NEEDED("root", event.quota.hierarchy, SLOT_32))

#define THROTTLE_EVENTS(EVENT, ALSO) \
	EVENT(EV_SETTING, .note = NOTE_SETTING) \
	EVENT(EV_QUOTA_SPENT, QUOTA_PROBE("kblame_throttle", "tg_throttle_down")) \
	EVENT(EV_QUOTA_REFILLED, QUOTA_PROBE("kblame_unthrottle", "tg_unthrottle_up")) \
	/* Without stacks, this shows the penalty for memory.high. Few others sleep this way. */ \
	EVENT(EV_KILLABLE_SLEEP, .reads = "kblame_killable_sleep", .traits = IS_PROBE, \
	      PROBED_AT({ "schedule_timeout_killable", "ticks=$arg1:u64" })) \
	EVENT(EV_DIRTY_PAUSE, "writeback", "balance_dirty_pages", .filter = "pause > 0", \
	      FIELDS(NEEDED("limit", event.dirty_pause.machine_limit, SLOT_64), \
		     NEEDED("dirty", event.dirty_pause.dirty, SLOT_64)))
/* clang-format on */
