/* The summary's text: a small box for each analysis, two abreast. */
#pragma once

#include "output/printer.h"

void print_panels(struct printer *printer, const struct report *report);

/* Fills in a template of a struct panel from a row. Adds nothing if there is no such row. */
void add_panel_text(struct buffer *text, const struct style *style, const char *template,
		    const struct table *table, size_t row);
