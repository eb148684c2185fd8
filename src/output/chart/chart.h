/* Draws a process chart into memory. */
#pragma once

#include "analysis/boot/chart.h"
#include "base/buffer.h"

enum chart_format {
	CHART_SVG, /* one <svg> element without ids, scripts or style sheets: a page can embed it */
	CHART_PNG,
	CHART_PDF,
	CHART_FORMAT_COUNT
};

#define NARROWEST_CHART 900
#define USUAL_CHART_WIDTH 1500
#define WIDEST_CHART 20000

struct chart_style {
	enum chart_format format;
	uint32_t width; /* in pixels; 0 for the usual */
	bool shows_pids, shows_arguments;
};

extern const char *const chart_format_names[CHART_FORMAT_COUNT];

/* In any case of letters. CHART_FORMAT_COUNT if there is none. */
enum chart_format chart_format_named(const char *name);

/* Appends the file's bytes. SVG never fails; the others need cairo. */
struct error *chart_render(const struct boot_chart *chart, const struct chart_style *style,
			   struct buffer *into);
