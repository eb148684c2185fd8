#pragma once

#include "cli/command.h"

struct error *print_help_or_version(const struct invocation *invocation);
