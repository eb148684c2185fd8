#pragma once

#include "base/buffer.h"
#include "cli/command.h"

void add_general_help(struct buffer *into);
void add_command_help(struct buffer *into, const struct command *command);
struct error *print_help_or_version(const struct invocation *invocation);
