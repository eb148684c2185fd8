/* How a system call and its result are shown. */
#pragma once

#include "base/table.h"
#include "model/calls/calls.h"

extern const struct closed_set errno_values, syscall_values;

/* clang-format off */
#define SYSCALL_COLUMN(log_width) \
	(syscall, "SYSCALL", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .width = (log_width), \
	 .names = NAMES_SYSCALL, .values = &syscall_values)
#define ERRNO_COLUMN(log_width) \
	(_errno, "ERRNO", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .width = (log_width), \
	 .values = &errno_values, .may_be_absent = true)
/* clang-format on */

/* "ENOENT", or "errno_N" for a number with no name. Unknown for 0. */
struct cell cell_errno(struct model *model, uint32_t number);

static inline struct cell cell_call_result(const struct call_notice *call)
{
	return cell_if(call->exit->result != NO_RESULT, cell_signed(call->exit->result));
}
