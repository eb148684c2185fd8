/* Every command, in the order of the help. */
#include "cli/commands/boot.h"
#include "cli/commands/compare.h"
#include "cli/commands/export.h"
#include "cli/commands/html.h"
#include "cli/commands/memory.h"
#include "cli/commands/periods.h"
#include "cli/commands/record.h"
#include "cli/commands/sample.h"
#include "cli/commands/why.h"
#include "cli/driver/report.h"
#include "cli/driver/results.h"

#define USUAL_OPTIONS \
	&selection_options, &period_window_options, &output_options, &reading_options, &lami_options

/* clang-format off */
const struct command summary_command = {
	"summary", REPORT_COMMAND,
	.summary = "One screen on everything that the trace holds (the default)",
	.groups = OPTION_GROUPS(&grouping_options, USUAL_OPTIONS, &symbol_options, &page_size_options,
				&saving_options),
	.examples = "kblame perf.data\n"
		    "kblame --begin +2s --end +3.5s ~/lttng-traces/build\n"
		    "kblame cpu --by tree --comm 'cc1*,make' trace.dat",
};

static const struct command info_command = {
	"info", REPORT_COMMAND,
	.summary = "What the trace is, what it holds and what it lost",
	.groups = OPTION_GROUPS(&output_options, &reading_options, &lami_options),
	.examples = "kblame info perf.data\n"
		    "kblame info --table event_counts --limit 0 perf.data",
};

static const struct option_group event_options = { "Events", OPTIONS(
	{ "name", 0, "LIST", "only events whose name matches one of these globs", option_list,
	  offsetof(struct report_settings, request.event_names) }) };

static const struct command events_command = {
	"events", REPORT_COMMAND,
	.summary = "The events themselves, with their fields",
	.groups = OPTION_GROUPS(&event_options, &selection_options, &period_window_options,
				&log_output_options, &reading_options, &lami_options),
	.examples = "kblame events --name 'sched_*' --cpu 2 --begin +1s --limit 50 perf.data\n"
		    "kblame events --comm nginx --format jsonl perf.data | jq .fields",
};

static const struct command cpu_command = {
	"cpu", REPORT_COMMAND,
	.summary = "CPU time by task and by CPU",
	.groups = OPTION_GROUPS(&grouping_options, USUAL_OPTIONS),
	.examples = "kblame cpu --by tree perf.data\n"
		    "kblame cpu --interval 1s --table cpus --format csv perf.data",
};

static const struct option_group blame_options = { "Culprits", OPTIONS(
	{ "blame", 0, NULL, "who held the CPU while each task waited", option_flag,
	  offsetof(struct report_settings, culprits) }) };

static const struct command sched_command = {
	"sched", REPORT_COMMAND,
	.summary = "Who waited for a CPU, and each task's time by state",
	.groups = OPTION_GROUPS(&blame_options, &latency_options, &grouping_options, USUAL_OPTIONS),
	.examples = "kblame sched --top perf.data\n"
		    "kblame sched --comm 'audio*' --log --min 2ms perf.data",
};

static const struct command irq_command = {
	"irq", REPORT_COMMAND,
	.summary = "Time in hard interrupts, softirqs and vectors",
	.groups = OPTION_GROUPS(&latency_options, USUAL_OPTIONS),
	.examples = "kblame irq --cpu 3 perf.data\n"
		    "kblame irq --top --hist perf.data",
};

static const struct option_group lock_options = { "Culprits", OPTIONS(
	{ "locks", 0, NULL, "contended futexes, with their waiters and wakers", option_flag,
	  offsetof(struct report_settings, culprits) }) };

static const struct command syscalls_command = {
	"syscalls", REPORT_COMMAND,
	.summary = "System calls: counts, times and errors",
	.groups = OPTION_GROUPS(&lock_options, &latency_options, &grouping_options, USUAL_OPTIONS),
	.examples = "kblame syscalls --by comm --sort errors perf.data\n"
		    "kblame syscalls --pid 1234 --log --min 10ms perf.data",
};

static const struct command io_command = {
	"io", REPORT_COMMAND,
	.summary = "Who read or wrote which file, disk or socket, and how long it took",
	.groups = OPTION_GROUPS(&latency_options, &grouping_options, USUAL_OPTIONS),
	.examples = "kblame io --by process ~/lttng-traces/build\n"
		    "kblame io --comm postgres --top perf.data\n"
		    "kblame io --table disks --interval 1s --format csv perf.data",
};

const struct command *const commands[] = {
	&summary_command,
	&why_command,
	&cpu_command,
	&sched_command,
	&irq_command,
	&syscalls_command,
	&io_command,
	&boot_command,
	&html_command,
	&record_command,
	&pages_command,
	&slab_command,
	&leaks_command,
	&pressure_command,
	&kmem_command,
	&periods_command,
	&sample_command,
	&diff_command,
	&check_command,
	&merge_command,
	&export_command,
	&sql_command,
	&info_command,
	&events_command,
	&pybootchartgui_command,
	NULL,
};
/* clang-format on */
