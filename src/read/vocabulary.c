/* The kernel's events other than system calls. */
#include "read/vocabulary.h"

#include "base/text.h"
#include "read/task_state.h"

#define LTTNG_PRIORITY_OFFSET 100

enum lttng_rwbs {
	RWBS_WRITE = 1,
	RWBS_DISCARD = 2,
	RWBS_READ = 4,
	RWBS_SECURE_ERASE = 128,
	RWBS_FLUSH = 256,
	RWBS_FORCE_UNIT_ACCESS = 512,
	RWBS_FLUSH_FIRST = 1024,
};

static void finish_switch(const struct binding *binding, struct draft *draft, struct chunk *chunk)
{
	struct switch_fields *fields = &draft->event.sched_switch;

	fields->leaving = task_state_decode(binding->info, fields->raw_state);
	if (binding->info->dialect.lttng_version) {
		fields->prev_prio = (int32_t)((uint32_t)fields->prev_prio + LTTNG_PRIORITY_OFFSET);
		fields->next_prio = (int32_t)((uint32_t)fields->next_prio + LTTNG_PRIORITY_OFFSET);
	}
}

/* LTTng says tid for a thread and pid for its process; the kernel says pid for a thread. */
static void finish_fork(const struct binding *binding, struct draft *draft, struct chunk *chunk)
{
	struct fork_fields *fork = &draft->event.fork;

	if (fork->child_tid != NO_TID)
		return;
	fork->parent_tid = fork->parent_pid;
	fork->child_tid = fork->child_pid;
	fork->parent_pid = fork->child_pid = NO_TID;
}

/* The event's name says which vector it is, as in x86_irq_vectors_local_timer_entry. */
static void prepare_vector(struct binding *binding, const char *stem)
{
	binding->stem = text_after(binding->name, "x86_irq_vectors_") ?: binding->name;
	binding->stem_bytes = text_length_before(binding->stem, "_entry");
}

static void finish_vector(const struct binding *binding, struct draft *draft, struct chunk *chunk)
{
	draft->event.irq.name = chunk_add_text(chunk, binding->stem, binding->stem_bytes);
}

/*
 * An optional F for "flush first", then the operation, then flags that reuse the same letters.
 * DE erases, ZA appends to a zone, and ZR, ZF, ZO and ZC manage zones. WZ zeroes sectors without
 * moving data, for which older kernels write N.
 */
static void decode_rwbs_text(const char *rwbs, struct block_fields *block)
{
	const char *operation = rwbs + (rwbs[0] == 'F' && rwbs[1] && strchr("RWDFNZ", rwbs[1]));

	block->appends = operation[0] == 'Z' && operation[1] == 'A';
	block->flushes = rwbs[0] == 'F' || strchr(text_after(operation, "ZF") ?: operation, 'F');
	if (block->appends || (operation[0] == 'W' && operation[1] != 'Z'))
		block->operation = BLOCK_WRITE;
	else if (operation[0] == 'R')
		block->operation = BLOCK_READ;
	else if (operation[0] == 'D')
		block->operation = BLOCK_DISCARD;
	else
		block->operation = operation[0] == 'F' ? BLOCK_FLUSH : BLOCK_OTHER;
}

static enum block_operation operation_from_mask(uint32_t rwbs)
{
	if (rwbs & (RWBS_DISCARD | RWBS_SECURE_ERASE))
		return BLOCK_DISCARD;
	if (rwbs & RWBS_WRITE)
		return BLOCK_WRITE;
	if (rwbs & RWBS_READ)
		return BLOCK_READ;
	return rwbs & RWBS_FLUSH ? BLOCK_FLUSH : BLOCK_OTHER;
}

static void finish_block(const struct binding *binding, struct draft *draft, struct chunk *chunk)
{
	struct block_fields *block = &draft->event.block;
	const char *rwbs = arena_at(chunk->arena.data, draft->scratch[0]);
	uint32_t mask = draft->scratch[1];

	if (rwbs) {
		decode_rwbs_text(rwbs, block);
	} else {
		block->operation = (uint16_t)operation_from_mask(mask);
		block->flushes = mask & (RWBS_FLUSH | RWBS_FORCE_UNIT_ACCESS | RWBS_FLUSH_FIRST);
	}
	if (block->operation != BLOCK_OTHER || !block->sectors)
		return;
	/* Until Linux 4.10 added the writing of zeroes, all else that has sectors is a read. */
	if (!rwbs && binding->info->machine.kernel_version < VERSION(4, 10, 0))
		block->operation = BLOCK_READ;
	/* LTTng, and Linux before 6.17, have no name for an append. */
	else if (!rwbs || strchr(rwbs, 'N'))
		block->appends = true;
}

/* Some of LTTng's block events name the current task, which is of use if nothing else does. */
static void prepare_block(struct binding *binding, const char *stem)
{
	const struct trace_info *info = binding->info;

	while (info->dialect.events_name_task || !info->dialect.lttng_version ||
	       info->coverage.declared.has[EV_SWITCH]) {
		size_t offset = binding->slots[binding->slot_count - 1].offset;

		if (offset != offsetof(struct draft, event.tid) &&
		    offset != offsetof(struct draft, comm))
			return;
		binding->slot_count--;
	}
}

static void finish_page(const struct binding *binding, struct draft *draft, struct chunk *chunk)
{
	struct page_fields *page = &draft->event.page;
	uint32_t kernel = binding->info->machine.kernel_version;

	if (!binding->failed_frame) {
		page->frame = page->frame ? page->frame / PAGE_POINTER_UNIT_BYTES : PAGE_FAILED;
		page->frame_is_pointer = true;
	} else if (page->frame == binding->failed_frame) {
		page->frame = PAGE_FAILED;
	}
	if (kernel && kernel < VERSION(4, 4, 0) &&
	    (page->migrate_type == 1 || page->migrate_type == 2))
		page->migrate_type = 3 - page->migrate_type;
}

#define SUBJECT_BLANK .subject = { .tid = NO_TID, .pid = NO_TID, .succeeded = 1 }
#define SUBJECT \
	NEEDED("tid pid", event.subject.tid, SLOT_32), FIELD("comm", event.subject.comm, SLOT_TEXT)
#define WAKE(names, kind_)                                                                  \
	{                                                                                   \
		names, { .kind = (kind_), SUBJECT_BLANK },                                  \
			FIELDS(SUBJECT, FIELD("success", event.subject.succeeded, SLOT_32)) \
	}

#define FORK_BLANK(source_) \
	.kind = EV_FORK, .fork = { NO_TID, NO_TID, NO_TID, NO_TID, .source = (source_) }

#define INTERRUPT(names, kind_, number_field)                                   \
	{                                                                       \
		names, { .kind = (kind_) },                                     \
			FIELDS(NEEDED(number_field, event.irq.number, SLOT_32)) \
	}

static const struct field_rule block_rules[] = {
	NEEDED("dev", event.block.device, SLOT_32),
	NEEDED("sector", event.block.sector, SLOT_64),
	FIELD("nr_sector", event.block.sectors, SLOT_32),
	FIELD("old_dev", event.block.old_device, SLOT_32),
	FIELD("old_sector new_sector", event.block.other_sector, SLOT_64),
	FIELD("error errors", event.block.error, SLOT_32),
	FIELD("tid", event.block.tid, SLOT_32),
	FIELD("rwbs", scratch[1], SLOT_32),
	FIELD("rwbs", scratch[0], SLOT_TEXT),
	FIELD("tid", event.tid, SLOT_32),
	FIELD("comm", comm, SLOT_TEXT),
	{ 0 },
};

#define BLOCK(names, kind_)                                                          \
	{                                                                            \
		names, { .kind = (kind_) }, block_rules, finish_block, prepare_block \
	}

static const struct field_rule net_rules[] = {
	NEEDED("len", event.net.size_bytes, SLOT_32),
	NEEDED("name", event.net.interface, SLOT_TEXT),
	FIELD("rc", event.net.error, SLOT_32),
	{ 0 },
};

static const struct field_rule page_rules[] = {
	NEEDED("pfn page", event.page.frame, SLOT_64),
	NEEDED("order", event.page.order, SLOT_32),
	FIELD("gfp_flags", event.page.gfp_flags, SLOT_64),
	FIELD("migratetype", event.page.migrate_type, SLOT_32),
	{ 0 },
};

#define PRESSURE(names, kind_, stall_)                                                     \
	{                                                                                  \
		names, { .kind = (kind_), .pressure = { .stall = (stall_), .node = -1 } }, \
			FIELDS(FIELD("nid", event.pressure.node, SLOT_32),                 \
			       FIELD("nr_reclaimed pages", event.pressure.pages, SLOT_64)) \
	}

/* clang-format off */
const struct class_rule kernel_class_rules[] = {
	{ "sched_switch", { .kind = EV_SWITCH },
	  FIELDS(NEEDED("prev_tid prev_pid", event.sched_switch.prev_tid, SLOT_32),
		 NEEDED("next_tid next_pid", event.sched_switch.next_tid, SLOT_32),
		 FIELD("prev_prio", event.sched_switch.prev_prio, SLOT_32),
		 FIELD("next_prio", event.sched_switch.next_prio, SLOT_32),
		 FIELD("prev_state", event.sched_switch.raw_state, SLOT_32),
		 FIELD("prev_comm", event.sched_switch.prev_comm, SLOT_TEXT),
		 FIELD("next_comm", event.sched_switch.next_comm, SLOT_TEXT)),
	  finish_switch },
	WAKE("sched_waking", EV_WAKING),
	WAKE("sched_wakeup", EV_WAKEUP),
	WAKE("sched_wakeup_new", EV_WAKEUP_NEW),
	{ "sched_migrate_task", { .kind = EV_MIGRATE, SUBJECT_BLANK },
	  FIELDS(SUBJECT,
		 FIELD("orig_cpu", event.subject.from_cpu, SLOT_32),
		 FIELD("dest_cpu", event.subject.to_cpu, SLOT_32)) },

	{ "sched_process_fork", { FORK_BLANK(FORK_FROM_SCHEDULER) },
	  FIELDS(FIELD("parent_tid", event.fork.parent_tid, SLOT_32),
		 FIELD("parent_pid", event.fork.parent_pid, SLOT_32),
		 FIELD("child_tid", event.fork.child_tid, SLOT_32),
		 FIELD("child_pid", event.fork.child_pid, SLOT_32),
		 FIELD("parent_comm", event.fork.parent_comm, SLOT_TEXT),
		 FIELD("child_comm", event.fork.child_comm, SLOT_TEXT)),
	  finish_fork },
	{ "task_newtask", { FORK_BLANK(FORK_FROM_NEWTASK) },
	  FIELDS(NEEDED("pid", event.fork.child_tid, SLOT_32),
		 NEEDED("clone_flags", event.fork.clone_flags, SLOT_32),
		 FIELD("comm", event.fork.child_comm, SLOT_TEXT)) },
	{ "sched_process_exec", { .kind = EV_EXEC, .exec.old_tid = NO_TID },
	  FIELDS(NEEDED("tid pid", event.exec.tid, SLOT_32),
		 FIELD("old_tid old_pid", event.exec.old_tid, SLOT_32),
		 FIELD("filename", event.exec.path, SLOT_TEXT)) },
	{ "task_rename", { .kind = EV_RENAME, SUBJECT_BLANK },
	  FIELDS(FIELD("pid", event.subject.tid, SLOT_32),
		 NEEDED("newcomm", event.subject.comm, SLOT_TEXT)) },
	{ "sched_process_exit", { .kind = EV_EXIT, SUBJECT_BLANK }, FIELDS(SUBJECT) },

	{ "lttng_statedump_process_state",
	  { .kind = EV_KNOWN_TASK, .known_task = { .pid = NO_TID, .ppid = NO_TID } },
	  FIELDS(NEEDED("tid", event.known_task.tid, SLOT_32),
		 FIELD("pid", event.known_task.pid, SLOT_32),
		 FIELD("ppid", event.known_task.ppid, SLOT_32),
		 FIELD("name", event.known_task.comm, SLOT_TEXT),
		 FIELD("file_table_address", event.known_task.fd_table, SLOT_64)) },
	{ "lttng_statedump_file_descriptor", { .kind = EV_KNOWN_FD, .known_fd.pid = NO_TID },
	  FIELDS(NEEDED("fd", event.known_fd.fd, SLOT_32),
		 NEEDED("filename", event.known_fd.path, SLOT_TEXT),
		 FIELD("pid", event.known_fd.pid, SLOT_32),
		 FIELD("flags", event.known_fd.flags, SLOT_32),
		 FIELD("file_table_address", event.known_fd.fd_table, SLOT_64)) },
	{ "lttng_statedump_block_device", { .kind = EV_KNOWN_DISK },
	  FIELDS(NEEDED("dev", event.block.device, SLOT_32),
		 NEEDED("diskname", event.block.name, SLOT_TEXT)) },

	{ "irq_handler_entry", { .kind = EV_IRQ_ENTRY },
	  FIELDS(NEEDED("irq", event.irq.number, SLOT_32),
		 FIELD("name", event.irq.name, SLOT_TEXT)) },
	INTERRUPT("irq_handler_exit", EV_IRQ_EXIT, "irq"),
	INTERRUPT("softirq_raise irq_softirq_raise", EV_SOFTIRQ_RAISE, "vec"),
	INTERRUPT("softirq_entry irq_softirq_entry", EV_SOFTIRQ_ENTRY, "vec"),
	INTERRUPT("softirq_exit irq_softirq_exit", EV_SOFTIRQ_EXIT, "vec"),
	{ "hrtimer_expire_entry timer_hrtimer_expire_entry", { .kind = EV_TIMER_ENTRY } },
	{ "hrtimer_expire_exit timer_hrtimer_expire_exit", { .kind = EV_TIMER_EXIT } },
	/* kvm_* events can have a vector too, but are no interrupts of this machine. */
	{ "kvm_*", { .kind = EV_OTHER } },
	{ "*_entry", { .kind = EV_VECTOR_ENTRY },
	  FIELDS(NEEDED("vector", event.irq.number, SLOT_32)), finish_vector, prepare_vector },
	INTERRUPT("*_exit", EV_VECTOR_EXIT, "vector"),

	BLOCK("block_bio_queue", EV_BIO_QUEUE),
	BLOCK("block_bio_remap block_remap", EV_BIO_REMAP),
	BLOCK("block_split", EV_BIO_SPLIT),
	BLOCK("block_bio_backmerge", EV_BIO_BACKMERGE),
	BLOCK("block_bio_frontmerge", EV_BIO_FRONTMERGE),
	BLOCK("block_bio_complete", EV_BIO_COMPLETE),
	BLOCK("block_rq_insert", EV_REQUEST_INSERT),
	BLOCK("block_rq_merge", EV_REQUEST_MERGE),
	BLOCK("block_rq_remap", EV_REQUEST_REMAP),
	BLOCK("block_rq_issue", EV_REQUEST_ISSUE),
	BLOCK("block_rq_requeue", EV_REQUEST_REQUEUE),
	BLOCK("block_rq_complete", EV_REQUEST_COMPLETE),

	{ "net_dev_xmit", { .kind = EV_NET_SEND }, net_rules },
	{ "netif_receive_skb net_if_receive_skb", { .kind = EV_NET_RECEIVE }, net_rules },

	{ "kmalloc kmalloc_node kmem_kmalloc kmem_kmalloc_node kmem_cache_alloc kmem_cache_alloc_node",
	  { .kind = EV_SLAB_ALLOC, .slab.node = -1 },
	  FIELDS(NEEDED("ptr", event.slab.address, SLOT_64),
		 NEEDED("call_site", event.slab.call_site, SLOT_64),
		 NEEDED("bytes_req", event.slab.requested_bytes, SLOT_32),
		 NEEDED("bytes_alloc", event.slab.allocated_bytes, SLOT_32),
		 FIELD("node", event.slab.node, SLOT_32)) },
	{ "kfree kmem_kfree kmem_cache_free", { .kind = EV_SLAB_FREE },
	  FIELDS(NEEDED("ptr", event.slab.address, SLOT_64)) },
	/* The batched, drain and zone_locked events show the same pages again. */
	{ "mm_page_alloc kmem_mm_page_alloc", { .kind = EV_PAGE_ALLOC, .page.migrate_type = -1 },
	  page_rules, finish_page },
	{ "mm_page_free kmem_mm_page_free mm_page_free_direct", { .kind = EV_PAGE_FREE },
	  page_rules, finish_page },

	PRESSURE("mm_vmscan_direct_reclaim_begin", EV_STALL_BEGIN, STALL_RECLAIM),
	PRESSURE("mm_vmscan_direct_reclaim_end", EV_STALL_END, STALL_RECLAIM),
	PRESSURE("mm_vmscan_memcg_reclaim_begin", EV_STALL_BEGIN, STALL_CGROUP_RECLAIM),
	PRESSURE("mm_vmscan_memcg_reclaim_end", EV_STALL_END, STALL_CGROUP_RECLAIM),
	PRESSURE("mm_compaction_begin compaction_begin", EV_STALL_BEGIN, STALL_COMPACTION),
	PRESSURE("mm_compaction_end compaction_end", EV_STALL_END, STALL_COMPACTION),
	PRESSURE("mm_vmscan_wakeup_kswapd", EV_KSWAPD_REQUEST, 0),
	PRESSURE("mm_vmscan_kswapd_wake", EV_KSWAPD_WAKE, 0),
	PRESSURE("mm_vmscan_kswapd_sleep", EV_KSWAPD_SLEEP, 0),
	PRESSURE("writeback_pages_written", EV_WRITEBACK, 0),
	{ "mark_victim", { .kind = EV_OOM_KILL, SUBJECT_BLANK }, FIELDS(SUBJECT) },

	{ "initcall_start", { .kind = EV_INITCALL_START },
	  FIELDS(NEEDED("func", event.initcall.function, SLOT_64)) },
	{ "initcall_finish", { .kind = EV_INITCALL_FINISH },
	  FIELDS(NEEDED("func", event.initcall.function, SLOT_64),
		 FIELD("ret", event.initcall.result, SLOT_32)) },
	{ 0 },
};
/* clang-format on */
