#pragma once

#include "cli/command.h"

extern const struct command page_command;
