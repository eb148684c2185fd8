#pragma once

#include "cli/driver/report.h"

extern const struct command why_command;
