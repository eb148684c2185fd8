#pragma once

#include "analysis/engine/analysis.h"

extern const struct topic syscalls_topic;
