#pragma once

#include "cli/driver/report.h"

extern const struct command export_command, sql_command;
