/* `kblame boot`, for front ends that draw its chart too. */
#pragma once

#include "analysis/boot/boot.h"
#include "cli/driver/report.h"
#include "output/chart/chart.h"
#include "output/whole_file.h"

struct boot_settings {
	struct report_settings report;
	struct boot_options boot;
	struct chart_style style;
	const char *chart_path;
};

void boot_settings_deinit(void *settings);

/* The file appears whole or not at all. */
struct error *write_chart(const struct boot_chart *chart, const struct chart_style *style,
			  const char *path);
