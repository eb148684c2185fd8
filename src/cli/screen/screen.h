/* `kblame top` on a terminal. */
#pragma once

#include "cli/driver/settings.h"
#include "cli/live/feed.h"

/* Until the user quits. `path` is a trace, or NULL for the running system. */
struct error *screen_run(struct report_settings *settings, const struct feed_settings *feed,
			 const char *path);
