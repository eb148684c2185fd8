#include "query/check/closed_sets.h"

#include <fnmatch.h>

#include "analysis/io/file_usage.h"
#include "base/text.h"
#include "model/devices/block.h"
#include "model/sched/wakes.h"
#include "query/findings.h"

#define LARGEST_ERRNO 4095

static void add(struct closed_set *set, const char *value)
{
	if (value)
		VEC_PUSH(&set->values, memory_copy_text(value));
}

static const char *resolve_errno(const char *name)
{
	uint64_t number;

	if (text_to_unsigned(text_after(name, "errno_") ?: name, &number))
		return errno_name((uint32_t)MIN(number, LARGEST_ERRNO));
	return text_equal(name, "ewouldblock") ? "EAGAIN"
	       : text_equal(name, "enotsup")   ? "EOPNOTSUPP"
	       : text_equal(name, "edeadlock") ? "EDEADLK"
					       : NULL;
}

static void list_errnos(struct closed_set *set)
{
	for (uint32_t number = 1; number <= LARGEST_ERRNO; number++)
		add(set, errno_name(number));
	set->number_prefix = "errno_";
	set->resolve_alias = resolve_errno;
}

static const char *resolve_call(const char *name)
{
	uint32_t call = call_from_name(name);

	return call < CALL_COUNT ? call_name(call) : NULL;
}

static void list_calls(struct closed_set *set)
{
	for (enum call call = CALL_ANY + 1; call < CALL_COUNT; call++)
		add(set, call_name(call));
	set->number_prefix = "syscall_";
	set->resolve_alias = resolve_call;
}

static void list_causes(struct closed_set *set)
{
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		add(set, cause_name(cause));
}

static void list_file_types(struct closed_set *set)
{
	for (enum file_type type = 0; type <= FILE_OTHER; type++)
		add(set, file_type_name(type));
}

static void list_file_operations(struct closed_set *set)
{
	static const char *const names[] = FILE_OPERATION_NAMES;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		add(set, names[i]);
}

static void list_block_operations(struct closed_set *set)
{
	for (enum block_operation operation = 0; operation < BLOCK_OPERATION_COUNT; operation++)
		add(set, block_operation_name(operation));
}

static void list_findings(struct closed_set *set)
{
	for (const struct finding_source *source = finding_sources; source->code; source++)
		add(set, source->code);
}

static void list_commands(struct closed_set *set)
{
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		if (kinds_any((*analysis)->needs) &&
		    !text_list_has(&set->values, (*analysis)->topic->name))
			add(set, (*analysis)->topic->name);
}

static void list_architectures(struct closed_set *set)
{
	for (enum arch arch = 0; arch < ARCH_COUNT; arch++)
		add(set, arch_name(arch));
}

static void allow_numbers(struct closed_set *set)
{
	set->number_prefix = "";
}

static const struct {
	const char *tables; /* a glob */
	const char *column;
	const char *words;
	void (*complete)(struct closed_set *set);
} sets[] = {
	{ "*", "errno", NULL, list_errnos },
	{ "*", "syscall", NULL, list_calls },
	{ "why_*", "cause", NULL, list_causes },
	{ "io_*", "type", NULL, list_file_types },
	{ "io_calls", "kind", NULL, list_file_operations },
	{ "io_unseen", "means", "io_uring aio shared_mapping private_mapping" },
	{ "disk_*", "operation", NULL, list_block_operations },
	{ "disks", "layer", "disk virtual partition volume" },
	{ "irqs", "kind", "hard soft vector" },
	{ "softirq_raises", "name",
	  "HI TIMER NET_TX NET_RX BLOCK IRQ_POLL BLOCK_IOPOLL TASKLET SCHED HRTIMER RCU" },
	{ "*", "migrate_type", "unmovable movable reclaimable", allow_numbers },
	{ "*", "shape", "growing levelled step flat shrinking" },
	{ "boot_processes", "ending", "exited alive" },
	{ "boot_disks", "kind", "disk virtual" },
	{ "findings", "code", "lost_events", list_findings },
	{ "losses", "cause", "discarded missing damaged cut hotplug" },
	{ "losses", "domain", "kernel user" },
	{ "analyses", "command", NULL, list_commands },
	{ "analyses", "supported", "yes no unknown" },
	{ "*", "architecture", NULL, list_architectures },
	{ "*", "format",
	  "ctf perf trace.dat ftrace-text trace-cmd-text perf-script systrace bootchart" },
	{ "hosts", "scope", "system command selection" },
};

struct closed_set closed_set_of(const struct table_spec *table, const char *column)
{
	const struct table_offer *offer = find_offer(table->name, NULL);
	struct closed_set set = { 0 };

	if (offer && offer->kinds && text_equal(column, "kind"))
		for (size_t i = 0; i < MOST_LATENCY_CLASSES; i++)
			add(&set, offer->kinds[i]);
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		if (!text_equal(sets[i].column, column) || fnmatch(sets[i].tables, table->name, 0))
			continue;
		if (sets[i].words)
			text_split(sets[i].words, ' ', &set.values);
		if (sets[i].complete)
			sets[i].complete(&set);
	}
	return set;
}

void closed_set_deinit(struct closed_set *set)
{
	text_list_deinit(&set->values);
}
