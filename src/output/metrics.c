#include "output/metrics.h"

#include <inttypes.h>

#include "output/printer.h"

struct family {
	struct buffer *out;
	bool is_counter;
	const char *name;
};

static void add_name(const struct family *family, const char *before, const char *after)
{
	buffer_format(family->out, "%skblame_%s%s%s", before, family->name,
		      family->is_counter ? "_total" : "", after);
}

static void begin_family(struct family *family, const char *name, const char *help)
{
	family->name = name;
	add_name(family, "# HELP ", " ");
	buffer_format(family->out, "%s\n", help);
	add_name(family, "# TYPE ", family->is_counter ? " counter\n" : " gauge\n");
}

static void add_seconds(struct buffer *out, uint64_t ns)
{
	buffer_format(out, " %" PRIu64 ".%09" PRIu64 "\n", ns / NS_PER_SECOND, ns % NS_PER_SECOND);
}

static void add_series(const struct family *family, const char *cgroup, const char *cause,
		       uint64_t ns)
{
	add_name(family, "", "{cgroup=\"");
	for (; *cgroup; cgroup++) {
		if (strchr("\\\"\n", *cgroup))
			buffer_format(family->out, "\\%c", *cgroup == '\n' ? 'n' : *cgroup);
		else if ((unsigned char)*cgroup < ' ' || *cgroup == '\x7f')
			buffer_format(family->out, "\\\\x%02x", *cgroup);
		else
			buffer_add_char(family->out, *cgroup);
	}
	buffer_format(family->out, "\"%s%s%s}", cause ? ",cause=\"" : "", cause ?: "",
		      cause ? "\"" : "");
	add_seconds(family->out, ns);
}

static const struct cgroup_series *series_at(const struct metrics *metrics, size_t number)
{
	if (number < metrics->named.count)
		return &metrics->named.items[number];
	return number == metrics->named.count && metrics->other.cgroup ? &metrics->other : NULL;
}

static void add_times(struct family *family, const struct metrics *metrics)
{
	const struct cgroup_series *series;

	begin_family(family, "lost_seconds",
		     "Time that a cgroup's own tasks lost to a cause, added up over threads.");
	for (size_t at = 0; (series = series_at(metrics, at)); at++)
		for (unsigned cause = 0; cause < METRIC_CAUSE_COUNT; cause++)
			if (metrics->knows_cause[cause])
				add_series(family, series->cgroup, metric_cause_name(cause),
					   series->lost_ns[cause]);
	begin_family(family, "cpu_seconds", "CPU time of a cgroup's own tasks.");
	for (size_t at = 0; (series = series_at(metrics, at)); at++)
		add_series(family, series->cgroup, NULL, series->cpu_ns);
	begin_family(family, "observed_seconds", "The time that these figures cover.");
	add_name(family, "", "");
	add_seconds(family->out, metrics->observed_ns);
}

static void add_number(struct family *family, const char *name, const char *help, uint64_t number)
{
	begin_family(family, name, help);
	add_name(family, "", "");
	buffer_format(family->out, " %" PRIu64 "\n", number);
}

static void add_lost_events(struct family *family, uint64_t count)
{
	add_number(family, "lost_events",
		   "Events that were dropped, which makes the times too low.", count);
}

void add_metrics_as_counters(struct buffer *out, const struct metrics *metrics,
			     uint64_t lost_events, uint64_t recordings)
{
	struct family family = { out, true };

	add_times(&family, metrics);
	add_lost_events(&family, lost_events);
	add_number(&family, "recordings", "Recordings that were saved because a rule held.",
		   recordings);
	buffer_add_text(out, "# EOF\n");
}

void add_metrics_as_gauges(struct buffer *out, const struct metrics *metrics,
			   const uint64_t *lost_events)
{
	struct family family = { out };

	add_times(&family, metrics);
	if (lost_events)
		add_lost_events(&family, *lost_events);
	buffer_add_text(out, "# EOF\n");
}

static void report(struct printer *printer, const struct report *report)
{
	CLEANUP(metrics_deinit) struct metrics metrics = { 0 };

	metrics_add_report(&metrics, report);
	/* Only the whole trace's count is known. */
	add_metrics_as_gauges(&printer->out.pending, &metrics,
			      printer_has_windows(printer) ? NULL : &printer->outcome->lost_events);
}

const struct format openmetrics_format = { "openmetrics", .has_one_table = true, .report = report };
