/*
 * The front ends for the tools that kblame replaces, each with that tool's options, rules of
 * counting and layout. They may use every other layer. Only the table of commands names them.
 */
#pragma once

#include "cli/args/command.h"

extern const struct command kmem_command, kmem_record_command, pybootchartgui_command;

/* The operands of `kmem` start with the word "record". The flags are those that came before. */
struct error *kmem_record(struct invocation *kmem, bool slab, bool page);

/* NULL if it is none of lttng-analyses' programs. */
const struct command *lttng_command_named(const char *program);
