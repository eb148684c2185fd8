#pragma once

#include "analysis/engine/analysis.h"

/* Its options are a text_list of globs for the events' names. */
extern const struct analysis events_analysis;
