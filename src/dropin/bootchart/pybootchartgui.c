/* bootchart2's renderer: its flags, file names and exit statuses, with our chart. */
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands/boot.h"
#include "output/escape.h"
#include "output/whole_file.h"

#define USUAL_ARCHIVE "/var/log/bootchart.tgz"
#define STATUS_PARSE_ERROR 2

struct renderer_settings {
	struct boot_settings common;
	const char *format, *output, *marks_path;
	bool prints_boot_time, is_quiet, is_very_quiet, is_verbose;
};

static struct error *refuse_window(void *target, const char *value)
{
	return error_usage("is not supported: use '-f svg', and open the file in a browser");
}

static enum chart_format choose_format(const struct renderer_settings *settings)
{
	const char *dot = settings->output ? strrchr(settings->output, '.') : NULL;
	enum chart_format format = chart_format_named(settings->format ?: dot ? dot + 1 : "");

	return format == CHART_FORMAT_COUNT ? CHART_PNG : format;
}

/* In a directory, the chart is named after the input if there is only one. */
static char *choose_path(const struct renderer_settings *settings, char *const *inputs)
{
	const char *extension = chart_format_names[settings->common.style.format];

	if (!settings->output)
		return memory_format("bootchart.%s", extension);
	if (!path_is_directory(settings->output))
		return memory_copy_text(settings->output);

	CLEANUP(freep) char *input = memory_copy_text(inputs[1] ? "bootchart" : inputs[0]);
	for (size_t length = strlen(input); length > 1 && input[length - 1] == '/';)
		input[--length] = '\0';

	const char *name = basename(input);
	size_t length = text_length_before(name, ".tar.gz") ?: text_length_before(name, ".tgz") ?:
			text_length_before(name, ".tar")    ?: strlen(name);
	return memory_format("%s/%.*s.%s", settings->output, (int)length, name, extension);
}

static struct error *analyse(struct renderer_settings *settings, char *const *inputs)
{
	struct request *request = &settings->common.report.request;
	CLEANUP(source_freep) struct source *source = NULL;
	CLEANUP(outcome_deinit) struct outcome outcome = { 0 };

	settings->common.boot.wants_chart = true;
	plan_add_options(&request->plan, &boot_analysis, &settings->common.boot);
	TRY(report_plan(&settings->common.report, "boot"));
	request->plan.tables.count = 0;
	if (inputs[1] || (boot_file_has_samples(inputs[0]) && path_is_file(inputs[0])))
		TRY(source_open_boot_logs(inputs, &source));
	else
		TRY(source_open_boot_or_trace(inputs[0], &source));
	TRY(analyses_run(source, request, &(struct run_sink){ 0 }, &outcome));
	if (!settings->is_very_quiet)
		tell_warnings(&outcome.warnings, false);
	return NULL;
}

static void add_mark(struct buffer *into, const struct boot_chart *chart, uint64_t time_ns)
{
	if (time_ns != NEVER)
		buffer_add_unsigned(into, (time_ns - chart->origin_ns) / NS_PER_MS);
	buffer_add_char(into, '\n');
}

static struct error *write_marks(const struct boot_chart *chart, const char *path)
{
	CLEANUP(buffer_deinit) struct buffer lines = { 0 };

	add_mark(&lines, chart, chart->landmarks.idle_ns);
	VEC_FOR_EACH(mark, &chart->landmarks.marks)
		add_mark(&lines, chart, mark->time_ns);
	return write_whole_file(path, &lines);
}

static void add_boot_time(struct buffer *into, const struct boot_chart *chart)
{
	uint64_t end_ns = MIN(chart->landmarks.idle_ns, chart->end_ns);
	uint64_t hundredths = (end_ns - chart->origin_ns) / (10 * NS_PER_MS);

	buffer_format(into, "%02" PRIu64 ":%02" PRIu64 ".%02" PRIu64 "\n", hundredths / 6000,
		      hundredths / 100 % 60, hundredths % 100);
}

static struct error *write_results(const struct renderer_settings *settings, const char *path)
{
	const struct boot_chart *chart = settings->common.boot.chart;
	CLEANUP(stream_deinit) struct stream out = { .fd = STDOUT_FILENO };

	if (settings->is_verbose)
		buffer_format(&out.pending, "%zu processes in %zu rows\n", chart->process_count,
			      chart->rows.count);
	if (settings->marks_path)
		TRY(write_marks(chart, settings->marks_path));
	if (settings->prints_boot_time)
		add_boot_time(&out.pending, chart);
	else
		TRY(write_chart(chart, &settings->common.style, path));
	if (!settings->prints_boot_time && !settings->is_quiet && !settings->is_very_quiet) {
		buffer_add_text(&out.pending, "bootchart written to '");
		add_printable(&out.pending, path);
		buffer_add_text(&out.pending, "'\n");
	}
	stream_flush(&out);
	return stream_error(&out);
}

static struct error *run_renderer(struct invocation *invocation)
{
	static char *const usual[] = { USUAL_ARCHIVE, NULL };
	struct renderer_settings *settings = invocation->settings;
	char *const *inputs = invocation->operands.count ? invocation->operands.items : usual;

	settings->common.style.format = choose_format(settings);

	CLEANUP(freep) char *path = choose_path(settings, inputs);
	if (!settings->prints_boot_time)
		TRY(plan_output(path));
	TRY(plan_output(settings->marks_path));
	invocation->status = STATUS_PARSE_ERROR;
	TRY(analyse(settings, inputs));
	invocation->status = STATUS_SUCCESS;
	return write_results(settings, path);
}

#define AT(member) offsetof(struct renderer_settings, member)

/* clang-format off */
static const struct option_group renderer_options = { "Options", OPTIONS(
	{ "format", 'f', "FORMAT", "png, svg or pdf (default: as the output's name ends, or png)",
	  option_text, AT(format), .choices = "png svg pdf" },
	{ "output", 'o', "PATH", "a file or a directory (default: bootchart.FORMAT)", option_text,
	  AT(output) },
	{ "no-prune", 'n', NULL, "a row for every process", option_flag,
	  AT(common.boot.keeps_all_rows) },
	{ "boot-time", 't', NULL, "print the boot time as MM:SS.ss, and draw nothing", option_flag,
	  AT(prints_boot_time) },
	{ "show-pid", 0, NULL, "label rows with their PID", option_flag, AT(common.style.shows_pids) },
	{ "show-all", 0, NULL, "and with their command line", option_flag,
	  AT(common.style.shows_arguments) },
	{ "crop-after", 0, "LIST", "end when the machine is idle after one of these starts",
	  option_text, AT(common.boot.crop_after) },
	{ "annotate", 0, "LIST", "mark the first start of any of these processes (repeatable)",
	  option_repeated, AT(common.boot.annotations) },
	{ "annotate-file", 0, "FILE", "write the times of the idle point and the marks, in ms",
	  option_text, AT(marks_path) },
	{ "quiet", 'q', NULL, "print only warnings and errors", option_flag, AT(is_quiet) },
	{ "very-quiet", 0, NULL, "print only errors", option_flag, AT(is_very_quiet) },
	{ "verbose", 0, NULL, "also print what pruning left", option_flag, AT(is_verbose) },
	{ "profile", 0, NULL, "accepted, and without effect" },
	{ "interactive", 'i', NULL, "not supported", refuse_window }) };

const struct command pybootchartgui_command = {
	.program = "pybootchartgui",
	.operands = "[ARCHIVE | DIRECTORY | LOG...]",
	.summary = "Draw a boot chart, by default of " USUAL_ARCHIVE,
	.groups = OPTION_GROUPS(&renderer_options),
	.examples = "pybootchartgui -f svg -o /tmp bootchart.tgz\n"
		    "pybootchartgui -t --crop-after gdm",
	.settings_size = sizeof(struct renderer_settings),
	.run = run_renderer,
	.deinit_settings = boot_settings_deinit,
};
/* clang-format on */
