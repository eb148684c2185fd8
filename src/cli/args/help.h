#pragma once

#include "cli/args/command.h"

struct error *print_help_or_version(const struct invocation *invocation);
