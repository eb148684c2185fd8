#pragma once

#include "analysis/io/file_usage.h"

extern const struct topic io_topic;
extern const struct analysis io_files_analysis;
