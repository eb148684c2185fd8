/* How events are printed, where "name=value" alone does not tell. */
#pragma once

#include "base/macros.h"

struct known_pattern {
	const char *events; /* space-separated; a last * matches any ending */
	const char *text;
	const char *names;   /* the fields', as in the event's binary record */
	bool has_other_ways; /* the event also comes as name=value, in an order that varies */
};

/* The next one for this event after `previous`, which is NULL at first. NULL at the end. */
const struct known_pattern *known_pattern_next(const char *event,
					       const struct known_pattern *previous);
