/* A trace for Perfetto's viewer, in its own protobuf format, written as the rows come. */
#pragma once

#include "output/export/exporter.h"

/* The tables that it draws on. */
#define PERFETTO_TABLES                                                                \
	"tasks slices wakeups open_wakeups calls interrupts open_interrupts requests " \
	"memory_levels why_log"

struct exporter *perfetto_exporter_new(int fd);
