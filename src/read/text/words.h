/* Turns what the kernel prints as words back into numbers. */
#pragma once

#include "read/text/scan.h"
#include "read/trace_info.h"

/* "S", "D|K", "R+" or a number, as a state in info->dialect.state_encoding. `comm` is the task's.
 */
bool words_to_state(struct slice text, struct slice comm, const struct trace_info *info,
		    uint64_t *ret);

/* The kernel's bits are not known from text, so each name gets a bit of its own. */
void words_list_gfp_names(flag_names *into);
/* "GFP_KERNEL|__GFP_ZERO", in those bits. */
uint64_t words_to_gfp_flags(struct slice text);

/* A made-up address for "function+0x1b/0x40", the same for every mention of it. */
uint64_t words_to_stand_in_address(struct slice function, uint64_t offset);
