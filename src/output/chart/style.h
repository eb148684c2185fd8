/* How a process chart is to look. */
#pragma once

#include "base/macros.h"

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
