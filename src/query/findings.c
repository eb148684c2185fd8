#include "query/findings.h"

#include <inttypes.h>

#include "base/amounts.h"
#include "base/text.h"

/* Below these, nothing is worth a reader's first look. */
#define STARVED_NS (100 * NS_PER_MS)
#define STARVED_TIMES_ITS_RUN 2
#define LONG_WAIT_NS (100 * NS_PER_MS)
#define SLOW_CALL_NS (100 * NS_PER_MS)
#define SLAB_GROWTH_BYTES MIB
#define SLAB_KEPT_SHARE 0.25
#define STORM_SHARE 0.2
#define STORM_NS (10 * NS_PER_MS)
#define STALL_NS (50 * NS_PER_MS)

/* Calls that nobody makes in order to wait. */
#define PROMPT_CALLS                                                                           \
	"fsync fdatasync sync syncfs sync_file_range msync stat lstat fstat newfstatat statx " \
	"unlink unlinkat rename renameat renameat2 mkdir mkdirat rmdir getdents64 ftruncate "  \
	"fallocate mmap munmap mprotect madvise brk mlock clone fork execve close"

/* clang-format off */
const struct table_spec findings_table = {
	"findings", "Findings", ROWS_OF(finding_row), .order = COLUMNS(rank), .shape = SHAPE_FIXED,
	.leads_text = true, .hidden_when_empty = true,
};
/* clang-format on */

/* The worst of its kind. Severity is how many times over its threshold it is. */
struct finding {
	const char *code;
	double severity;
	struct buffer message, command;
	struct filters filters; /* those of the report that the command needs too; borrowed */
};

struct row {
	const struct table *table;
	const struct cell *cells;
};

struct search {
	const struct report *report;
	const struct outcome *outcome;
	VEC(struct finding) found;
	struct map cpu_rows; /* by task and name_key() */
	struct intern_pool names;
	bool doubts_waits;
};

static struct cell cell_at(struct row row, const char *column)
{
	int at = table_find_column(row.table, column);

	return at < 0 ? cell_unknown() : row.cells[at];
}

static uint64_t number_at(struct row row, const char *column)
{
	return cell_at(row, column).integer;
}

static const char *text_at(struct row row, const char *column)
{
	struct cell cell = cell_at(row, column);

	return cell.type == CELL_TEXT ? cell.text : "?";
}

static double times(uint64_t amount, uint64_t threshold)
{
	return (double)amount / (double)threshold;
}

/* NULL unless it is past its threshold, and worse than the others of its kind. */
static struct finding *propose(struct search *search, const char *code, double severity)
{
	struct finding *finding = NULL;

	VEC_FOR_EACH(known, &search->found)
		finding = text_equal(known->code, code) ? known : finding;
	if (severity < 1 || (finding && finding->severity >= severity))
		return NULL;
	finding = finding ?: VEC_ADD(&search->found);
	finding->code = code;
	finding->severity = severity;
	finding->filters = search->outcome->filters;
	finding->message.size = finding->command.size = 0;
	return finding;
}

/* --comm takes a list of globs, in which some characters do not stand for themselves. */
static void add_glob(struct buffer *into, const char *comm)
{
	CLEANUP(freep) char *glob = memory_copy_text(comm);

	for (char *at = glob; (at = strpbrk(at, ",*[\\"));)
		*at = '?';
	add_shell_word(into, glob);
}

/* Starts the message with the row's task, and gives the command the option that selects it. */
static void name_task(struct finding *finding, struct row row, const char *command)
{
	const char *id = cell_at(row, "tid").type ? "tid" : cell_at(row, "pid").type ? "pid" : NULL;

	struct filters *filters = &finding->filters;

	/* A row of several tasks holds only those that the other filters chose. */
	if (cell_at(row, "tid").type)
		*filters = (struct filters){ .cpus = filters->cpus };
	*(id ? &filters->pids.count : &filters->comms.count) = 0;
	buffer_add_text(&finding->message, text_at(row, "comm"));
	buffer_format(&finding->command, "%s --%s ", command, id ?: "comm");
	if (!id) {
		add_glob(&finding->command, text_at(row, "comm"));
		return;
	}
	buffer_format(&finding->message, " %" PRIu64, number_at(row, id));
	buffer_add_unsigned(&finding->command, number_at(row, id));
}

static void say(struct finding *finding, const char *before, void (*add)(struct buffer *, uint64_t),
		uint64_t amount)
{
	buffer_add_text(&finding->message, before);
	add(&finding->message, amount);
}

/* Rows by comm have no task. */
static uint32_t name_key(struct search *search, struct row row)
{
	return cell_at(row, "task").type ? 0 : intern_text(&search->names, text_at(row, "comm"));
}

static void index_cpu_time(struct search *search, struct row row)
{
	map_set(&search->cpu_rows, number_at(row, "task"), name_key(search, row),
		(uint32_t)((size_t)(row.cells - row.table->cells.items) /
			   row.table->columns.count));
}

/* Where most switches are missing, a task that seems to wait has probably run unseen. */
static void judge_switches(struct search *search, struct row row)
{
	if (number_at(row, "unknown_ns") > number_at(row, "busy_ns") + number_at(row, "idle_ns"))
		VEC_FOR_EACH(warning, &search->outcome->warnings)
			search->doubts_waits |= text_equal(warning->code, "unknown_cpu_time");
}

static void find_starved(struct search *search, struct row row)
{
	uint32_t found = map_get(&search->cpu_rows, number_at(row, "task"), name_key(search, row));
	uint64_t wait_ns = number_at(row, "wait_ns");

	if (search->doubts_waits)
		return;

	const struct table *cpu = report_find(search->report, "cpu_threads");
	uint64_t ran_ns = found == MAP_MISSING
				  ? 0
				  : number_at((struct row){ cpu, table_row(cpu, found) }, "cpu_ns");
	struct finding *finding =
		wait_ns / STARVED_TIMES_ITS_RUN >= ran_ns
			? propose(search, "starved_task", times(wait_ns, STARVED_NS))
			: NULL;
	if (!finding)
		return;
	/* A path is one thread's, and crosses CPUs. */
	name_task(finding, row,
		  cell_at(row, "tid").type && !search->outcome->filters.cpus.count ? "why"
										   : "sched");
	say(finding, " waited ", add_duration, wait_ns);
	say(finding, " for a CPU, and ran ", add_duration, ran_ns);
}

static void find_long_wake_up(struct search *search, struct row row)
{
	uint64_t ns = number_at(row, "wakeup_wait_max_ns");
	struct finding *finding = search->doubts_waits
					  ? NULL
					  : propose(search, "slow_wakeup", times(ns, LONG_WAIT_NS));

	if (!finding)
		return;
	name_task(finding, row, "why --worst wakeup");
	if (search->outcome->filters.cpus.count)
		buffer_format(&finding->command, " --max %" PRIu64 "ns", ns);
	say(finding, " once waited ", add_duration, ns);
	buffer_add_text(&finding->message, " for a CPU after waking");
}

/* The task's worst call of all may be a harmless wait, so the list is cut to this one's length. */
static void report_slow_call(struct search *search, struct row row, const char *command,
			     const char *what)
{
	uint64_t ns = number_at(row, "max_ns");
	struct finding *finding = propose(search, "slow_call", times(ns, SLOW_CALL_NS));

	if (!finding)
		return;
	name_task(finding, row, command);
	buffer_format(&finding->command, " --max %" PRIu64 "ns", ns);
	say(finding, " spent ", add_duration, ns);
	buffer_format(&finding->message, " in one %s", what);
}

static void find_slow_call(struct search *search, struct row row)
{
	if (number_at(row, "max_ns") >= SLOW_CALL_NS &&
	    text_in_words(text_at(row, "syscall"), PROMPT_CALLS))
		report_slow_call(search, row, "why --worst syscall", text_at(row, "syscall"));
}

static void find_slow_file(struct search *search, struct row row)
{
	if (number_at(row, "max_ns") < SLOW_CALL_NS || !text_equal(text_at(row, "type"), "file"))
		return;

	CLEANUP(freep) char *what = memory_format("call on %s", text_at(row, "path"));
	report_slow_call(search, row, "why --worst syscall", what);
}

static void find_slab_growth(struct search *search, struct row row)
{
	uint64_t allocated = number_at(row, "allocated_bytes");
	uint64_t gone = number_at(row, "released_bytes") + number_at(row, "retired_bytes");

	gone += number_at(row, "unconfirmed_bytes");

	uint64_t grown = allocated - MIN(gone, allocated);

	if (!cell_at(row, "live_bytes").type || (double)grown < SLAB_KEPT_SHARE * (double)allocated)
		return;

	struct finding *finding =
		propose(search, "growing_memory", times(grown, SLAB_GROWTH_BYTES));
	if (!finding)
		return;
	name_task(finding, row, "leaks");
	say(finding, " holds ", add_size, number_at(row, "held_bytes"));
	say(finding, " of slab, ", add_size, grown);
	buffer_add_text(&finding->message, " more than at the start");
}

static void find_storm(struct search *search, struct row row)
{
	double share = cell_to_double(cell_at(row, "share"));
	struct finding *finding = number_at(row, "total_ns") >= STORM_NS
					  ? propose(search, "interrupt_storm", share / STORM_SHARE)
					  : NULL;

	if (!finding)
		return;
	buffer_format(&finding->message, "interrupts took %.0f%% of CPU %" PRIu64, share * 100,
		      number_at(row, "cpu"));
	finding->filters.cpus.count = 0;
	buffer_format(&finding->command, "irq --cpu %" PRIu64, number_at(row, "cpu"));
}

static void find_stalls(struct search *search, struct row row)
{
	uint64_t ns = number_at(row, "stall_ns");
	struct finding *finding = propose(search, "memory_stalls", times(ns, STALL_NS));

	if (!finding)
		return;
	name_task(finding, row, "pressure");
	say(finding, " stalled ", add_duration, ns);
	buffer_add_text(&finding->message, " for memory");
}

/* These two come first, whatever else there is. */
static void find_oom_kill(struct search *search, struct row row)
{
	struct finding *finding = propose(search, "oom_kill", 1e17);

	if (!finding)
		return;
	name_task(finding, row, "pressure");
	buffer_add_text(&finding->message, " was killed for lack of memory");
}

static void find_losses(struct search *search)
{
	const struct outcome *outcome = search->outcome;
	bool has_losses = search->report->is_last && warning_list_has_damage(&outcome->warnings);
	struct finding *finding = has_losses ? propose(search, "lost_events", 1e18) : NULL;

	if (!finding)
		return;
	/* The command counts those of the whole trace. */
	bool has_count = outcome->lost_events && !search->outcome->asked.begin.kind &&
			 !search->outcome->asked.end.kind;
	if (has_count)
		say(finding, "the trace lost ", add_count, outcome->lost_events);
	buffer_format(&finding->message, "%s events, so figures are too low",
		      has_count ? "" : "the trace lacks some");
	finding->filters = (struct filters){ 0 };
	buffer_add_text(&finding->command, "info");
}

static int compare_findings(const void *a, const void *b)
{
	const struct finding *left = a, *right = b;

	return COMPARE(right->severity, left->severity) ?: strcmp(left->code, right->code);
}

static void add_row(struct table *table, const struct search *search, struct finding *finding)
{
	const char *path = search->outcome->info->path;
	CLEANUP(buffer_deinit) struct buffer command = { 0 };

	buffer_format(&command, "kblame %s ", buffer_text(&finding->command));
	if (text_after(buffer_text(&finding->command), "why"))
		finding->filters.cpus.count = 0;
	else if (search->outcome->by &&
		 !text_in_words(finding->code, "lost_events interrupt_storm"))
		add_shell_option(&command, "by",
				 search->outcome->by->is_tree ? "process"
							      : search->outcome->by->name);
	filters_spell(&command, &finding->filters);
	if ((search->outcome->asked.begin.kind || search->outcome->asked.end.kind ||
	     window_is_cut_up(&search->outcome->asked)) &&
	    !text_equal(finding->code, "lost_events"))
		buffer_format(&command, "--begin +%" PRIu64 "ns --end +%" PRIu64 "ns ",
			      search->report->begin_ns - search->outcome->trace_begin_ns,
			      search->report->end_ns - search->outcome->trace_begin_ns);
	buffer_add_text(&command, path[0] == '-' && path[1] ? "./" : "");
	add_shell_word(&command, path);
	TABLE_ADD(table, finding_row, .rank = cell_unsigned(table->row_count + 1),
		  .code = cell_text(finding->code),
		  .message = cell_text(buffer_text(&finding->message)),
		  .command = cell_text(buffer_text(&command)));
}

const struct finding_source finding_sources[] = {
	{ "starved_task", "sched_threads", "wait_ns" },
	{ "slow_wakeup", "sched_threads", "wakeup_wait_max_ns" },
	{ "slow_call", "syscalls", "max_ns" },
	{ "growing_memory", "slab_threads", "live_bytes" },
	{ "interrupt_storm", "irq_cpus", "total_ns" },
	{ "memory_stalls", "pressure_threads", "stall_ns" },
	{ "oom_kill", "oom_kills", "comm" },
	{ NULL },
};

struct table *findings_from(const struct report *report, const struct outcome *outcome)
{
	static const struct {
		const char *table;
		void (*look)(struct search *search, struct row row);
	} rules[] = {
		{ "cpu_totals", judge_switches },     { "cpu_threads", index_cpu_time },
		{ "sched_threads", find_starved },    { "sched_threads", find_long_wake_up },
		{ "syscalls", find_slow_call },	      { "io_files", find_slow_file },
		{ "slab_threads", find_slab_growth }, { "irq_cpus", find_storm },
		{ "pressure_threads", find_stalls },  { "oom_kills", find_oom_kill },
	};
	struct search search = { report, outcome };
	struct table *findings = table_new(&findings_table);

	find_losses(&search);
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		const struct table *table = report_find(report, rules[i].table);

		/* The rows of a tree are no one task's. */
		if (!table || table_find_column(table, "parent_node") >= 0)
			continue;
		for (size_t row = 0; row < table->row_count; row++)
			rules[i].look(&search, (struct row){ table, table_row(table, row) });
	}
	VEC_SORT(&search.found, compare_findings);
	VEC_FOR_EACH(finding, &search.found) {
		if (findings->row_count < MOST_FINDINGS)
			add_row(findings, &search, finding);
		buffer_deinit(&finding->message);
		buffer_deinit(&finding->command);
	}
	VEC_FREE(&search.found);
	map_deinit(&search.cpu_rows);
	intern_pool_deinit(&search.names);
	return findings;
}
