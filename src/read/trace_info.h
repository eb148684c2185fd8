/*
 * What a trace says about itself, in parts by who reads them. A function that needs one part takes
 * that part.
 *
 * The reader fills it in while the trace is opened, and the user's options may then correct the
 * machine. It does not change during a pass, so any thread may read it. It owns all that it points
 * to, and belongs to the source.
 */
#pragma once

#include "base/warnings.h"
#include "read/info/coverage.h"
#include "read/info/dialect.h"
#include "read/info/machine.h"
#include "read/info/recording.h"
#include "read/symbols/sources.h"

struct wall_clock {
	bool is_known;
	int64_t offset_ns; /* wall-clock time minus event time */
};

struct trace_info {
	const char *format; /* a literal, such as "ctf" */
	char *path;
	uint64_t size_bytes;
	char *tracer; /* or NULL */

	struct machine machine;
	struct wall_clock wall_clock;
	struct coverage coverage;
	struct dialect dialect;
	struct symbol_sources symbols;
	struct recording recording;

	warning_list warnings;
};

void trace_info_deinit(struct trace_info *info);
