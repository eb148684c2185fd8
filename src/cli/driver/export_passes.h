/* Fills an exporter with any tables, in as few passes over the trace as they allow. */
#pragma once

#include "cli/driver/report.h"
#include "output/export/exporter.h"

/* NULL if no analysis of a trace offers it. */
const struct table_spec *exportable_table(const char *name);
/* The names of those, or of the ones that a whole export holds. */
void list_exportable_tables(bool all, text_list *into);

/* The window and filters are the request's. It does not finish the exporter. */
struct error *export_tables(struct source *source, const struct request *request,
			    const text_list *names, struct exporter *exporter,
			    struct outcome *outcome);
