/* What the kernel does when memory is short. */
#pragma once

#include "read/events/task.h"

enum stall_kind {
	STALL_RECLAIM,
	STALL_CGROUP_RECLAIM,
	STALL_COMPACTION,
	STALL_KIND_COUNT
};

struct pressure_fields {
	uint32_t stall;
	int32_t node;
	uint64_t pages;
};

/* clang-format off */
#define PRESSURE_EVENT(stall_) \
	.blank.pressure = { .stall = (stall_), .node = -1 }, \
	FIELDS(FIELD("nid", event.pressure.node, SLOT_32), \
	       FIELD("nr_reclaimed pages", event.pressure.pages, SLOT_64))

#define COMPACTION_EVENT(name) \
	"compaction", "mm_" name, .lttng = "mm_" name " " name, PRESSURE_EVENT(STALL_COMPACTION)

#define VMSCAN_EVENT(name, traits, stall) "vmscan", "mm_vmscan_" name, traits, PRESSURE_EVENT(stall)

#define PRESSURE_EVENTS(EVENT, ALSO) \
	EVENT(EV_STALL_BEGIN, VMSCAN_EVENT("direct_reclaim_begin", 0, STALL_RECLAIM)) \
	EVENT(EV_STALL_END, VMSCAN_EVENT("direct_reclaim_end", 0, STALL_RECLAIM)) \
	ALSO(EV_STALL_BEGIN, VMSCAN_EVENT("memcg_reclaim_begin", 0, STALL_CGROUP_RECLAIM)) \
	ALSO(EV_STALL_END, VMSCAN_EVENT("memcg_reclaim_end", 0, STALL_CGROUP_RECLAIM)) \
	ALSO(EV_STALL_BEGIN, COMPACTION_EVENT("compaction_begin")) \
	ALSO(EV_STALL_END, COMPACTION_EVENT("compaction_end")) \
	EVENT(EV_KSWAPD_REQUEST, VMSCAN_EVENT("wakeup_kswapd", 0, 0)) \
	EVENT(EV_KSWAPD_SLEEP, VMSCAN_EVENT("kswapd_sleep", NEEDS_WHOLE_SYSTEM, 0)) \
	EVENT(EV_KSWAPD_WAKE, VMSCAN_EVENT("kswapd_wake", NEEDS_WHOLE_SYSTEM, 0)) \
	EVENT(EV_OOM_KILL, "oom", "mark_victim", NEEDS_WHOLE_SYSTEM, SUBJECT_EVENT()) \
	EVENT(EV_WRITEBACK, "writeback", "writeback_pages_written", NEEDS_WHOLE_SYSTEM, \
	      PRESSURE_EVENT(0), PRINTED({ "%d%*", "pages", true }))
/* clang-format on */
