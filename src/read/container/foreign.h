/* Names what a file is when it is no trace, for the error message. */
#pragma once

#include "base/macros.h"

/* A phrase such as "an empty file". */
const char *describe_foreign_file(const uint8_t *head, size_t size_bytes);

/* The same for a tracer's text in which no line can be read as an event. NULL if it is none. */
const char *describe_unusable_text(const char *text, size_t size_bytes);
