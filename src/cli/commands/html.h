#pragma once

#include "cli/args/command.h"

extern const struct command html_command;
