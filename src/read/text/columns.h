/*
 * The columns before an event's own text. A task's name can hold anything, so they are read
 * backwards from the time.
 *
 *   ftrace, trace-cmd   [instance: ]name-tid [(pid)] [cpu] [flags] time: event: text
 *   their latency form  name-tid cpuFLAGS time: event: text
 *   perf script         name [pid/]tid [cpu] [misc] [date] time: [period] subsystem:event: text
 */
#pragma once

#include "read/text/scan.h"

enum text_family {
	FAMILY_FTRACE,
	FAMILY_PERF,
};

/* What kind of line it is, if not "event: text". */
enum line_shape {
	SHAPE_PLAIN,
	SHAPE_CALL_ENTRY, /* the kernel's "sys_read(fd: 3)"; the name is "read" */
	SHAPE_CALL_EXIT,  /* the kernel's "sys_read -> 0x1" */
	SHAPE_SAMPLE,	  /* of a perf counter, which is no tracepoint */
	SHAPE_RECORD,	  /* PERF_RECORD_LOST and the like; the name is "LOST" */
	SHAPE_UNNAMED,	  /* a tracer's own line, or damage */
};

struct columns {
	struct slice instance; /* empty for the top one */
	struct slice comm;     /* empty if it is unknown or may be cut short */
	int32_t tid, pid;
	uint32_t cpu;
	uint8_t flags; /* enum event_flag */
	bool counts_ticks;
	enum line_shape shape;
	uint64_t time_ns;
	struct slice name, payload;
};

bool columns_parse(struct slice line, enum text_family family, struct columns *ret);

/* For the first event of a file. */
bool columns_parse_any(struct slice line, enum text_family *ret_family, struct columns *ret);

/* The kernel's "CPU:2 [LOST 7 EVENTS]" and trace-cmd's "CPU:2 [7 EVENTS DROPPED]". */
bool columns_parse_loss(struct slice line, uint32_t *ret_cpu, uint64_t *ret_events);
