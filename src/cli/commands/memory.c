/* The commands on kernel memory. */
#include "analysis/memory/slab.h"
#include "analysis/why/why.h"
#include "base/text.h"
#include "cli/driver/report.h"
#include "output/text/folded.h"

extern const struct command leaks_command;

struct memory_settings {
	struct report_settings report;
	bool folded, live;
};

/* Any table of stacks can be folded, and the first is the default. */
static struct error *choose_stacks(const struct command *command, text_list *chosen)
{
	CLEANUP(buffer_deinit) struct buffer names = { 0 };
	CLEANUP(spec_list_deinit) spec_list tables = { 0 };

	list_command_tables(command, &tables);
	VEC_FOR_EACH(table, &tables) {
		if (spec_find_column(*table, COLUMN(stack)) < 0)
			continue;
		if (!chosen->count)
			VEC_PUSH(chosen, memory_copy_text((*table)->name));
		buffer_format(&names, "%s%s", names.size ? " " : "", (*table)->name);
	}
	if (chosen->count != 1 || !text_in_words(chosen->items[0], buffer_text(&names)))
		return error_usage("--folded prints one of these tables: %s", buffer_text(&names));
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	struct memory_settings *settings = invocation->settings;
	struct report_settings *report = &settings->report;

	if (!settings->folded)
		return settings->live ? error_usage("--live goes with --folded")
				      : run_report_command(invocation);
	if (report->format || report->histogram || report->wide ||
	    report->request.window.interval_ns || report->request.window.periods.set)
		return error_usage(
			"--folded goes with none of --format, --hist, --wide, --interval and "
			"--period");
	if (report->request.by && report->request.by->is_tree)
		return error_usage(
			"--folded would count a task again in each ancestor of --by tree");
	TRY(choose_stacks(invocation->command, &report->table_names));
	if (settings->live && !report->sort_columns.count)
		VEC_PUSH(&report->sort_columns, memory_copy_text(COLUMN(held_bytes)));
	report->format = settings->live || invocation->command == &leaks_command
				 ? &folded_live_format
				 : &folded_allocated_format;
	return run_report_command(invocation);
}

#define AT(member) offsetof(struct report_settings, member)

/* clang-format off */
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

#define MEMORY_COMMAND \
	.operands = "TRACE", .settings_size = sizeof(struct memory_settings), .run = run, \
	.deinit_settings = report_settings_deinit

const struct command slab_command = {
	"slab", MEMORY_COMMAND,
	.summary = "The kernel's heap by call site, task and cache",
	.groups = OPTION_GROUPS(&slab_options, &flame_options, &symbol_options, &grouping_options, USUAL_OPTIONS),
	.examples = "kblame slab --sort allocated_bytes perf.data\n"
		    "kblame slab --kallsyms kallsyms.txt --comm nginx ~/lttng-traces/web\n"
		    "kblame slab --folded perf.data | flamegraph.pl --countname bytes > slab.svg",
};

const struct command pages_command = {
	"pages", MEMORY_COMMAND,
	.summary = "Pages by task, call site, order and flags",
	.groups = OPTION_GROUPS(&page_size_options, &flame_options, &symbol_options, &grouping_options, USUAL_OPTIONS),
	.examples = "kblame pages --by tree perf.data\n"
		    "kblame pages --interval 1s --table page_totals --format csv perf.data",
};

const struct command leaks_command = {
	"leaks", MEMORY_COMMAND,
	.summary = "Kernel memory that is still held, by whom, and whether it grows",
	.groups = OPTION_GROUPS(&page_size_options, &leak_flame_options, &symbol_options,
				&grouping_options, USUAL_OPTIONS),
	.examples = "kblame leaks --by comm perf.data\n"
		    "kblame leaks --folded --comm nginx perf.data",
};
/* clang-format on */
