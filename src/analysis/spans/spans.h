/*
 * The raw material of the results, a row for each slice, call or request, for SQL and for trace
 * viewers. Running time and states are clipped to the window; the others count where they end.
 * Those that are still open come last, with no end: wake-ups and interrupts in tables of their own.
 */
#pragma once

#include "analysis/engine/analysis.h"

/* clang-format off */
#define SPAN_COLUMN(name, unit) { name, name, unit, RULE_KEY, LEVEL_TEXT }
#define SPAN_COLUMNS(...) \
	COLUMNS(SPAN_COLUMN("begin_ns", UNIT_TIMESTAMP), SPAN_COLUMN("end_ns", UNIT_TIMESTAMP), \
		SPAN_COLUMN("duration_ns", UNIT_NS), SPAN_COLUMN("cpu", UNIT_ID), \
		SPAN_COLUMN("task_id", UNIT_ID), SPAN_COLUMN("tid", UNIT_ID), \
		SPAN_COLUMN("pid", UNIT_ID), SPAN_COLUMN("comm", UNIT_TEXT), __VA_ARGS__)
/* clang-format on */

/* Where those columns are. Each table's own follow. */
enum {
	SPAN_BEGIN,
	SPAN_END,
	SPAN_DURATION,
	SPAN_CPU,
	SPAN_TASK,
	SPAN_TID,
	SPAN_PID,
	SPAN_COMM,
	SPAN_OWN
};

/* A time that the trace does not tell. */
#define NO_TIME UINT64_MAX

#define SPAN_ROW(scope, table, begin_ns, end_ns, cpu, task, ...)                 \
	do {                                                                     \
		const struct cell cells_[] = {                                   \
			cell_if((begin_ns) != NO_TIME, cell_unsigned(begin_ns)), \
			cell_if((end_ns) != NO_TIME, cell_unsigned(end_ns)),     \
			cell_if((begin_ns) != NO_TIME && (end_ns) != NO_TIME,    \
				cell_unsigned((end_ns) - (begin_ns))),           \
			cell_cpu(cpu),                                           \
			cell_unsigned(task),                                     \
			LOG_TASK_CELLS((scope)->model, task),                    \
			__VA_ARGS__                                              \
		};                                                               \
		(scope)->log.row((scope)->log.context, table, cells_);           \
	} while (0)

/* Without the events that end them, or in a window past the trace's end, all would seem open. */
static inline bool spans_can_tell_open(const struct scope *scope, enum event_kind ending)
{
	return scope_recorded(scope, ending) && scope->facts->end_ns >= scope->begin_ns;
}

/* The state of most of these analyses. */
struct spans_state {
	struct scope *scope;
};

#define SPANS_ANALYSIS(table, ...)                                                           \
	.topic = &export_topic, .tables = TABLES({ &(table), VIEW_BY_NAME }, ##__VA_ARGS__), \
	.state_size = sizeof(struct spans_state)

extern const struct table_spec span_tasks, span_slices, span_states, span_wakeups,
	span_open_wakeups, span_calls, span_interrupts, span_open_interrupts, span_requests,
	span_allocations, span_memory_levels;

extern const struct topic export_topic;
