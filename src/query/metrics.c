#include "query/metrics.h"

#include "analysis/sched/cgroups.h"
#include "base/text.h"
#include "query/arrange.h"
#include "query/portable.h"

#define LONGEST_LABEL_BYTES 512
/* A series that has stood still for so long gives way to a new cgroup. */
#define LEAST_IDLE_NS (300 * NS_PER_SECOND)

static const struct {
	const char *name;
	size_t cell;
} causes[METRIC_CAUSE_COUNT] = {
	{ "cpu_wait", CELL_NUMBER(cgroup_row, cpu_wait_ns) },
	{ "cpu_max", CELL_NUMBER(cgroup_row, quota_wait_ns) },
	{ "disk", CELL_NUMBER(cgroup_row, disk_ns) },
	{ "io_limit", CELL_NUMBER(cgroup_row, io_throttled_ns) },
	{ "memory_high", CELL_NUMBER(cgroup_row, memory_throttled_ns) },
	{ "dirty_pages", CELL_NUMBER(cgroup_row, dirty_throttled_ns) },
	{ "real_time_limit", CELL_NUMBER(cgroup_row, real_time_throttled_ns) },
	{ "frozen", CELL_NUMBER(cgroup_row, frozen_ns) },
	{ "reclaim", CELL_NUMBER(cgroup_row, reclaim_ns) },
	{ "steal", CELL_NUMBER(cgroup_row, steal_ns) },
	{ "lock", CELL_NUMBER(cgroup_row, lock_ns) },
	{ "kernel", CELL_NUMBER(cgroup_row, kernel_ns) },
	{ "unknown", CELL_NUMBER(cgroup_row, unknown_ns) },
};

const char *metric_cause_name(unsigned cause)
{
	return causes[cause].name;
}

static struct cgroup_series *series_of(struct metrics *metrics, const char *cgroup)
{
	struct cgroup_series *idlest = NULL;

	VEC_FOR_EACH(series, &metrics->named) {
		if (text_equal(series->cgroup, cgroup))
			return series;
		idlest = idlest && idlest->seen_ns <= series->seen_ns ? idlest : series;
	}

	bool is_full = idlest && metrics->named.count == MOST_METRIC_CGROUPS;
	if (strlen(cgroup) > LONGEST_LABEL_BYTES ||
	    (is_full && metrics->observed_ns - idlest->seen_ns < LEAST_IDLE_NS)) {
		metrics->other.cgroup = metrics->other.cgroup ?: memory_copy_text("[other]");
		return &metrics->other;
	}

	struct cgroup_series *series = is_full ? idlest : VEC_ADD(&metrics->named);
	free(series->cgroup);
	*series = (struct cgroup_series){ memory_copy_text(cgroup) };
	return series;
}

void metrics_add_report(struct metrics *metrics, const struct report *report)
{
	struct table *cgroups = report_find(report, &cgroups_table);

	table_arrange(cgroups, NULL, 0);
	metrics->observed_ns += report->end_ns - report->begin_ns;
	TABLE_SCAN(cgroup_row, row, cgroups) {
		CLEANUP(freep) char *label = text_as_utf8(cell_to_text(row->cgroup) ?: "[unknown]");
		struct cgroup_series *series = series_of(metrics, label);

		series->seen_ns = metrics->observed_ns;
		series->cpu_ns += row->cpu_ns.integer;
		for (size_t cause = 0; cause < METRIC_CAUSE_COUNT; cause++) {
			struct cell lost = ((const struct cell *)row)[causes[cause].cell];

			metrics->knows_cause[cause] |= lost.type != CELL_UNKNOWN;
			series->lost_ns[cause] += lost.type == CELL_UNKNOWN ? 0 : lost.integer;
		}
	}
}

void metrics_deinit(struct metrics *metrics)
{
	VEC_FOR_EACH(series, &metrics->named)
		free(series->cgroup);
	VEC_FREE(&metrics->named);
	free(metrics->other.cgroup);
}
