/* The summary's text: a small box for each analysis, two abreast. */
#pragma once

#include "output/printer.h"

void print_panels(struct printer *printer, const struct report *report);

/* Fills in a phrase from a row. Adds nothing if there is no such row. */
void add_panel_text(struct buffer *text, const struct style *style, struct phrase phrase,
		    const struct table *table, size_t row);
