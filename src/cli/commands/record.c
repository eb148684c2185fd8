#include "cli/commands/record.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/driver/report.h"
#include "read/perf/counters.h"

#define SUGGESTED_GROWTH 4
/* The events of `top` and `watch`. */
#define LIGHT "light"

struct kind_set record_kinds_of_command(const char *command)
{
	const struct topic *topic = topic_named(text_equal(command, LIGHT) ? "top" : command);
	struct kind_set kinds = NO_KINDS;

	if (topic && topic->records)
		return *topic->records;
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		if (text_equal((*analysis)->topic->name, command)) {
			kinds_add(&kinds, analysis_kinds(*analysis));
			kinds_add(&kinds, (*analysis)->may_read);
		} else if (analysis_serves(*analysis, topic)) {
			kinds_add(&kinds,
				  kinds_without(analysis_kinds(*analysis), (*analysis)->may_read));
		}
	return kinds;
}

/* In the order of the help, but what looks back over the others' events comes after them. */
static void list_topics(enum topic_recording least, enum topic_recording most, text_list *into)
{
	for (int own_pass = 0; own_pass < 2; own_pass++) {
		for (const struct command *const *command = all_commands(); *command; command++) {
			const struct topic *topic = topic_named((*command)->name ?: "");

			if (topic && topic->needs_own_pass == own_pass &&
			    topic->recording >= least && topic->recording <= most)
				VEC_PUSH(into, memory_copy_text(topic->name));
		}
	}
}

void record_list_analyses(const struct command *command, text_list *into)
{
	list_topics(RECORD_IF_NAMED, RECORD_WITH_TASKS_ONLY, into);
	VEC_PUSH(into, memory_copy_text(LIGHT));
	VEC_PUSH(into, memory_copy_text("all"));
}

static void add_left_out(struct buffer *help)
{
	CLEANUP(text_list_deinit) text_list names = { 0 };

	list_topics(RECORD_WITH_ALL, RECORD_WITH_ALL, &names);
	VEC_FOR_EACH(name, &names)
		buffer_format(help, "%s%s", *name, name == &VEC_LAST(&names) ? ")" : ", ");
}

struct error *record_parse_analyses(void *target, const char *value)
{
	CLEANUP(text_list_deinit) text_list names = { 0 }, known = { 0 };

	record_list_analyses(NULL, &known);
	text_split(value, ',', &names);
	VEC_FOR_EACH(name, &names) {
		if (text_equal(*name, "all"))
			list_topics(RECORD_WITH_ALL, RECORD_WITH_TASKS_ONLY, target);
		else if (kinds_any(record_kinds_of_command(*name)))
			text_split(*name, ',', target);
		else
			return error_none_of("is not a list of", &known);
	}
	return NULL;
}

/* Under either of its names, a counter is read once. */
static void add_counter(text_list *list, const struct perf_counter *counter)
{
	const char *name = perf_counter_by_config(counter->type, counter->config)->name;

	VEC_FOR_EACH(listed, list)
		if (text_equal(*listed, name))
			return;
	VEC_PUSH(list, memory_copy_text(name));
}

static struct error *parse_counters(void *target, const char *value)
{
	CLEANUP(text_list_deinit) text_list names = { 0 };
	CLEANUP(buffer_deinit) struct buffer known = { 0 };

	for (const struct perf_counter *counter = perf_counters; counter->name; counter++)
		buffer_format(&known, "%s%s", known.size ? ", " : "", counter->name);
	text_split(value, ',', &names);
	VEC_FOR_EACH(name, &names) {
		const struct perf_counter *counter = perf_counter_by_name(*name);

		if (!counter)
			return error_usage("is none of %s", buffer_text(&known));
		add_counter(target, counter);
	}
	return NULL;
}

static void list_counters(const struct command *command, text_list *into)
{
	for (const struct perf_counter *counter = perf_counters; counter->name; counter++)
		VEC_PUSH(into, memory_copy_text(counter->name));
}

static struct error *parse_pids(void *target, const char *value)
{
	CLEANUP(text_list_deinit) text_list words = { 0 };
	uint64_t pid;

	text_split(value, ',', &words);
	VEC_FOR_EACH(word, &words) {
		if (!text_to_unsigned(*word, &pid) || !pid || pid > INT32_MAX)
			return error_usage("is not a list of process ids such as 12,345");
		if (!pid_list_has(target, (pid_t)pid))
			VEC_PUSH((pid_list *)target, (pid_t)pid);
	}
	return NULL;
}

void record_settings_deinit(void *opaque)
{
	struct record_settings *settings = opaque;

	VEC_FREE(&settings->request.pids);
	text_list_deinit(&settings->request.counters);
	text_list_deinit(&settings->analyses);
}

static struct error *check_options(const struct record_settings *settings)
{
	const struct record_request *request = &settings->request;

	if (request->path && (!*request->path || text_equal(request->path, "-")))
		return error_usage("--output needs the name of a file; a pipe will not do");
	if (request->tasks_only && !request->command && !request->pids.count)
		return error_usage("--tasks-only needs a command or --pid");
	if (request->tasks_only && request->counters.count)
		return error_usage("--counter reads each CPU's counters, so not with --tasks-only");
	if (request->tasks_only && settings->analyses.count == 1 &&
	    text_equal(settings->analyses.items[0], "irq"))
		return error_usage("interrupts belong to no task, so --tasks-only records none");
	if (request->snapshot_bytes && request->buffer_bytes)
		return error_usage(
			"--snapshot sets the size of the buffers; leave out --buffer-size");
	if (settings->uses_lttng && request->arguments)
		return error_usage("LTTng has no equivalent of --arguments");
	if (settings->uses_lttng && (request->tasks_only || request->compress))
		return error_usage("LTTng has no equivalent of %s",
				   request->compress ? "--compress" : "--tasks-only");
	return NULL;
}

void record_spare_probes(struct kind_set *kinds)
{
	/* Only an analysis that follows descriptors is worth those. */
	kinds->has[EV_SYSCALL_DETAIL] &= kinds->has[EV_KNOWN_FD];
	kinds->has[EV_KILLABLE_SLEEP] &= !kinds->has[EV_SLEEP_SITE];
}

static void complete_request(struct record_settings *settings)
{
	struct record_request *request = &settings->request;

	if (!settings->analyses.count)
		list_topics(request->tasks_only ? RECORD_WITH_TASKS_ONLY : RECORD_BY_DEFAULT,
			    RECORD_WITH_TASKS_ONLY, &settings->analyses);
	VEC_FOR_EACH(name, &settings->analyses) {
		struct kind_set kinds = record_kinds_of_command(*name);

		kinds_add(&request->kinds, kinds);
		/* The kernel's memory is put down to the kernel's functions. */
		request->user_stacks |= request->stacks &&
					!kinds_overlap(kinds, KINDS(EV_SLAB_ALLOC, EV_PAGE_ALLOC));
	}
	record_spare_probes(&request->kinds);
	request->kinds.has[EV_FUTEX_OWNER] |=
		request->stacks && request->kinds.has[EV_KNOWN_FUTEX_WAIT];
	request->kinds.has[EV_ARGUMENTS] = request->arguments;
	request->path = request->path ?: settings->uses_lttng ? "kblame-trace" : "kblame.data";
	request->tell = tell_plainly;
}

static void tell_of_distortion(const struct record_settings *settings, struct own_cost cost)
{
	CLEANUP(buffer_deinit) struct buffer span = { 0 };

	if (cost.cost_ns < LEAST_NOTABLE_COST_NS)
		return;
	add_duration(&span, cost.span_ns);
	tell("recording took at least %" PRIu64 "%% of a CPU for %s, which may have distorted the "
	     "result: what causes many events was slowed the most%s",
	     cost.cost_ns * 100 / cost.span_ns, buffer_text(&span),
	     settings->request.kinds.has[EV_SYSCALL_ENTRY] ||
			     settings->request.kinds.has[EV_IRQ_ENTRY]
		     ? "; '--for " LIGHT "' costs less"
		     : "");
}

static void tell_result(const struct record_request *request, const struct record_result *result)
{
	CLEANUP(buffer_deinit) struct buffer text = { 0 };
	struct stat status;

	if (stat(request->path, &status) == 0 && S_ISREG(status.st_mode)) {
		buffer_add_text(&text, " (");
		add_size(&text, (uint64_t)status.st_size);
		buffer_add_text(&text, ")");
	}
	tell("wrote %s%s", request->path, buffer_text(&text));
	if (result->dropped_stacks) {
		text.size = 0;
		add_count(&text, result->dropped_stacks);
		tell("unwinding fell behind, and %s stacks were dropped; record with a larger "
		     "--buffer-size, or fewer tasks with --tasks-only",
		     buffer_text(&text));
	}
	if (!result->lost_events)
		return;

	uint64_t larger_bytes = result->buffer_bytes * SUGGESTED_GROWTH;
	bool is_small = larger_bytes < MIB;
	text.size = 0;
	add_count(&text, result->lost_events);
	tell("%s events were lost; record with --buffer-size %" PRIu64 "%c, or less with --for",
	     buffer_text(&text), larger_bytes / (is_small ? KIB : MIB), is_small ? 'K' : 'M');
}

static struct error *print_summary(const char *path)
{
	CLEANUP(report_settings_deinit) struct report_settings settings = { 0 };
	int status = 0;
	struct error *error = report_on_trace(&settings, "summary", path, &status);

	/* Nobody reads the summary, but the command's status still counts. */
	if (error && error->kind == ERROR_CANCELLED)
		error_free(TAKE(error));
	return error;
}

struct error *record_command_line(struct record_settings *settings, char *const *command,
				  int *ret_status)
{
	struct record_request *request = &settings->request;
	struct record_result result = { 0 };

	request->command = *command ? command : NULL;
	TRY(check_options(settings));
	complete_request(settings);

	struct error *error =
		(settings->uses_lttng ? record_with_lttng : record_with_perf)(request, &result);
	*ret_status = result.exit_status;
	if (result.has_trace)
		tell_result(request, &result);
	tell_of_distortion(settings, result.cost);
	return error || settings->omits_summary ? error : print_summary(request->path);
}

static struct error *run(struct invocation *invocation)
{
	return record_command_line(invocation->settings, invocation->operands.items,
				   &invocation->status);
}

#define AT(member) offsetof(struct record_settings, member)

/* clang-format off */
static const struct option_group what_options = { "What to record", OPTIONS(
	{ "for", 0, "LIST", "such as cpu,io,why, light or all (default: all but ",
	  record_parse_analyses, AT(analyses), .list_choices = record_list_analyses, .end_help = add_left_out },
	{ "duration", 0, "DURATION", "stop after this long, such as 10s", option_positive_duration,
	  AT(request.duration_ns) },
	{ "pid", 0, "LIST", "running processes to report on, in place of a command", parse_pids,
	  AT(request.pids) },
	{ "tasks-only", 0, NULL, "only the command or --pid and descendants, not the whole system",
	  option_flag, AT(request.tasks_only) },
	{ "stacks", 0, NULL, "sample running tasks, and add stacks where tasks block and wake", option_flag, AT(request.stacks) },
	{ "arguments", 0, NULL, "store the arguments of processes, which can hold secrets",
	  option_flag, AT(request.arguments) },
	{ "counter", 0, "NAME", "read a counter such as cycles at each switch (repeatable)",
	  parse_counters, AT(request.counters), .list_choices = list_counters }) };

static const struct option_group how_options = { "How", OPTIONS(
	{ "output", 'o', "FILE", "default: kblame.data, or the directory kblame-trace with --lttng",
	  option_text, AT(request.path) },
	{ "compress", 'z', NULL, "compress with zstd", option_flag, AT(request.compress) },
	{ "snapshot", 0, "SIZE", "keep only the newest events; write them on SIGUSR2 and at the end",
	  option_size, AT(request.snapshot_bytes) },
	{ "buffer-size", 0, "SIZE", "for each CPU (default: up to 16M)", option_size,
	  AT(request.buffer_bytes) },
	{ "lttng", 0, NULL, "record with the installed LTTng", option_flag, AT(uses_lttng) },
	{ "no-summary", 0, NULL, "do not print the summary", option_flag, AT(omits_summary) }) };

const struct command record_command = {
	"record",
	.operands = "[-- COMMAND...]",
	.summary = "Record a command, or the whole system, and print the summary",
	.examples = "sudo kblame record -- make\n"
		    "sudo kblame record --tasks-only --pid 1234 --duration 10s\n"
		    "sudo kblame record --for slab,pages --stacks -o leak.data -- ./server",
	.groups = OPTION_GROUPS(&what_options, &how_options),
	.runs_a_program = true,
	.settings_size = sizeof(struct record_settings),
	.run = run,
	.deinit_settings = record_settings_deinit,
};
/* clang-format on */
