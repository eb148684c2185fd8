/* Makes a reader's messages name what the user gave, and not a temporary copy of it. */
#pragma once

#include "read/container/scratch.h"
#include "read/reader.h"

/* Passes NULL through. */
struct error *translate_error(const struct scratch *scratch, struct error *error);
void translate_warnings(const struct scratch *scratch, warning_list *warnings);
/* Owns `inner`, and borrows the scratch. */
struct reader *translated_reader_new(struct reader *inner, const struct scratch *scratch);
