#pragma once

#include "cli/report.h"

extern const struct command why_command;
