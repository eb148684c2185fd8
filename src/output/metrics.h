/*
 * Metrics as text. Those of one window are gauges, which OpenMetrics and Prometheus's older format
 * write alike. Counters they declare differently, and node_exporter reads only the older format.
 */
#pragma once

#include "base/buffer.h"
#include "query/metrics.h"

/* `lost_events` is NULL if their number is unknown. */
void add_metrics_as_gauges(struct buffer *out, const struct metrics *metrics,
			   const uint64_t *lost_events);
void add_metrics_as_counters(struct buffer *out, const struct metrics *metrics,
			     uint64_t lost_events, uint64_t recordings);
