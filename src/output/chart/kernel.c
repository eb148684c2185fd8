/* The rows of the kernel and its slowest initcalls. */
#include "output/chart/bars.h"

static void compose_initcall(struct sheet *sheet, const struct initcall *call)
{
	buffer_add_text(sheet_compose(sheet), call->function ?: "a module");
	if (call->loader)
		buffer_format(&sheet->text, ", loaded by %s", call->loader);
	if (call->module)
		buffer_format(&sheet->text, " [%s]", call->module);
}

static void draw_kernel_row(struct sheet *sheet)
{
	const struct boot_chart *chart = sheet->chart;
	uint64_t end_ns = sheet->timeline->machine.kernel_end_ns;

	picture_text(sheet->picture, NAME_FONT, MARGIN, sheet->y + BASELINE,
		     end_ns <= chart->begin_ns		? "all initcalls"
		     : sheet->timeline->initcalls.count ? "kernel until init, and all initcalls"
							: "kernel until init");
	if (end_ns > chart->begin_ns) {
		put_total(sheet, (double)end_ns);
		draw_bar(sheet, INK_KERNEL_LIGHT, extent_of(sheet, 0, end_ns));
	}
	VEC_FOR_EACH(call, &sheet->timeline->initcalls) {
		double left = sheet_x(sheet, call->begin_ns), right = sheet_x(sheet, call->end_ns);

		if (right - left >= 0.1)
			draw_bar(sheet, INK_KERNEL, (struct extent){ left, right });
	}
	sheet->y += ROW_HEIGHT;
}

void draw_kernel(struct sheet *sheet)
{
	const struct boot_chart *chart = sheet->chart;
	size_t rows = 1 + chart->initcalls.count;

	if (!chart->initcalls.count && sheet->timeline->machine.kernel_end_ns <= chart->begin_ns)
		return;
	picture_text(sheet->picture, HEADING_FONT, MARGIN, sheet->y + BASELINE,
		     chart->initcalls.count ? "Kernel and its slowest initcalls" : "Kernel");
	draw_time_axis(sheet);

	double top = sheet->y;
	draw_stripes(sheet, rows, ROW_HEIGHT);
	draw_kernel_row(sheet);
	VEC_FOR_EACH(each, &chart->initcalls) {
		const struct initcall *call = *each;
		struct extent bar = extent_of(sheet, call->begin_ns, call->end_ns);

		compose_initcall(sheet, call);
		sheet_put(sheet, NAME_FONT, MARGIN + INDENT, sheet->y + BASELINE,
			  NAME_RIGHT - MARGIN - INDENT);
		put_total(sheet, (double)(call->end_ns - call->begin_ns));
		draw_bar(sheet, INK_KERNEL, bar);
		compose_initcall(sheet, call);
		put_beside(sheet, bar);
		sheet->y += ROW_HEIGHT;
	}
	draw_marks(sheet, top, (double)rows * ROW_HEIGHT);
	sheet->y += SECTION_GAP;
}
