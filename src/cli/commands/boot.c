#include "cli/commands/boot.h"

#include "base/text.h"
#include "cli/driver/results.h"
#include "output/whole_file.h"

void boot_settings_deinit(void *opaque)
{
	struct boot_settings *settings = opaque;

	report_settings_deinit(&settings->report);
	boot_options_deinit(&settings->boot);
}

static struct error *parse_chart(void *target, const char *value)
{
	struct boot_settings *settings = target;
	const char *dot = strrchr(value, '.');

	settings->style.format = chart_format_named(dot ? dot + 1 : "");
	if (settings->style.format == CHART_FORMAT_COUNT)
		return error_usage("does not end in .svg, .png or .pdf");
	settings->chart_path = value;
	return NULL;
}

static struct error *parse_width(void *target, const char *value)
{
	uint64_t width;

	if (!text_to_unsigned(value, &width) || width < NARROWEST_CHART || width > WIDEST_CHART)
		return error_usage("is not a number from %d to %d", NARROWEST_CHART, WIDEST_CHART);
	*(uint32_t *)target = (uint32_t)width;
	return NULL;
}

struct error *write_chart(const struct boot_chart *chart, const struct chart_style *style,
			  const char *path)
{
	CLEANUP(buffer_deinit) struct buffer content = { 0 };

	TRY(error_wrap(chart_render(chart, style, &content), "%s", path));
	return write_whole_file(path, &content);
}

static struct error *run_boot(struct invocation *invocation)
{
	struct boot_settings *settings = invocation->settings;
	const struct chart_style *style = &settings->style;

	if (!settings->chart_path && (settings->boot.keeps_all_rows || style->width ||
				      style->shows_pids || style->shows_arguments))
		return error_usage("--no-prune, --show-pid, --show-all and --width need --chart");
	if (lami_is_probing(&settings->report.lami))
		return run_report_command(invocation);
	if (!invocation->operands.count)
		return error_usage("give the boot archive or trace to read");
	TRY(plan_output(settings->chart_path));
	settings->boot.wants_chart = settings->chart_path;
	plan_add_options(&settings->report.request.plan, &boot_analysis, &settings->boot);
	TRY(run_report_command(invocation));
	return settings->boot.chart ? write_chart(settings->boot.chart, style, settings->chart_path)
				    : NULL;
}

#define AT(member) offsetof(struct boot_settings, member)

/* clang-format off */
static const struct option_group chart_options = { "Chart", OPTIONS(
	{ "chart", 0, "FILE", "draw a chart into FILE.svg, FILE.png or FILE.pdf", parse_chart, 0 },
	{ "no-prune", 0, NULL, "a row for every process", option_flag, AT(boot.keeps_all_rows) },
	{ "show-pid", 0, NULL, "label rows with their PID", option_flag, AT(style.shows_pids) },
	{ "show-all", 0, NULL, "and with their command line", option_flag, AT(style.shows_arguments) },
	{ "width", 0, "PIXELS", "of the picture (default: 1500)", parse_width, AT(style.width) },
	{ "crop-after", 0, "LIST", "the boot ends when the machine is idle after one of these starts",
	  option_text, AT(boot.crop_after) },
	{ "annotate", 0, "LIST", "mark the first start of any of these processes (repeatable)",
	  option_repeated, AT(boot.annotations) }) };

const struct command boot_command = {
	"boot",
	.operands = "ARCHIVE|TRACE",
	.summary = "Tables and a chart of the processes in a boot archive or a trace",
	.groups = OPTION_GROUPS(&chart_options, &process_selection_options, &output_options,
				&reading_options, &symbol_options, &saving_options, &lami_options),
	.examples = "kblame boot /var/log/bootchart.tgz --chart boot.svg\n"
		    "kblame boot bootchart.tgz --crop-after gdm,sddm --annotate Xorg --chart boot.png\n"
		    "kblame boot perf.data --begin +2s --end +5s --no-prune --chart build.pdf",
	.settings_size = sizeof(struct boot_settings),
	.run = run_boot,
	.deinit_settings = boot_settings_deinit,
};
/* clang-format on */
