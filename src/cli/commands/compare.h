/* The commands that work on results: of traces, of boots, or saved ones. */
#pragma once

#include "cli/args/command.h"

extern const struct command diff_command, check_command, merge_command;
