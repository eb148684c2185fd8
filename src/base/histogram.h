/*
 * A sparse, mergeable distribution of unsigned values. Count, sum, minimum, maximum and the sum
 * of squares are exact. Each power of two has 64 buckets, so a quantile is off by less than 0.8%.
 * Memory follows the number of buckets in use. A zeroed histogram is empty.
 */
#pragma once

#include "base/macros.h"

struct histogram {
	uint64_t count, sum, min, max;
	uint64_t squares_low, squares_high;
	/* A small hash table of count << 16 | bucket. A single value needs none. */
	uint64_t *slots;
	uint32_t mask, used;
};

void histogram_deinit(struct histogram *histogram);
void histogram_add(struct histogram *histogram, uint64_t value);
void histogram_merge(struct histogram *into, const struct histogram *from);

/* The value of rank ceil(percent% of count). The histogram must not be empty. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);
/* The sample standard deviation. Needs two values. */
double histogram_stdev(const struct histogram *histogram);

/* Exact counts by bit length: ret[0] counts zeros, ret[n] the values in [2^(n-1), 2^n). */
#define HISTOGRAM_OCTAVES 65
void histogram_octaves(const struct histogram *histogram, uint64_t ret[HISTOGRAM_OCTAVES]);
