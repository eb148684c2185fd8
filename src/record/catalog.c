#include "record/catalog.h"

#include <fnmatch.h>

#include "base/text.h"

#define BLOCK(kind, names)                                                 \
	{                                                                  \
		KINDS(EV_##kind), "block", names, NULL, NEEDS_WHOLE_SYSTEM \
	}

/* clang-format off */
const struct catalog_entry catalog[] = {
	{ KINDS(EV_SWITCH), "sched", "sched_switch", NULL, TAKES_STACK },
	{ KINDS(EV_WAKING), "sched", "sched_waking", NULL, TAKES_STACK },
	{ KINDS(EV_WAKEUP), "sched", "sched_wakeup" },
	{ KINDS(EV_WAKEUP_NEW), "sched", "sched_wakeup_new" },
	{ KINDS(EV_MIGRATE), "sched", "sched_migrate_task", NULL, NEEDS_WHOLE_SYSTEM },
	{ KINDS(EV_FORK), "sched", "sched_process_fork" },
	{ KINDS(EV_FORK), "task", "task_newtask" },
	{ KINDS(EV_EXEC), "sched", "sched_process_exec" },
	{ KINDS(EV_RENAME), "task", "task_rename" },
	{ KINDS(EV_EXIT), "sched", "sched_process_exit" },
	{ KINDS(EV_KNOWN_TASK), "", "", "lttng_statedump_process_state" },
	{ KINDS(EV_KNOWN_FD), "", "", "lttng_statedump_file_descriptor" },
	{ KINDS(EV_KNOWN_DISK), "", "", "lttng_statedump_block_device" },

	{ KINDS(EV_IRQ_ENTRY, EV_IRQ_EXIT), "irq", "irq_handler_entry irq_handler_exit", NULL,
	  NEEDS_WHOLE_SYSTEM },
	/* Not irq_work: perf wakes the recorder with it, so the kernel refuses to sample it. */
	{ KINDS(EV_VECTOR_ENTRY, EV_VECTOR_EXIT), "irq_vectors",
	  "local_timer_* reschedule_* call_function_* x86_platform_ipi_*",
	  "x86_irq_vectors_local_timer_* x86_irq_vectors_reschedule_* "
	  "x86_irq_vectors_call_function_* x86_irq_vectors_ipi_*", NEEDS_WHOLE_SYSTEM },
	{ KINDS(EV_SOFTIRQ_RAISE ... EV_SOFTIRQ_EXIT), "irq", "softirq_*",
	  "softirq_* irq_softirq_*", NEEDS_WHOLE_SYSTEM },
	{ KINDS(EV_TIMER_ENTRY, EV_TIMER_EXIT), "timer", "hrtimer_expire_entry hrtimer_expire_exit",
	  "hrtimer_expire_* timer_hrtimer_expire_*", NEEDS_WHOLE_SYSTEM },

	/* Not the syscalls:* events: the newest kernels put what is written into those. */
	{ KINDS(EV_SYSCALL_ENTRY, EV_SYSCALL_EXIT), "raw_syscalls", "sys_enter sys_exit", "",
	  OMIT_RECORDER },

	{ KINDS(EV_BIO_QUEUE), "block", "block_bio_queue", NULL, NEEDS_WHOLE_SYSTEM | TAKES_STACK },
	BLOCK(BIO_REMAP, "block_bio_remap"),
	BLOCK(BIO_SPLIT, "block_split"),
	BLOCK(BIO_BACKMERGE, "block_bio_backmerge"),
	BLOCK(BIO_FRONTMERGE, "block_bio_frontmerge"),
	BLOCK(BIO_COMPLETE, "block_bio_complete"),
	BLOCK(REQUEST_INSERT, "block_rq_insert"),
	BLOCK(REQUEST_MERGE, "block_rq_merge"),
	BLOCK(REQUEST_REMAP, "block_rq_remap"),
	BLOCK(REQUEST_ISSUE, "block_rq_issue"),
	BLOCK(REQUEST_REQUEUE, "block_rq_requeue"),
	BLOCK(REQUEST_COMPLETE, "block_rq_complete"),

	{ KINDS(EV_NET_SEND), "net", "net_dev_xmit", NULL, NEEDS_WHOLE_SYSTEM },
	{ KINDS(EV_NET_RECEIVE), "net", "netif_receive_skb", "netif_receive_skb net_if_receive_skb",
	  NEEDS_WHOLE_SYSTEM },

	/* The recorder's frees stay in: they may release what another task allocated. */
	{ KINDS(EV_SLAB_ALLOC), "kmem", "kmalloc kmalloc_node kmem_cache_alloc kmem_cache_alloc_node",
	  "kmem_kmalloc kmem_kmalloc_node kmem_cache_alloc kmem_cache_alloc_node",
	  OMIT_RECORDER_TASK | TAKES_STACK },
	{ KINDS(EV_SLAB_FREE), "kmem", "kfree kmem_cache_free", "kmem_kfree kmem_cache_free" },
	{ KINDS(EV_PAGE_ALLOC), "kmem", "mm_page_alloc", "mm_page_alloc kmem_mm_page_alloc",
	  OMIT_RECORDER_TASK | TAKES_STACK },
	{ KINDS(EV_PAGE_FREE), "kmem", "mm_page_free", "mm_page_free kmem_mm_page_free" },
	{ KINDS(EV_POOL_PAGE), "page_pool", "page_pool_state_hold", NULL,
	  NEEDS_WHOLE_SYSTEM | TAKES_STACK },

	{ KINDS(EV_STALL_BEGIN, EV_STALL_END), "vmscan",
	  "mm_vmscan_direct_reclaim_* mm_vmscan_memcg_reclaim_*" },
	{ KINDS(EV_STALL_BEGIN, EV_STALL_END), "compaction", "mm_compaction_begin mm_compaction_end",
	  "mm_compaction_begin mm_compaction_end compaction_begin compaction_end" },
	{ KINDS(EV_KSWAPD_REQUEST), "vmscan", "mm_vmscan_wakeup_kswapd" },
	{ KINDS(EV_KSWAPD_WAKE, EV_KSWAPD_SLEEP), "vmscan",
	  "mm_vmscan_kswapd_wake mm_vmscan_kswapd_sleep", NULL, NEEDS_WHOLE_SYSTEM },
	{ KINDS(EV_OOM_KILL), "oom", "mark_victim", NULL, NEEDS_WHOLE_SYSTEM },
	{ KINDS(EV_WRITEBACK), "writeback", "writeback_pages_written", NULL, NEEDS_WHOLE_SYSTEM },
	{ .subsystem = NULL },
};
/* clang-format on */

bool catalog_entry_is_wanted(const struct catalog_entry *entry,
			     const struct record_request *request)
{
	return kinds_overlap(entry->kinds, request->kinds) &&
	       !(request->tasks_only && entry->traits & NEEDS_WHOLE_SYSTEM);
}

bool catalog_names_match(const char *globs, const char *name)
{
	CLEANUP(text_list_deinit) text_list list = { 0 };

	text_split(globs, ' ', &list);
	VEC_FOR_EACH(glob, &list)
		if (**glob && fnmatch(*glob, name, 0) == 0)
			return true;
	return false;
}
