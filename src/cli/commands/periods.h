/* `kblame periods`, and --period for the other commands. */
#pragma once

#include "cli/driver/report.h"

extern const struct command periods_command;
extern const struct option_group period_options, period_window_options;

/* Works out the period options of a request that has its analyses, and checks that they fit. */
struct error *plan_periods(struct request *request, const char *command, bool is_probe);
