/* Amounts as people read them: "1,234", "1.23 ms", "4.00 KiB". */
#pragma once

#include "base/buffer.h"

void add_count(struct buffer *into, uint64_t count);
void add_duration(struct buffer *into, uint64_t ns);
void add_size(struct buffer *into, uint64_t bytes);
