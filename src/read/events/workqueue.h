/* Work items: functions that the kernel queues for its worker threads. */
#pragma once

#include "read/events/parts.h"

struct work_fields {
	uint64_t item;	   /* its address or a hash of that; 0 if the text hides it */
	uint64_t function; /* not at the end */
};

/* clang-format off */
#define WORK_FIELDS \
	FIELDS(FIELD("work", event.work.item, SLOT_64), \
	       NEEDED("function", event.work.function, SLOT_64))

/* Until it has random numbers, the kernel prints "(____ptrval____)" for an address. */
#define PRINTED_WORK(before, between) \
	PRINTED({ "work struct" before "%x" between "%P%*", "work function" }, \
		{ "work struct" before "(%s)" between "%P%*", "- function" }, \
		{ "work=%x function=%P%*", "work function" })

#define WORK_EVENTS(EVENT, ALSO) \
	EVENT(EV_WORK_QUEUE, "workqueue", "workqueue_queue_work", \
	      NEEDS_WHOLE_SYSTEM | NEEDS_SYMBOLS, WORK_FIELDS, PRINTED_WORK("=", " function=")) \
	EVENT(EV_WORK_START, "workqueue", "workqueue_execute_start", \
	      NEEDS_WHOLE_SYSTEM | NEEDS_SYMBOLS, WORK_FIELDS, PRINTED_WORK(" ", ": function ")) \
	/* Before Linux 5.6 it names no function. */ \
	EVENT(EV_WORK_END, "workqueue", "workqueue_execute_end", NEEDS_WHOLE_SYSTEM, \
	      FIELDS(FIELD("work", event.work.item, SLOT_64)), \
	      PRINTED({ "work struct %x: function %s", "work function" }, \
		      { "work struct %x", "work" }, { "work struct (%s", "-" }, \
		      { "work=%x%*", "work" }))
/* clang-format on */
