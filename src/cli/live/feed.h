/*
 * The running kernel as a source: a flight, and the run that analyses it. It gives a report for
 * each interval, and replaces the run whenever that is worn.
 */
#pragma once

#include "analysis/engine/live.h"
#include "cli/args/command.h"
#include "record/flight.h"

#define USUAL_LIVE_INTERVAL_NS NS_PER_SECOND

struct feed_settings {
	text_list analyses; /* whose events it takes too */
	uint64_t duration_ns, memory_bytes;
};

/* For settings that have a struct feed_settings at `offset`. */
/* clang-format off */
#define FEED_OPTIONS(offset) { "The running system", OPTIONS( \
	{ "duration", 0, "DURATION", "stop after this long, such as 10s", option_positive_duration, \
	  (offset) + offsetof(struct feed_settings, duration_ns) }, \
	{ "for", 0, "LIST", "more events than the light ones, as for 'kblame record': such as why", \
	  record_parse_analyses, (offset) + offsetof(struct feed_settings, analyses), \
	  .list_choices = record_list_analyses }, \
	{ "memory", 0, "SIZE", "for the events that are kept (default: 32M for each CPU)", \
	  option_size, (offset) + offsetof(struct feed_settings, memory_bytes) }) }
/* clang-format on */

/* It starts zeroed, and must not move. */
struct live_feed {
	/* Set by the caller. */
	const struct request *request; /* its interval is the flight's */
	uint64_t past_ns;	       /* how much is kept */
	uint64_t pinned_ns;	       /* and all from this time on, unless it is 0 */

	struct record_request recording;
	struct flight *flight;
	int start_fd; /* the file that the source has open */
	struct source *source;
	struct live_run *run;

	/* Its events and lost events are those of the last interval. */
	struct outcome outcome;
	uint64_t events, lost_events; /* of all */
	bool is_over;
};

/* The light events, and those that the settings add. */
struct kind_set feed_kinds(const struct feed_settings *settings);

struct error *feed_start(struct live_feed *feed, const struct feed_settings *settings,
			 struct kind_set kinds);
void feed_deinit(struct live_feed *feed);

/* Waits once, as flight_wait(). If an interval has ended, *ret has tables. */
struct error *feed_wait(struct live_feed *feed, const int *fds, size_t fd_count,
			struct report *ret);
/* Whether the next wait would drop some of what is kept from that time on. */
bool feed_will_drop(const struct live_feed *feed, uint64_t time_ns);
void feed_tell_losses(uint64_t lost_events);
/* After the request has changed. It reports on the last interval again, if there was one. */
struct error *feed_restart(struct live_feed *feed, struct report *ret);
