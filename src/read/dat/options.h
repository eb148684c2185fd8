/* The options that trace.dat 6 and 7 have in common. */
#pragma once

#include "read/dat/file.h"

/* Ignores an option that it does not know. */
void dat_take_option(struct dat_file *file, uint16_t id, struct cursor body,
		     struct trace_info *info);

/* The name in brackets of the kernel's list of clocks; NULL if there is none. */
const char *dat_chosen_clock(struct dat_file *file, struct cursor list);

/* Once all options are in: sets the scale of times, and gives each stream its statistics. */
struct error *dat_apply_options(struct dat_file *file, struct trace_info *info);
