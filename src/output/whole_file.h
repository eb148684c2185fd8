#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Writes beside `path` and renames, so that the file appears whole or not at all. */
struct error *write_whole_file(const char *path, const struct buffer *content);
