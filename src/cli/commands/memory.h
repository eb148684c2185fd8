#pragma once

#include "cli/driver/report.h"

extern const struct command slab_command, pages_command, leaks_command, pressure_command,
	kmem_command;
/* For settings that start with a struct report_settings. */
extern const struct option_group symbol_options, page_size_options;
