/*
 * A run over a trace that is still being recorded. Its models last, and each installment of the
 * trace is a pass of its own, and a window.
 *
 * Models remember every task that they have seen. So a worn run is replaced by one that starts
 * from a census and is fed the last installments again.
 */
#pragma once

#include "analysis/engine/request.h"

struct live_run;

/*
 * What the source's notes tell holds at begin_ns. No planned analysis may look back or write a log.
 * The source, the request and *outcome are borrowed.
 */
struct error *live_run_start(struct source *source, const struct request *request,
			     uint64_t begin_ns, struct outcome *outcome, struct live_run **ret);
void live_run_free(struct live_run *live);

/*
 * Installments follow each other without a hole. With NULL for the report, nothing is counted. The
 * outcome's events and lost events become this one's.
 */
struct error *live_run_feed(struct live_run *live, const struct installment *next,
			    struct report *ret);

/* As of the last installment's end: see model/sched/census.h. */
void live_run_take_census(struct live_run *live, struct buffer *notes);
/* Whether what it holds has doubled since its first report. */
bool live_run_is_worn(const struct live_run *live);
