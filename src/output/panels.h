/* The summary's text: a small box for each analysis, two abreast. */
#pragma once

#include "output/printer.h"

void print_panels(struct printer *printer, const struct report *report);
