/* --format lami: each of kblame's tables is a LAMI table class of the same name. */
#pragma once

#include "base/table.h"

/* `tables` ends with NULL. */
void lami_describe_tables(struct buffer *into, const struct table_spec *const *tables,
			  const char *command, const char *description);
