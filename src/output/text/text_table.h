/* A table as aligned text. */
#pragma once

#include "output/stream.h"
#include "output/text/human.h"

void print_text_table(struct stream *out, const struct style *style, const struct table *table);

/* A log's columns have fixed widths, as its rows are printed at once. NULL gives headings. */
void print_text_log_row(struct stream *out, const struct style *style,
			const struct table_spec *table, const struct cell *cells);
