#include "cli/driver/lami.h"

#include <unistd.h>

#include "output/json/lami.h"
#include "record/system.h"

struct error *lami_test_events(struct source *source, struct kind_set kinds, const char *events)
{
	bool is_usable = !kinds_any(kinds) || kinds_overlap(source->info.coverage.declared, kinds);

	if (!is_usable && !kinds_any(source->info.coverage.declared))
		TRY(source_holds_any(source, kinds, available_cpus(), &is_usable));
	return is_usable ? NULL : error_new("%s: this trace has no %s", source->info.path, events);
}

struct error *lami_test_compatibility(struct source *source, const struct plan *plan)
{
	struct kind_set needs = NO_KINDS;

	VEC_FOR_EACH(analysis, &plan->analyses) {
		if (!kinds_any((*analysis)->needs))
			return NULL;
		kinds_add(&needs, (*analysis)->needs);
	}
	return kinds_any(needs) ? lami_test_events(source, needs, plan->analyses.items[0]->events)
				: NULL;
}

void lami_progress_show(struct progress *progress, double fraction)
{
	struct stream *out = progress->out;

	if (!progress->wants_lines ||
	    (fraction < 1 && clock_now_ns(CLOCK_MONOTONIC) < progress->next_line_ns))
		return;
	if (!progress->next_line_ns)
		buffer_add_text(&out->pending, "0 Starting analysis\n");
	if (fraction >= 1)
		buffer_add_text(&out->pending, "1 Done!\n");
	else if (progress->next_line_ns)
		buffer_format(&out->pending, "%.4f Reading the trace\n", fraction);
	stream_flush(out);
	progress->next_line_ns = clock_now_ns(CLOCK_MONOTONIC) + PROGRESS_PERIOD_NS;
	progress->wants_lines = fraction < 1;
}

struct error *progress_show(void *context, double fraction)
{
	struct progress *progress = context;

	progress_bar_show(&progress->bar, fraction);
	lami_progress_show(progress, MIN(fraction, 0.999));
	return progress->out ? stream_error(progress->out) : NULL;
}

struct error *print_text(const char *text)
{
	CLEANUP(stream_deinit) struct stream out = { .fd = STDOUT_FILENO };

	buffer_add_text(&out.pending, text);
	stream_flush(&out);
	return stream_error(&out);
}

void lami_print_error(const char *message)
{
	CLEANUP(buffer_deinit) struct buffer object = { 0 };

	lami_add_error(&object, message);
	error_free(print_text(buffer_text(&object)));
}
