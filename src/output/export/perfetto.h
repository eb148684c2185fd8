/* A trace for Perfetto's viewer, in its own protobuf format, written as the rows come. */
#pragma once

#include "analysis/spans/spans.h"
#include "analysis/why/why.h"
#include "output/export/exporter.h"

/* The tables that it draws on. */
#define PERFETTO_TABLES                                                                       \
	&span_tasks, &span_slices, &span_wakeups, &span_open_wakeups, &span_calls,            \
		&span_interrupts, &span_open_interrupts, &span_requests, &span_memory_levels, \
		&why_log_table

struct exporter *perfetto_exporter_new(int fd);
