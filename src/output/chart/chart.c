/* The chart's heading, and the order of its sections. */
#include "output/chart/chart.h"

#include <math.h>
#include <strings.h>

#include "output/chart/sheet.h"
#include "output/text/human.h"

#define PIXELS_PER_TICK 70
#define MOST_CAVEATS 5

const char *const chart_format_names[CHART_FORMAT_COUNT] = { "svg", "png", "pdf" };

enum chart_format chart_format_named(const char *name)
{
	enum chart_format format = 0;

	while (format < CHART_FORMAT_COUNT && strcasecmp(chart_format_names[format], name) != 0)
		format++;
	return format;
}

static void put_line(struct sheet *sheet, struct font font)
{
	if (!sheet->text.size)
		return;
	sheet->y += font.size + 5U;
	sheet_put(sheet, font, MARGIN, sheet->y, sheet->picture->width - 2 * MARGIN);
}

static struct buffer *next_item(struct sheet *sheet)
{
	buffer_add_text(&sheet->text, sheet->text.size ? "  ·  " : "");
	return &sheet->text;
}

static void add_timed_item(struct sheet *sheet, const char *label, uint64_t ns)
{
	buffer_add_text(next_item(sheet), label);
	add_duration(&sheet->text, ns);
}

static void add_window(struct sheet *sheet)
{
	const struct boot_chart *chart = sheet->chart;

	add_timed_item(sheet, "From ", chart->begin_ns - chart->origin_ns);
	buffer_add_text(&sheet->text, " to ");
	add_duration(&sheet->text, chart->end_ns - chart->origin_ns);
}

static void compose_figures(struct sheet *sheet)
{
	const struct boot_chart *chart = sheet->chart;
	const struct machine_facts *machine = &sheet->timeline->machine;
	const struct landmarks *landmarks = &chart->landmarks;
	uint64_t origin_ns = machine->is_boot ? 0 : chart->origin_ns;

	sheet_compose(sheet);
	if (landmarks->idle_ns != NEVER)
		add_timed_item(sheet, machine->is_boot ? "Boot time " : "Idle after ",
			       landmarks->idle_ns - origin_ns);
	else if (chart->begin_ns == chart->origin_ns && !sheet->timeline->is_cut_short)
		add_timed_item(sheet, "Recorded for ", chart->end_ns - chart->begin_ns);
	else
		add_window(sheet);
	if (landmarks->idle_ns == NEVER && landmarks->busy_until_ns != NEVER)
		add_timed_item(sheet, "busy until ", landmarks->busy_until_ns - origin_ns);
	if (machine->kernel_end_ns)
		add_timed_item(sheet, "kernel ", machine->kernel_end_ns);
	if (chart->process_count) {
		add_count(next_item(sheet), chart->process_count);
		buffer_add_text(&sheet->text, chart->process_count > 1 ? " processes" : " process");
	}
}

static void draw_machine_facts(struct sheet *sheet)
{
	const struct machine_facts *machine = &sheet->timeline->machine;

	sheet_compose(sheet);
	if (machine->release)
		buffer_add_text(next_item(sheet), machine->release);
	if (machine->uname)
		buffer_add_text(next_item(sheet), machine->uname);
	put_line(sheet, QUIET_FONT);
	sheet_compose(sheet);
	if (machine->cpu_count)
		buffer_format(next_item(sheet), "%u CPU%s", machine->cpu_count,
			      machine->cpu_count > 1 ? "s" : "");
	if (machine->cpu)
		buffer_add_text(next_item(sheet), machine->cpu);
	buffer_format(next_item(sheet), "source: %s", sheet->chart->tracer);
	if (machine->period_ns)
		add_timed_item(sheet, "a sample every ", machine->period_ns);
	put_line(sheet, QUIET_FONT);
	sheet_compose(sheet);
	if (machine->kernel_options)
		buffer_format(&sheet->text, "Kernel options: %s", machine->kernel_options);
	put_line(sheet, QUIET_FONT);
}

static void draw_heading(struct sheet *sheet)
{
	const struct font caveat_font = { 11, 0, INK_CAVEAT };
	const struct boot_chart *chart = sheet->chart;
	const struct machine_facts *machine = &sheet->timeline->machine;

	if (machine->title)
		buffer_add_text(sheet_compose(sheet), machine->title);
	else
		buffer_format(sheet_compose(sheet), "%s chart of %s",
			      machine->is_boot ? "Boot" : "Process",
			      *basename(chart->input_name) ? basename(chart->input_name)
							   : chart->input_name);
	sheet->y = MARGIN / 2;
	put_line(sheet, (struct font){ 19, TEXT_BOLD, INK_TEXT });
	sheet->picture->title = VEC_LAST(&sheet->picture->shapes).text;
	sheet->y += 4;
	compose_figures(sheet);
	put_line(sheet, (struct font){ 14, 0, INK_TEXT });
	sheet->y += 4;
	draw_machine_facts(sheet);
	for (size_t i = 0; i < MIN(chart->caveats.count, MOST_CAVEATS); i++) {
		buffer_format(sheet_compose(sheet), "Note: %s", chart->caveats.items[i]);
		put_line(sheet, caveat_font);
	}
	if (sheet->timeline->gaps.count) {
		buffer_add_text(sheet_compose(sheet),
				"Note: events were lost where the background is yellow");
		put_line(sheet, caveat_font);
	}
	sheet->y += LINE_HEIGHT;
}

static void draw_chart(const struct boot_chart *chart, const struct chart_style *style,
		       struct picture *picture)
{
	picture->width = MIN(MAX(style->width ?: USUAL_CHART_WIDTH, NARROWEST_CHART), WIDEST_CHART);

	struct sheet sheet = { chart, chart->timeline, style, picture,
			       picture->width - PLOT_LEFT - PLOT_MARGIN_RIGHT };
	double span_ns = (double)(chart->end_ns - chart->begin_ns);

	sheet.tick_ns =
		(uint64_t)round(round_step(MAX(span_ns * PIXELS_PER_TICK / sheet.plot_width, 1)));
	draw_heading(&sheet);
	draw_mark_labels(&sheet);
	draw_machine_panes(&sheet);
	draw_kernel(&sheet);
	draw_processes(&sheet);
	draw_cumulative_panes(&sheet);
	picture->height = sheet.y + MARGIN / 2;
	buffer_deinit(&sheet.text);
}

struct error *chart_render(const struct boot_chart *chart, const struct chart_style *style,
			   struct buffer *into)
{
	CLEANUP(picture_deinit) struct picture picture = { 0 };

	draw_chart(chart, style, &picture);
	if (style->format == CHART_PNG)
		return picture_to_png(&picture, into);
	if (style->format == CHART_PDF)
		return picture_to_pdf(&picture, into);
	picture_to_svg(&picture, into);
	return NULL;
}
