/* --begin, --end, --timerange, --refresh and the intersection of the streams. */
#include "base/text.h"
#include "dropin/lttng/edges.h"
#include "dropin/lttng/front_end.h"

struct time_reader {
	const struct trace_info *info;
	const struct calendar *calendar;
};

char *copy_trimmed(const char *text, size_t length)
{
	for (; length && *text == ' '; length--)
		text++;
	while (length && text[length - 1] == ' ')
		length--;
	return memory_format("%.*s", (int)length, text);
}

/* A trace without a wall clock is shown as if it began in 1970, and its times are read so. */
static struct error *read_time(const struct time_reader *reader, const char *text, size_t length,
			       uint64_t *ret_ns)
{
	const struct calendar *calendar = reader->calendar;
	const struct trace_info clock = { .path = reader->info->path,
					  .wall_clock = { true, calendar->offset_ns } };
	CLEANUP(freep) char *given = copy_trimmed(text, length);
	CLEANUP(freep)
	char *zoned =
		memory_format("%s%s", given, calendar->is_utc && strchr(given, ':') ? "Z" : "");
	char *separator = strchr(zoned, 't');
	struct moment moment;

	if (separator)
		*separator = 'T';
	if (!moment_parse(zoned, &moment) || moment.kind == MOMENT_TRACE_CLOCK)
		return error_usage(
			"'%s' is not a time such as '2026-01-31 12:00:00.5', 12:00:00 or "
			"nanoseconds since the epoch",
			given);
	if (moment.kind == MOMENT_TIME_OF_DAY && calendar->is_multi_day)
		return error_usage("'%s' needs a date, as the trace spans several days", given);
	if (moment.kind == MOMENT_WHOLE_NUMBER)
		moment = (struct moment){ MOMENT_DATE, MIN(moment.ns, INT64_MAX) };
	return moment_resolve(&moment, &clock, calendar->trace_begin_ns, ret_ns);
}

static struct error *read_range(const struct time_reader *reader, const char *text,
				struct edge_search *search)
{
	const char *comma = strchr(text, ','), *last = text + strlen(text) - 1;

	if (*text != '[' || !comma || *last != ']')
		return error_usage("--timerange: '%s' is not '[begin, end]'", text);
	TRY(read_time(reader, text + 1, (size_t)(comma - text - 1), &search->begin_ns));
	return read_time(reader, comma + 1, (size_t)(last - comma - 1), &search->end_ns);
}

static bool is_given(const char *text)
{
	return text && *text;
}

static struct error *read_window(const struct lttng_settings *settings,
				 const struct time_reader *reader, struct edge_search *search)
{
	if (settings->refresh &&
	    (!duration_parse(settings->refresh, NS_PER_SECOND, &search->interval_ns) ||
	     !search->interval_ns))
		return error_usage("--refresh: '%s' is not a duration such as 1.5, 200ms or 10us",
				   settings->refresh);
	if (is_given(settings->timerange))
		return read_range(reader, settings->timerange, search);
	if (is_given(settings->begin))
		TRY(read_time(reader, settings->begin, strlen(settings->begin), &search->begin_ns));
	if (is_given(settings->end))
		TRY(read_time(reader, settings->end, strlen(settings->end), &search->end_ns));
	if (search->end_ns < reader->calendar->trace_begin_ns)
		return error_usage("--end timestamp before beginning of trace");
	return NULL;
}

struct error *lttng_place_window(struct lttng_settings *settings, struct source *source,
				 const struct stream_spans *spans, struct lttng_output *output)
{
	struct calendar *calendar = &output->calendar;
	struct edge_search search = { 0, UINT64_MAX, .jobs = settings->request.jobs };

	output->info = &source->info;
	calendar->is_utc = settings->is_utc;
	calendar->offset_ns =
		source->info.wall_clock.is_known ? source->info.wall_clock.offset_ns : 0;
	TRY(peek_first_time(source->reader, &calendar->trace_begin_ns));
	calendar->is_multi_day =
		spans->latest_end_ns && !calendar_is_first_day(calendar, spans->latest_end_ns);
	TRY(read_window(settings, &(struct time_reader){ &source->info, calendar }, &search));
	output->asked_begin_ns = search.begin_ns;

	bool is_cut = search.end_ns != UINT64_MAX || search.interval_ns;
	if (!settings->reads_everything) {
		search.begin_ns = MAX(search.begin_ns, spans->latest_begin_ns);
		search.begin_ns = MAX(search.begin_ns, source->info.coverage.from_ns);
		search.end_ns = MIN(search.end_ns, spans->earliest_end_ns ?: UINT64_MAX);
	}
	if (is_cut || search.begin_ns > calendar->trace_begin_ns)
		return edges_find(source, &search, &settings->edges);
	/* The usual case needs no pass of its own: the streams end after the last event. */
	VEC_PUSH(&settings->edges.times_ns, calendar->trace_begin_ns);
	VEC_PUSH(&settings->edges.times_ns, search.end_ns);
	return NULL;
}
