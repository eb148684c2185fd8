/* Draws a process chart into memory. */
#pragma once

#include "analysis/boot/chart.h"
#include "base/buffer.h"
#include "output/chart/style.h"

extern const char *const chart_format_names[CHART_FORMAT_COUNT];

/* In any case of letters. CHART_FORMAT_COUNT if there is none. */
enum chart_format chart_format_named(const char *name);

/* Appends the file's bytes. SVG never fails; the others need cairo. */
struct error *chart_render(const struct boot_chart *chart, const struct chart_style *style,
			   struct buffer *into);
