#include "base/text.h"
#include "cli/args/complete.h"
#include "cli/driver/report.h"

#define MOST_JOBS 1024

static struct error *parse_format(void *target, const char *value)
{
	*(const struct format **)target = format_named(value);
	return format_named(value) ? NULL
				   : error_usage("is none of text, json, jsonl, csv and lami");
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

static struct error *parse_grouping(void *target, const char *value)
{
	static const char *const names[] = { "thread", "process", "comm", "tree" };

	for (size_t by = 0; by < ARRAY_SIZE(names); by++) {
		if (text_equal(value, names[by])) {
			*(enum grouping *)target = (enum grouping)by;
			return NULL;
		}
	}
	return error_usage("is none of thread, process, comm and tree");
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

const struct option_group output_options = { "Output", OPTIONS(
	FORMAT_OPTION, TABLE_OPTION,
	LIMIT_OPTION("rows per table; 0 is all (default: 10 in text, or all; logs are whole)"),
	{ "sort", 0, "COL[,COL]", "order by JSON column names; +COL is rising, -COL falling",
	  option_list, AT(sort_columns), .list_choices = list_column_names },
	WIDE_OPTION) };

const struct option_group log_output_options = { "Output", OPTIONS(
	FORMAT_OPTION, TABLE_OPTION, LIMIT_OPTION("stop after so many rows (default: all)"),
	WIDE_OPTION) };

const struct option_group query_output_options = { "Output", OPTIONS(
	FORMAT_OPTION, LIMIT_OPTION("stop after so many rows; 0 is all"), WIDE_OPTION) };

#define WINDOW_OPTIONS \
	{ "begin", 0, "TIME", "+1.5s from the start, a wall-clock time, or one on the trace's clock", \
	  parse_moment, AT(request.begin) }, \
	{ "end", 0, "TIME", "likewise", parse_moment, AT(request.end) }
#define INTERVAL_OPTION \
	{ "interval", 0, "DURATION", "one report for each, such as 500ms", option_positive_duration, \
	  AT(request.interval_ns) }
#define TID_OPTION { "tid", 0, "LIST", "only these threads", parse_ids, AT(request.filters.tids) }
#define PID_OPTION { "pid", 0, "LIST", "only these processes", parse_ids, AT(request.filters.pids) }
#define COMMAND_OPTIONS \
	{ "comm", 0, "LIST", "only tasks whose last name matches one of these globs", option_list, \
	  AT(request.filters.comms) }, \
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

const struct option_group grouping_options = { "Grouping", OPTIONS(
	{ "by", 0, "WHAT", "a row per thread (default), process, comm, or tree with descendants",
	  parse_grouping, AT(request.by), .choices = "thread process comm tree" }) };

const struct option_group latency_options = { "Latencies", OPTIONS(
	{ "top", 0, NULL, "the longest (outside text, 100 unless --limit is given)", option_flag, AT(top) },
	{ "hist", 0, NULL, "their distribution", option_flag, AT(histogram) },
	{ "log", 0, NULL, "each one, as it ends", option_flag, AT(log) },
	{ "min", 0, "DURATION", "count none that is shorter", option_duration, AT(request.min_ns) },
	{ "max", 0, "DURATION", "count none that is longer", option_positive_duration,
	  AT(request.max_ns) }) };

const struct option_group lami_options = LAMI_OPTIONS(AT(lami));

const struct option_group reading_options = { "Reading", OPTIONS(
	{ "jobs", 0, "N", "threads (default: the CPUs available)", parse_jobs, AT(request.jobs) },
	{ "strict", 0, NULL, "exit with 3 if events were lost or the trace is damaged", option_flag,
	  AT(strict) },
	{ "arch", 0, "NAME", "the traced machine's, if the trace does not say", parse_arch, AT(arch),
	  .choices = "x86_64 i386 arm arm64 riscv64 ppc64 s390x" }) };
/* clang-format on */
