/* In ftrace, a task, a softirq, an interrupt and an NMI can each be between an event and its stack.
 */
#pragma once

#include "read/event.h"

#define CONTEXT_LEVELS 4

static inline unsigned context_level(uint8_t flags)
{
	return flags & EVENT_IN_NMI	  ? 3
	       : flags & EVENT_IN_HARDIRQ ? 2
					  : !!(flags & EVENT_IN_SOFTIRQ);
}
