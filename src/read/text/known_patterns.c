#include "read/text/known_patterns.h"

#include "base/text.h"

#define WAKEUPS "sched_waking sched_wakeup sched_wakeup_new"
#define ABOUT_ONE_TASK                                                              \
	"sched_process_exit sched_process_free sched_process_wait sched_wait_task " \
	"sched_stat_runtime sched_stat_wait sched_stat_sleep sched_stat_iowait "    \
	"sched_stat_blocked sched_pi_setprio"
#define SWITCH_NAMES "prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio"
#define FORK_NAMES "parent_comm parent_pid child_comm child_pid"
#define OPENAT_NAMES "dfd filename __filename_val flags"
#define REQUEST_STARTS "block_rq_insert block_rq_issue block_rq_merge block_io_start block_io_done"
#define REQUEST_ENDS "block_rq_complete block_rq_requeue block_rq_error"

/* clang-format off */
static const struct known_pattern known_patterns[] = {
	/* The kernel's form, then trace-cmd's raw one and its plugin's. */
	{ "sched_switch",
	  "prev_comm=%n prev_pid=%d prev_prio=%d prev_state=%S ==> next_comm=%n next_pid=%d "
	  "next_prio=%d%*", SWITCH_NAMES },
	{ "sched_switch",
	  "prev_comm=%n prev_pid=%d prev_prio=%d prev_state=%S next_comm=%n next_pid=%d "
	  "next_prio=%d%*", SWITCH_NAMES },
	{ "sched_switch", "%n:%d [%d] %S ==> %n:%d [%d]%*", SWITCH_NAMES },
	{ WAKEUPS, "comm=%n pid=%d prio=%d success=%d%*", "comm pid prio success" },
	{ WAKEUPS, "comm=%n pid=%d prio=%d%*", "comm pid prio" },
	{ WAKEUPS, "%n:%d [%d] success=%d CPU:%d%*", "comm pid prio success target_cpu" },
	{ WAKEUPS, "%n:%d [%d]%sCPU:%d%*", "comm pid prio - target_cpu" },
	{ "sched_migrate_task", "comm=%n pid=%d prio=%d orig_cpu=%d dest_cpu=%d%*",
	  "comm pid prio orig_cpu dest_cpu" },
	{ "sched_migrate_task", "comm=%n pid=%d%*", "comm pid" },
	{ ABOUT_ONE_TASK, "comm=%n pid=%d%*", "comm pid" },

	{ "sched_process_fork", "comm=%n pid=%d child_comm=%n child_pid=%d%*", FORK_NAMES },
	{ "sched_process_fork", "parent_comm=%n parent_pid=%d child_comm=%n child_pid=%d%*",
	  FORK_NAMES },
	{ "sched_process_exec", "filename=%s pid=%d old_pid=%d", "filename pid old_pid", true },
	{ "task_newtask", "pid=%d comm=%n clone_flags=%x%*", "pid comm clone_flags" },
	{ "task_rename", "pid=%d oldcomm=%n newcomm=%n oom_score_adj=%d%*",
	  "pid oldcomm newcomm oom_score_adj" },
	{ "task_rename", "oldcomm=%n newcomm=%n oom_score_adj=%d%*",
	  "oldcomm newcomm oom_score_adj" },

	{ "irq_handler_entry", "irq=%d name=%s", "irq name" },

	{ "sys_enter", "NR %d (%A)%*", "id args" },
	{ "sys_enter", "id=%d args=ARRAY[%B]%*", "id args" },
	{ "sys_enter_openat", "dfd: %d, filename: %d %q, flags: %N", OPENAT_NAMES, true },
	{ "sys_enter_openat", "dfd: %d, filename: %d %q, flags: %N, mode: %w", OPENAT_NAMES " mode",
	  true },
	{ "sys_enter_futex", "uaddr: %a, %N%*", "uaddr op", true },
	{ "sys_enter_futex", "uaddr: %a cmd=%N%*", "uaddr op", true },
	{ "sys_enter_futex", "op=%N uaddr=%x%*", "op uaddr", true },
	{ "sys_exit", "NR %d = %r%*", "id ret" },
	{ "sys_exit", "id=%d ret=%r%*", "id ret" },
	{ "sys_exit_*", "%r%*", "ret" },
	{ "sys_exit_*", "%sret=%r%*", "- ret" },

	/* Linux 6.11 added the I/O priority. */
	{ REQUEST_STARTS, "%D %w %d (%s) %d + %d [%n]%*",
	  "dev rwbs bytes cmd sector nr_sector comm", true },
	{ REQUEST_STARTS, "%D %w %d (%s) %d + %d %w [%n]%*",
	  "dev rwbs bytes cmd sector nr_sector ioprio comm", true },
	{ REQUEST_ENDS, "%D %w (%s) %d + %d [%d]%*", "dev rwbs cmd sector nr_sector error", true },
	{ REQUEST_ENDS, "%D %w (%s) %d + %d %w [%d]%*",
	  "dev rwbs cmd sector nr_sector ioprio error", true },
	{ "block_bio_queue block_bio_backmerge block_bio_frontmerge block_bio_bounce block_getrq",
	  "%D %w %d + %d [%n]%*", "dev rwbs sector nr_sector comm", true },
	{ "block_bio_complete", "%D %w %d + %d [%d]%*", "dev rwbs sector nr_sector error", true },
	{ "block_split", "%D %w %d / %d [%n]%*", "dev rwbs sector new_sector comm", true },
	{ "block_bio_remap block_remap block_rq_remap", "%D %w %d + %d <- (%D) %d%*",
	  "dev rwbs sector nr_sector old_dev old_sector", true },
	{ "block_touch_buffer block_dirty_buffer", "%D sector=%d size=%d%*", "dev sector size",
	  true },

	{ "net_dev_xmit", "dev=%w skbaddr=%w len=%d rc=%d%*", "name skbaddr len rc", true },
	{ "netif_receive_skb", "dev=%w skbaddr=%w len=%d%*", "name skbaddr len", true },
	{ "initcall_start", "func=%P%*", "func" },
	{ "initcall_finish", "func=%P ret=%d%*", "func ret" },
	{ "writeback_pages_written", "%d%*", "pages", true },
};
/* clang-format on */

static bool names_event(const char *events, const char *event)
{
	size_t stem_length = text_length_before(events, "*");

	return stem_length ? strncmp(events, event, stem_length) == 0
			   : text_in_words(event, events);
}

const struct known_pattern *known_pattern_next(const char *event,
					       const struct known_pattern *previous)
{
	for (const struct known_pattern *known = previous ? previous + 1 : known_patterns;
	     known < known_patterns + ARRAY_SIZE(known_patterns); known++)
		if (names_event(known->events, event))
			return known;
	return NULL;
}
