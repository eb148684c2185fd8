/* What a thread or a process has used. docs/boot-archive.md defines each counter. */
#pragma once

#include <sys/resource.h>

#include "record/system.h"

/* In the order of the archive's fields. */
enum counter {
	COUNTER_CPU_NS,
	COUNTER_CPU_WAIT_NS,
	COUNTER_IO_DELAY_NS,
	COUNTER_SWAP_DELAY_NS,
	COUNTER_RECLAIM_DELAY_NS,
	COUNTER_READ_BYTES,
	COUNTER_WRITTEN_BYTES,
	COUNTER_PEAK_RSS_BYTES, /* a level, where the others are sums */
	COUNTER_COUNT,
};

#define COUNTER_BIT(counter) (1u << (counter))
#define DELAY_COUNTERS                                                           \
	(COUNTER_BIT(COUNTER_IO_DELAY_NS) | COUNTER_BIT(COUNTER_SWAP_DELAY_NS) | \
	 COUNTER_BIT(COUNTER_RECLAIM_DELAY_NS))

struct counters {
	uint64_t value[COUNTER_COUNT];
	unsigned known; /* COUNTER_BITs; the other values are 0 */
};

static inline void counters_set(struct counters *counters, enum counter which, uint64_t value)
{
	counters->value[which] = value;
	counters->known |= COUNTER_BIT(which);
}

/* Adds the sums, and leaves the peak alone. */
static inline void counters_add(struct counters *sum, const struct counters *part)
{
	for (enum counter i = 0; i < COUNTER_PEAK_RSS_BYTES; i++)
		if (part->known & COUNTER_BIT(i))
			counters_set(sum, i, sum->value[i] + part->value[i]);
}

/* Takes a newer reading. Sums never go back, and what the reading lacks stays. */
static inline void counters_advance(struct counters *counters, const struct counters *newer)
{
	for (enum counter i = 0; i < COUNTER_COUNT; i++) {
		uint64_t least = i == COUNTER_PEAK_RSS_BYTES ? 0 : counters->value[i];

		if (newer->known & COUNTER_BIT(i))
			counters_set(counters, i, MAX(least, newer->value[i]));
	}
}

static inline uint64_t monotonic_ns(void)
{
	return clock_now_ns(CLOCK_MONOTONIC);
}

/* a - b, or 0 if b is larger. */
static inline uint64_t excess_over(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline uint64_t usage_cpu_ns(const struct rusage *usage)
{
	return (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * NS_PER_SECOND +
	       (uint64_t)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * NS_PER_US;
}

/* Of the children that this process has waited for. */
static inline uint64_t own_children_cpu_ns(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return usage_cpu_ns(&usage);
}
