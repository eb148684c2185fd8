/* The kernel's interfaces that tell about processes, and which of them work here. */
#pragma once

#include "base/warnings.h"
#include "record/janitor.h"
#include "record/sample/connector.h"
#include "record/sample/procfs.h"
#include "record/sample/taskstats.h"

struct sources {
	struct procfs procfs;
	struct taskstats_link taskstats;
	struct mnl_socket *connector; /* NULL if no events come */
	bool has_delays;
	bool enabled_delays; /* by us, so tasks that were already running have none */
	struct janitor janitor;
};

/*
 * Opens what it can beside `procfs`, which is open, and warns of the rest. It forks and reaps one
 * child, since only a trial shows whether events arrive.
 */
void sources_open(struct sources *sources, bool enable_delays, warning_list *warnings);
/* Also turns delay accounting off again. */
void sources_deinit(struct sources *sources);
