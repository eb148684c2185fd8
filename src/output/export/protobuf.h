/* Protocol Buffers' wire format, as far as writing needs it. */
#pragma once

#include "base/buffer.h"

/* A negative number is given in two's complement, as int32 and int64 fields are. */
void proto_add_number(struct buffer *into, unsigned field, uint64_t value);
/* NULL adds nothing. The text must be UTF-8. */
void proto_add_text(struct buffer *into, unsigned field, const char *text);

/* A nested message is what is added between these. */
size_t proto_open(struct buffer *into, unsigned field);
void proto_close(struct buffer *into, size_t opened);
