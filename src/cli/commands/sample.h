/* The sample command, for the table of commands. */
#pragma once

#include "cli/args/command.h"

extern const struct command sample_command;
