#pragma once

#include "analysis/engine/analysis.h"

extern const struct topic slab_topic;
