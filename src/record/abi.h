/* Makes each system call's samples say whether a 32-bit program made it. See read/perf/abi.h. */
#pragma once

#include <linux/perf_event.h>

#include "record/tracefs.h"

/* Leaves other events, and kernels that have one table of calls, as they are. */
void abi_ask_for_mark(const struct tracepoint *tracepoint, struct perf_event_attr *attribute);
