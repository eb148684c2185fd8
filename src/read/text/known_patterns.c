#include "read/text/known_patterns.h"

#define OPENAT_NAMES "dfd filename __filename_val flags"

/* clang-format off */
/* For events that no rule reads, and for single system calls. */
static const struct {
	const char *events;
	const struct printed_form *printed;
} others[] = {
	{ "sched_process_free sched_process_wait sched_wait_task sched_stat_runtime "
	  "sched_stat_wait sched_stat_sleep sched_stat_iowait sched_stat_blocked sched_pi_setprio",
	  PRINTED({ "comm=%n pid=%d%*", "comm pid" }) },
	{ "sys_enter_openat",
	  PRINTED({ "dfd: %d, filename: %d %q, flags: %N", OPENAT_NAMES, true },
		  { "dfd: %d, filename: %d %q, flags: %N, mode: %w", OPENAT_NAMES " mode", true }) },
	{ "sys_enter_futex",
	  PRINTED({ "uaddr: %a, %N%*", "uaddr op", true },
		  { "uaddr: %a cmd=%N%*", "uaddr op", true },
		  { "op=%N uaddr=%x%*", "op uaddr", true }) },
	{ "sys_exit_*", PRINTED({ "%r%*", "ret" }, { "%sret=%r%*", "- ret" }) },
	{ "block_io_start block_io_done", PRINTED_REQUEST_START },
	{ "block_rq_error", PRINTED_REQUEST_END },
	{ "block_bio_bounce block_getrq", PRINTED_BIO },
	{ "block_touch_buffer block_dirty_buffer",
	  PRINTED({ "%D sector=%d size=%d%*", "dev sector size", true }) },
};
/* clang-format on */

const struct printed_form *known_patterns(const char *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (class_names_match(others[i].events, event))
			return others[i].printed;
	return vocabulary_printed_forms(event);
}
