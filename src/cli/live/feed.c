#include "cli/live/feed.h"

#include <sys/mman.h>

#include "analysis/sched/top.h"
#include "base/file.h"
#include "cli/commands/record.h"
#include "cli/driver/terminal.h"

#define LEAST_INTERVAL_NS (10 * NS_PER_MS)
#define LEAST_MEMORY_BYTES MIB
/* A new run is fed this much again, for what no checkpoint tells, such as a bio on its way. */
#define LEAST_PAST_NS (5 * NS_PER_SECOND)

struct kind_set feed_kinds(const struct feed_settings *settings)
{
	struct kind_set kinds = *top_topic.records;

	VEC_FOR_EACH(name, &settings->analyses)
		kinds_add(&kinds, record_kinds_of_command(*name));
	return kinds;
}

static void drop_run(struct live_feed *feed)
{
	live_run_free(TAKE(feed->run));
	if (feed->source)
		closep(&feed->start_fd);
	source_free(TAKE(feed->source));
}

void feed_deinit(struct live_feed *feed)
{
	flight_free(TAKE(feed->flight));
	drop_run(feed);
	outcome_deinit(&feed->outcome);
}

/* It is fed all that is kept. Unless `ret` is NULL, it reports on the last of that. */
static struct error *start_run(struct live_feed *feed, struct report *ret)
{
	CLEANUP(closep) int fd = memfd_create("kblame", MFD_CLOEXEC);
	CLEANUP(freep) char *path = path_of_fd(fd);
	size_t count = flight_count(feed->flight);

	drop_run(feed);
	if (fd < 0)
		return error_from_errno("memfd_create");
	TRY(flight_write_start(feed->flight, fd));
	TRY(source_open(path, &feed->source));
	feed->start_fd = take_fd(&fd);
	TRY(live_run_start(feed->source, feed->request, flight_begin_ns(feed->flight),
			   &feed->outcome, &feed->run));
	for (size_t at = 0; at < count; at++)
		TRY(live_run_feed(feed->run, flight_at(feed->flight, at),
				  at + 1 == count ? ret : NULL));
	return NULL;
}

struct error *feed_start(struct live_feed *feed, const struct feed_settings *settings,
			 struct kind_set kinds)
{
	uint64_t interval_ns = feed->request->window.interval_ns;

	if (interval_ns < LEAST_INTERVAL_NS)
		return error_usage("--interval is at least 10ms on the running system");
	if (settings->memory_bytes && settings->memory_bytes < LEAST_MEMORY_BYTES)
		return error_usage("--memory is at least 1M");
	memory_use_lean_heap();
	record_spare_probes(&kinds);
	kinds.has[EV_ARGUMENTS] = false;
	feed->recording = (struct record_request){
		.kinds = kinds,
		.duration_ns = settings->duration_ns,
		.past_bytes = settings->memory_bytes ?: flight_usual_bytes(),
		.tell = tell_plainly,
	};
	TRY(flight_start(&feed->recording, interval_ns, &feed->flight));
	feed->outcome.begin_ns = feed->outcome.trace_begin_ns = flight_begin_ns(feed->flight);
	return start_run(feed, NULL);
}

static void take_census(struct live_feed *feed)
{
	CLEANUP(buffer_deinit) struct buffer census = { 0 };

	live_run_take_census(feed->run, &census);
	flight_add_census(feed->flight, &census);
}

static uint64_t wanted_from_ns(const struct live_feed *feed)
{
	uint64_t now_ns = feed->outcome.end_ns;

	return MIN(now_ns - MIN(now_ns, MAX(feed->past_ns, LEAST_PAST_NS)),
		   feed->pinned_ns ?: UINT64_MAX);
}

bool feed_will_drop(const struct live_feed *feed, uint64_t time_ns)
{
	return flight_would_keep_from(feed->flight, wanted_from_ns(feed)) >
	       MAX(time_ns, flight_begin_ns(feed->flight));
}

struct error *feed_wait(struct live_feed *feed, const int *fds, size_t fd_count, struct report *ret)
{
	/* Not before now, as the last report's caller may have had use for the past and the source.
	 */
	flight_keep_from(feed->flight, wanted_from_ns(feed));
	if (live_run_is_worn(feed->run))
		TRY(start_run(feed, NULL));

	enum flight_news news = flight_wait(feed->flight, fds, fd_count);
	if (news == FLIGHT_GOES_ON)
		return NULL;

	const struct installment *last = flight_at(feed->flight, flight_count(feed->flight) - 1);
	TRY(live_run_feed(feed->run, last, ret));
	feed->events += feed->outcome.events;
	feed->lost_events += feed->outcome.lost_events;
	ret->is_last = feed->is_over = news == FLIGHT_IS_OVER;
	if (flight_wants_census(feed->flight))
		take_census(feed);
	return NULL;
}

void feed_tell_losses(uint64_t lost_events)
{
	CLEANUP(buffer_deinit) struct buffer count = { 0 };

	add_count(&count, lost_events);
	tell("warning: %s events found no room, and were lost, so figures are too low meanwhile; "
	     "more --memory or a shorter --interval can help",
	     buffer_text(&count));
}

struct error *feed_restart(struct live_feed *feed, struct report *ret)
{
	return start_run(feed, ret);
}
