/*
 * A sparse, mergeable distribution of unsigned values. Count, sum, minimum, maximum and the sum
 * of squares are exact. Each power of two has 64 buckets, so a quantile is off by less than 0.8%.
 * Memory follows the number of buckets in use. A zeroed histogram is empty.
 */
#pragma once

#include "base/vec.h"

/* A slot has 48 bits for its count. */
#define HISTOGRAM_MOST_VALUES (UINT64_C(1) << 47)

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

struct bucket {
	uint64_t number, count;
};

typedef VEC(struct bucket) bucket_list;

/* Replaces the list's items with the buckets in use, in rising order. Saved results hold these. */
void histogram_buckets(const struct histogram *histogram, bucket_list *ret);
/*
 * The reverse, for a histogram of two or more values that has all but its slots.
 * False if the buckets do not agree with its count, minimum and maximum.
 */
bool histogram_restore(struct histogram *histogram, const bucket_list *buckets);
