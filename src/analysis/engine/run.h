/* Runs the planned analyses over a trace, all in one pass, and hands their tables to a sink. */
#pragma once

#include "analysis/engine/request.h"

/* *outcome starts zeroed, and is the caller's to free whatever happens. */
struct error *analyses_run(struct source *source, const struct request *request,
			   const struct run_sink *sink, struct outcome *outcome);
