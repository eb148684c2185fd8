/* The commands on kernel memory. */
#include "cli/commands/memory.h"

#include "base/text.h"
#include "cli/commands/periods.h"
#include "output/text/folded.h"

#define SMALLEST_PAGE_BYTES KIB
#define LARGEST_PAGE_BYTES MIB

static struct error *parse_page_size(void *target, const char *value)
{
	const char *unit = value + strspn(value, "0123456789");
	uint64_t bytes;

	if (!text_scan_decimal(&value, *unit ? KIB : 1, &bytes) ||
	    (*unit && !text_in_words(unit, "k K KiB")) || bytes & (bytes - 1) ||
	    bytes < SMALLEST_PAGE_BYTES || bytes > LARGEST_PAGE_BYTES)
		return error_usage("is not a page size such as 4096 or 64K");
	*(uint32_t *)target = (uint32_t)bytes;
	return NULL;
}

struct memory_settings {
	struct report_settings report;
	bool folded, live;
};

/* `tables` are those that can be folded; the first is the default. */
static struct error *run_with_stacks(struct invocation *invocation, const char *tables, bool live)
{
	struct memory_settings *settings = invocation->settings;
	struct report_settings *report = &settings->report;

	if (!settings->folded)
		return settings->live ? error_usage("--live goes with --folded")
				      : run_report_command(invocation);
	if (report->format || report->histogram || report->wide || report->request.interval_ns ||
	    report->request.periods.set)
		return error_usage(
			"--folded goes with none of --format, --hist, --wide, --interval and "
			"--period");
	if (report->request.by == BY_TREE)
		return error_usage(
			"--folded would count a task again in each ancestor of --by tree");
	if (!report->table_names.count)
		VEC_PUSH(&report->table_names,
			 memory_format("%.*s", (int)strcspn(tables, " "), tables));
	if (report->table_names.count > 1 || !text_in_words(report->table_names.items[0], tables))
		return error_usage("--folded prints one of these tables: %s", tables);
	if (settings->live && !report->sort_columns.count)
		VEC_PUSH(&report->sort_columns, memory_copy_text("held_bytes"));
	report->format = live || settings->live ? &folded_live_format : &folded_allocated_format;
	return run_report_command(invocation);
}

static struct error *run_slab(struct invocation *invocation)
{
	return run_with_stacks(invocation, "slab_stacks", false);
}

static struct error *run_pages(struct invocation *invocation)
{
	return run_with_stacks(invocation, "page_stacks", false);
}

static struct error *run_leaks(struct invocation *invocation)
{
	return run_with_stacks(invocation, "slab_leak_stacks page_leak_stacks", true);
}

#define AT(member) offsetof(struct report_settings, member)
#define USUAL_OPTIONS                                                                   \
	&grouping_options, &selection_options, &period_window_options, &output_options, \
		&reading_options, &lami_options

/* clang-format off */
const struct option_group symbol_options = { "Symbols", OPTIONS(
	{ "kallsyms", 0, "FILE", "the traced boot's /proc/kallsyms (default: in or beside the trace)",
	  option_text, AT(request.symbol_files.kallsyms) },
	{ "vmlinux", 0, "FILE", "the traced kernel's image, for names, files and lines",
	  option_text, AT(request.symbol_files.vmlinux) }) };

const struct option_group page_size_options = { "Pages", OPTIONS(
	{ "page-size", 0, "SIZE", "the traced machine's, such as 64K, if the trace does not say",
	  parse_page_size, AT(page_size_bytes) }) };

static const struct option_group slab_options = { "Lifetimes", OPTIONS(
	{ "hist", 0, NULL, "how long the freed objects had lived", option_flag, AT(histogram) }) };

static const struct option_group flame_options = { "Flame graphs", OPTIONS(
	{ "folded", 0, NULL, "print folded stacks, weighed by allocated bytes", option_flag,
	  offsetof(struct memory_settings, folded) },
	{ "live", 0, NULL, "weigh them by the bytes still held", option_flag,
	  offsetof(struct memory_settings, live) }) };

static const struct option_group leak_flame_options = { "Flame graphs", OPTIONS(
	{ "folded", 0, NULL, "print folded stacks of slab, or of --table page_leak_stacks",
	  option_flag, offsetof(struct memory_settings, folded) }) };

#define MEMORY_COMMAND(function) \
	.operands = "TRACE", .settings_size = sizeof(struct memory_settings), .run = (function), \
	.deinit_settings = report_settings_deinit

const struct command slab_command = {
	"slab", MEMORY_COMMAND(run_slab),
	.summary = "The kernel's heap by call site, task and cache",
	.groups = OPTION_GROUPS(&slab_options, &flame_options, &symbol_options, USUAL_OPTIONS),
	.examples = "kblame slab --sort allocated_bytes perf.data\n"
		    "kblame slab --kallsyms kallsyms.txt --comm nginx ~/lttng-traces/web\n"
		    "kblame slab --folded perf.data | flamegraph.pl --countname bytes > slab.svg",
};

const struct command pages_command = {
	"pages", MEMORY_COMMAND(run_pages),
	.summary = "Pages by task, call site, order and flags",
	.groups = OPTION_GROUPS(&page_size_options, &flame_options, &symbol_options, USUAL_OPTIONS),
	.examples = "kblame pages --by tree perf.data\n"
		    "kblame pages --interval 1s --table page_totals --format csv perf.data",
};

const struct command leaks_command = {
	"leaks", MEMORY_COMMAND(run_leaks),
	.summary = "Kernel memory that is still held, by whom, and whether it grows",
	.groups = OPTION_GROUPS(&page_size_options, &leak_flame_options, &symbol_options,
				USUAL_OPTIONS),
	.examples = "kblame leaks --by comm perf.data\n"
		    "kblame leaks --folded --comm nginx perf.data",
};

const struct command pressure_command = {
	"pressure", REPORT_COMMAND,
	.summary = "Stalls for memory, kswapd's work and OOM kills",
	.groups = OPTION_GROUPS(&latency_options, USUAL_OPTIONS),
	.examples = "kblame pressure --by process perf.data\n"
		    "kblame pressure --log --min 10ms perf.data",
};
/* clang-format on */
