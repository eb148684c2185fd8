/*
 * Puts an incident on the shelf, and runs the user's command. A forked copy does all that touches
 * the folder, so that a disk that is stalling does not keep the flight from its rings.
 *
 * What fails is told, and is no reason to give up the next.
 */
#pragma once

#include "cli/driver/errand.h"
#include "cli/live/incident.h"
#include "cli/live/shelf.h"
#include "record/flight.h"

/* Zeroed, it is closed and idle. */
struct saver {
	struct shelf shelf;
	const char *command; /* or NULL */
	pid_list running_commands;
	uint64_t saved_count;
	bool has_failed;

	/* Of the incident in hand. */
	struct errand errand;
	const struct rule *rule;
};

struct error *saver_open(struct saver *saver, const char *folder, uint64_t most_bytes,
			 const char *command);
void saver_deinit(struct saver *saver);

static inline bool saver_is_busy(const struct saver *saver)
{
	return saver->errand.pid;
}

/* `span` has only its times set. */
void saver_start(struct saver *saver, const struct flight *flight, struct flight_file span,
		 const struct incident *incident);
/* Call it when the errand's descriptor may be readable, and now and then. */
void saver_go_on(struct saver *saver, bool until_idle);
void saver_await_commands(struct saver *saver);
