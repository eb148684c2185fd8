/* What lets a reader tell the system calls of 32-bit programs. See read/perf/abi.h. */
#pragma once

#include <linux/perf_event.h>

#include "record/tracefs.h"

/* Only for the entries of calls, on kernels that have two tables of them: it costs 16 bytes. */
void abi_ask_for_mark(const struct tracepoint *tracepoint, struct perf_event_attr *attribute);

/* A call that is under way when the recording starts has no entry, so this tells instead. */
struct compat_mapping {
	const char *name; /* a literal */
	uint64_t begin, end;
};

/* False unless the process runs a 32-bit program. */
bool abi_find_compat_mapping(pid_t pid, struct compat_mapping *ret);
