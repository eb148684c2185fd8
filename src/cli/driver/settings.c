#include "cli/driver/settings.h"

#include <unistd.h>

#include "base/outputs.h"
#include "base/text.h"
#include "output/whole_file.h"

#define MOST_JOBS 1024
#define SMALLEST_PAGE_BYTES KIB
#define LARGEST_PAGE_BYTES MIB

static struct error *parse_format(void *target, const char *value)
{
	*(const struct format **)target = format_named(value);
	return NULL;
}

struct error *option_limit(void *target, const char *value)
{
	struct report_settings *settings = target;
	uint64_t limit;

	TRY(option_number(&limit, value));
	settings->limit = (size_t)MIN(limit, SIZE_MAX);
	settings->has_limit = true;
	return NULL;
}

static struct error *parse_moment(void *target, const char *value)
{
	if (!moment_parse(value, target))
		return error_usage(
			"is not a time such as +1.5s, 12:00:00.5, '2026-01-31 12:00:00' or "
			"1234.567 on the trace's clock");
	return NULL;
}

static struct error *parse_ids(void *target, const char *value)
{
	CLEANUP(text_list_deinit) text_list words = { 0 };
	uint64_t id;

	text_split(value, ',', &words);
	VEC_FOR_EACH(word, &words) {
		if (!text_to_unsigned(*word, &id) || id > INT32_MAX)
			return error_usage("is not a list of ids such as 12,345");
		VEC_PUSH((id_list *)target, (int32_t)id);
	}
	return NULL;
}

static void add_cpu(void *list, uint32_t cpu)
{
	VEC_PUSH((id_list *)list, (int32_t)cpu);
}

static struct error *parse_cpus(void *target, const char *value)
{
	if (!text_parse_ranges(value, MOST_CPUS, add_cpu, target))
		return error_usage("is not a list of CPUs such as 0-3,8");
	return NULL;
}

static void list_groupings(const struct command *command, text_list *into)
{
	VEC_PUSH(into, memory_copy_text("thread"));
	for (const struct grouping *by = groupings; by->name; by++)
		VEC_PUSH(into, memory_copy_text(by->name));
}

static void add_groupings(struct buffer *help)
{
	for (const struct grouping *by = groupings; by->name; by++)
		buffer_format(help, ", %s%s", by[1].name ? "" : "or ", by->help ?: by->name);
}

static struct error *parse_grouping(void *target, const char *value)
{
	struct report_settings *settings = target;
	CLEANUP(text_list_deinit) text_list names = { 0 };

	list_groupings(NULL, &names);
	settings->request.by = grouping_named(value);
	settings->has_grouping = true;
	return text_list_has(&names, value) ? NULL : error_none_of("is none of", &names);
}

static struct error *parse_jobs(void *target, const char *value)
{
	uint64_t jobs;

	if (!text_to_unsigned(value, &jobs) || !jobs || jobs > MOST_JOBS)
		return error_usage("is not a number from 1 to %d", MOST_JOBS);
	*(unsigned *)target = (unsigned)jobs;
	return NULL;
}

static struct error *parse_arch(void *target, const char *value)
{
	CLEANUP(freep) char *name = text_in_lower_case(value);

	*(enum arch *)target = arch_from_name(name);
	if (!arch_from_name(name))
		return error_usage("is none of x86_64, i386, arm, arm64, riscv64, ppc64 and s390x");
	return NULL;
}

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

struct printer report_printer(const struct report_settings *settings)
{
	struct printer printer = { .format = settings->format ?: &text_format,
				   .out = { .fd = STDOUT_FILENO },
				   .style = style_for_stdout(),
				   .plan = &settings->request.plan,
				   .has_limit = settings->has_limit,
				   .limit = settings->limit,
				   .names_tables = settings->table_names.count };

	printer.style.wide = settings->wide;
	return printer;
}

struct error *report_print_whole(const struct report_settings *settings, struct printer *printer,
				 struct report *report)
{
	struct progress progress = { .out = &printer->out,
				     .wants_lines = settings->lami.wants_progress };

	printer->out.outlives_reader = true;
	lami_progress_show(&progress, 1);
	printer_open_window(printer, report->begin_ns, report->end_ns);
	return printer_report(printer, report);
}

void report_conclude(const struct report_settings *settings, const warning_list *warnings,
		     bool only_damage, int *ret_status)
{
	tell_warnings(warnings, only_damage);
	if (settings->strict && warning_list_has_damage(warnings))
		*ret_status = STATUS_CHECK_FAILED;
}

char *report_order(const struct report_settings *settings)
{
	struct buffer order = { 0 };

	VEC_FOR_EACH(column, &settings->sort_columns)
		buffer_format(&order, "%s,", *column);
	return buffer_take_text(&order);
}

void report_correct_trace_info(const struct report_settings *settings, struct trace_info *info)
{
	info->machine.page_size_bytes = settings->page_size_bytes ?: info->machine.page_size_bytes;
	if (settings->arch) {
		info->machine.arch = settings->arch;
		info->machine.page_size_bytes =
			info->machine.page_size_bytes ?: arch_page_size_bytes(settings->arch);
	}
}

struct error *report_refuse_trace_options(const struct report_settings *settings, const char *what)
{
	const char *option = settings->page_size_bytes		   ? "--page-size"
			     : settings->arch			   ? "--arch"
			     : settings->request.filters.all_tasks ? "--all-tasks"
								   : NULL;

	return option ? error_usage("%s applies to a trace, not to %s", option, what) : NULL;
}

struct error *report_plan_output(const struct report_settings *settings, const char *path)
{
	TRY(plan_output(path));
	/* They may be opened late, or by this command not at all. */
	input_at_path(settings->request.symbol_files.kallsyms);
	input_at_path(settings->request.symbol_files.vmlinux);
	return outputs_check();
}

void report_settings_deinit(void *opaque)
{
	struct report_settings *settings = opaque;

	request_deinit(&settings->request);
	text_list_deinit(&settings->table_names);
	text_list_deinit(&settings->sort_columns);
}

#define AT(member) offsetof(struct report_settings, member)

/* clang-format off */
#define FORMAT_OPTION \
	{ "format", 0, "FORMAT", "text (default), json, lami, or the rows of one table as jsonl or csv", \
	  parse_format, AT(format), .choices = "text json jsonl csv lami" }
#define TABLE_OPTION \
	{ "table", 0, "NAME", "only this table (repeatable)", option_list, AT(table_names), \
	  .list_choices = list_table_names }
#define LIMIT_OPTION(help) { "limit", 0, "N", help, option_limit, 0 }
#define WIDE_OPTION \
	{ "wide", 0, NULL, "in text, every column and nothing shortened", option_flag, AT(wide) }

#define TABLE_OPTIONS \
	TABLE_OPTION, \
	LIMIT_OPTION("rows per table; 0 is all (default: 10 in text, or all; logs are whole)"), \
	{ "sort", 0, "COL[,COL]", "order by JSON column names; +COL is rising, -COL falling", \
	  option_list, AT(sort_columns), .list_choices = list_column_names }, \
	WIDE_OPTION

const struct option_group output_options = { "Output", OPTIONS(FORMAT_OPTION, TABLE_OPTIONS) };

const struct option_group metric_output_options = { "Output", OPTIONS(
	{ "format", 0, "FORMAT", "text (default), json, lami, openmetrics, or one table as jsonl or csv",
	  parse_format, AT(format), .choices = "text json jsonl csv lami openmetrics" },
	TABLE_OPTIONS) };

const struct option_group log_output_options = { "Output", OPTIONS(
	FORMAT_OPTION, TABLE_OPTION, LIMIT_OPTION("stop after so many rows (default: all)"),
	WIDE_OPTION) };

const struct option_group query_output_options = { "Output", OPTIONS(
	FORMAT_OPTION, LIMIT_OPTION("stop after so many rows; 0 is all"), WIDE_OPTION) };

#define WINDOW_OPTIONS \
	{ "begin", 0, "TIME", "+1.5s from the start, a wall-clock time, or one on the trace's clock", \
	  parse_moment, AT(request.window.begin) }, \
	{ "end", 0, "TIME", "likewise", parse_moment, AT(request.window.end) }
#define INTERVAL_OPTION \
	{ "interval", 0, "DURATION", "one report for each, such as 500ms", option_positive_duration, \
	  AT(request.window.interval_ns) }
#define TID_OPTION { "tid", 0, "LIST", "only these threads", parse_ids, AT(request.filters.tids) }
#define PID_OPTION { "pid", 0, "LIST", "only these processes", parse_ids, AT(request.filters.pids) }
#define NAME_OPTIONS \
	{ "comm", 0, "LIST", "only tasks whose last name matches one of these globs", option_list, \
	  AT(request.filters.comms) }, \
	{ "cgroup", 0, "LIST", "only what is done in or below these cgroups: globs of paths or names", \
	  option_list, AT(request.filters.cgroups) }
#define COMMAND_OPTIONS \
	NAME_OPTIONS, \
	{ "all-tasks", 0, NULL, "not only the command that 'kblame record' ran", option_flag, \
	  AT(request.filters.all_tasks) }
#define CPU_OPTION \
	{ "cpu", 0, "LIST", "only these CPUs, such as 0-3,8", parse_cpus, AT(request.filters.cpus) }

const struct option_group selection_options = { "Selection", OPTIONS(
	WINDOW_OPTIONS, INTERVAL_OPTION, TID_OPTION, PID_OPTION, COMMAND_OPTIONS, CPU_OPTION) };

const struct option_group path_selection_options = { "Selection", OPTIONS(
	WINDOW_OPTIONS, INTERVAL_OPTION, TID_OPTION, PID_OPTION, COMMAND_OPTIONS) };

const struct option_group one_window_selection_options = { "Selection", OPTIONS(
	WINDOW_OPTIONS, TID_OPTION, PID_OPTION, COMMAND_OPTIONS, CPU_OPTION) };

const struct option_group process_selection_options = { "Selection", OPTIONS(
	WINDOW_OPTIONS, PID_OPTION, COMMAND_OPTIONS) };

const struct option_group result_selection_options = { "Selection, in each trace", OPTIONS(
	WINDOW_OPTIONS, COMMAND_OPTIONS) };

const struct option_group live_selection_options = { "Selection", OPTIONS(
	INTERVAL_OPTION, TID_OPTION, PID_OPTION, NAME_OPTIONS, CPU_OPTION) };

const struct option_group grouping_options = { "Grouping", OPTIONS(
	{ "by", 0, "WHAT", "a row per thread (default)", parse_grouping, 0,
	  .list_choices = list_groupings, .end_help = add_groupings }) };

const struct option_group latency_options = { "Latencies", OPTIONS(
	{ "top", 0, NULL, "the longest (outside text, 100 unless --limit is given)", option_flag, AT(top) },
	{ "hist", 0, NULL, "their distribution", option_flag, AT(histogram) },
	{ "log", 0, NULL, "each one, as it ends", option_flag, AT(log) },
	{ "min", 0, "DURATION", "count none that is shorter", option_duration, AT(request.bounds.min_ns) },
	{ "max", 0, "DURATION", "count none that is longer", option_positive_duration,
	  AT(request.bounds.max_ns) }) };

const struct option_group symbol_options = { "Symbols", OPTIONS(
	{ "kallsyms", 0, "FILE", "the traced boot's /proc/kallsyms (default: in or beside the trace)",
	  option_text, AT(request.symbol_files.kallsyms) },
	{ "vmlinux", 0, "FILE", "the traced kernel's image, for names, files and lines",
	  option_text, AT(request.symbol_files.vmlinux) },
	{ "symfs", 0, "DIR", "the traced machine's programs and libraries, for user stacks",
	  option_text, AT(request.symbol_files.symfs) }) };

const struct option_group page_size_options = { "Pages", OPTIONS(
	{ "page-size", 0, "SIZE", "the traced machine's, such as 64K, if the trace does not say",
	  parse_page_size, AT(page_size_bytes) }) };

const struct option_group lami_options = LAMI_OPTIONS(AT(lami));

const struct option_group reading_options = { "Reading", OPTIONS(
	{ "jobs", 0, "N", "threads (default: the CPUs available)", parse_jobs, AT(request.jobs) },
	{ "strict", 0, NULL, "exit with 3 if events were lost or the trace is damaged", option_flag,
	  AT(strict) },
	{ "arch", 0, "NAME", "the traced machine's, if the trace does not say", parse_arch, AT(arch),
	  .choices = "x86_64 i386 arm arm64 riscv64 ppc64 s390x", .checks_choices = true }) };
/* clang-format on */
