#include "cli/live/exporter.h"

#include "cli/driver/terminal.h"
#include "output/metrics.h"
#include "output/whole_file.h"

#define WRITE_EVERY_NS (5 * NS_PER_SECOND)

static struct error *write_file(void *context, struct buffer *unused)
{
	const struct exporter *exporter = context;
	CLEANUP(buffer_deinit) struct buffer text = { 0 };

	add_metrics_as_counters(&text, &exporter->metrics, exporter->lost_events,
				exporter->recordings);
	return write_whole_file(exporter->path, &text);
}

static void take_outcome(struct exporter *exporter, struct error *error)
{
	if (error && !exporter->has_failed)
		tell("the metrics are not current: %s", error->message);
	exporter->has_failed = error;
	error_free(error);
}

static void collect(struct exporter *exporter, bool waits)
{
	struct error *error = NULL;

	if (!errand_has_ended(&exporter->errand, waits, &error))
		return;
	take_outcome(exporter, error);
	errand_deinit(&exporter->errand);
}

void exporter_add(struct exporter *exporter, const struct report *report)
{
	metrics_add_report(&exporter->metrics, report);
	collect(exporter, false);
	if (exporter->errand.pid || report->end_ns < exporter->next_write_ns)
		return;
	exporter->next_write_ns = report->end_ns + WRITE_EVERY_NS;

	struct error *error = errand_start(write_file, exporter, &exporter->errand);
	if (error)
		take_outcome(exporter, error);
}

void exporter_finish(struct exporter *exporter)
{
	collect(exporter, true);
	take_outcome(exporter, write_file(exporter, NULL));
}

void exporter_deinit(struct exporter *exporter)
{
	errand_deinit(&exporter->errand);
	metrics_deinit(&exporter->metrics);
}
