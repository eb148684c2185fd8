/* The collector as bootchartd and kblame-init run it: set up by files, and in the background. */
#pragma once

#include "record/sample/settings.h"

/* To stderr, and at boot to the kernel's log. */
void daemon_say(bool at_boot, const char *format, ...) PRINTF_LIKE(2, 3);
/* Reads ./bootchartd.conf or the system's; at boot, the system's and then the kernel's options. */
void daemon_load_settings(bool at_boot, struct settings *ret);

/*
 * Returns an exit status once the collector samples; with a command, once that has ended and the
 * archive is written.
 */
int daemon_start(bool at_boot, char **command);
