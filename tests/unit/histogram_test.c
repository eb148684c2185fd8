#include "unit.h"

#include <math.h>
#include <stdlib.h>

#include "base/histogram.h"

#define MOST_VALUES 3000

static int compare(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void check_against_sorted(const struct histogram *histogram, const uint64_t *values,
				 size_t count)
{
	uint64_t sum = 0, octaves[HISTOGRAM_OCTAVES], expected[HISTOGRAM_OCTAVES] = { 0 };
	double squares = 0;

	for (size_t i = 0; i < count; i++) {
		sum += values[i];
		expected[values[i] ? 64 - __builtin_clzll(values[i]) : 0]++;
	}
	for (size_t i = 0; i < count; i++)
		squares += pow((double)values[i] - (double)sum / (double)count, 2);
	assert_int_equal(histogram->count, count);
	assert_int_equal(histogram->sum, sum);
	assert_int_equal(histogram->min, values[0]);
	assert_int_equal(histogram->max, values[count - 1]);
	for (unsigned percent = 1; percent <= 100; percent++) {
		uint64_t exact = values[(count * percent + 99) / 100 - 1];

		assert_in_range(histogram_percentile(histogram, percent), exact - exact / 100,
				exact + exact / 100);
	}
	histogram_octaves(histogram, octaves);
	assert_memory_equal(octaves, expected, sizeof(expected));

	double stdev = sqrt(squares / (double)(count - 1));
	assert_true(fabs(histogram_stdev(histogram) - stdev) <= stdev * 1e-6);
}

static void merged_parts_match_the_sorted_values(void **unused)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct histogram parts[4] = { 0 }, whole = { 0 };
		uint64_t random = seed, values[MOST_VALUES];
		size_t count =
			2 + (size_t)(next_random(&random) % (seed < 5 ? 5 : MOST_VALUES - 2));

		for (size_t i = 0; i < count; i++) {
			values[i] = next_random(&random);
			values[i] >>= 20 + next_random(&random) % 44;
			histogram_add(&parts[next_random(&random) % 4], values[i]);
		}
		for (size_t i = 0; i < 4; i++) {
			histogram_merge(&whole, &parts[i]);
			histogram_deinit(&parts[i]);
		}
		qsort(values, count, sizeof(*values), compare);
		check_against_sorted(&whole, values, count);
		histogram_deinit(&whole);
	}
}

static void large_close_values_keep_their_deviation(void **unused)
{
	struct histogram histogram = { 0 };

	for (uint64_t i = 0; i < 3; i++)
		histogram_add(&histogram, 100 * NS_PER_SECOND + i * 10);
	assert_true(fabs(histogram_stdev(&histogram) - 10) < 0.5);
	histogram_deinit(&histogram);
}

RUN_TESTS(cmocka_unit_test(merged_parts_match_the_sorted_values),
	  cmocka_unit_test(large_close_values_keep_their_deviation))
