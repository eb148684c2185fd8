/* Fills an exporter with any tables, in as few passes over the trace as they allow. */
#pragma once

#include "cli/driver/report.h"
#include "output/export/exporter.h"

/* NULL if no analysis of a trace offers it. */
const struct table_spec *exportable_table(const char *name);
/* All of those, or the ones that a whole export holds. */
void list_exportable_tables(bool all, spec_list *into);
const struct analysis *analysis_of(const struct table_spec *table);

/* The window and filters are the request's. It does not finish the exporter. */
struct error *export_tables(struct source *source, const struct request *request,
			    const spec_list *tables, struct exporter *exporter,
			    struct outcome *outcome);
