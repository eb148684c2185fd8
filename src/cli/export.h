#pragma once

#include "cli/report.h"

extern const struct command export_command, sql_command;
