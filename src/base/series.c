#include "base/series.h"

/* Shares of the starting amount, and of the whole rise. Steady growth has 0.25 in a quarter. */
#define LEAST_CHANGE 0.05
#define STEP_SHARE 0.8
#define GROWTH_SHARE 0.1

enum {
	SERIES_GROWING,
	SERIES_LEVELLED,
	SERIES_STEP,
	SERIES_FLAT,
	SERIES_SHRINKING
};

const char *const series_shapes[] = { "growing", "levelled", "step", "flat", "shrinking" };

struct points {
	const struct value *values;
	size_t last;
};

static double rise(struct points points, size_t from, size_t to)
{
	return (double)points.values[to].integer - (double)points.values[from].integer;
}

/* A jump can straddle a sample, and so take two steps. */
static bool has_step(struct points points, double whole)
{
	for (size_t to = 1; to <= points.last; to++) {
		size_t from = to - MIN(to, 2);
		bool goes_on =
			to == points.last && rise(points, from, to - 1) > GROWTH_SHARE * whole;

		if (rise(points, from, to) >= STEP_SHARE * whole && !goes_on)
			return true;
	}
	return false;
}

const char *series_shape(const struct value *list)
{
	struct points points = { list + 1 };
	size_t count = 0, highest = 0;

	while (points.values[count].type != VALUE_END)
		count++;
	if (count < 2)
		return NULL;
	points.last = count - 1;

	double whole = rise(points, 0, points.last);
	double least = LEAST_CHANGE * (double)points.values[0].integer;
	if (whole <= least)
		return series_shapes[whole < -least ? SERIES_SHRINKING : SERIES_FLAT];

	/* Against the highest point before, so that a sawtooth does not pass for growth. */
	size_t quarter_from = points.last - (points.last + 3) / 4;
	for (size_t at = 0; at <= quarter_from; at++)
		highest = rise(points, highest, at) > 0 ? at : highest;
	if (has_step(points, MAX(whole, rise(points, 0, highest))))
		return series_shapes[SERIES_STEP];
	return series_shapes[rise(points, highest, points.last) >= GROWTH_SHARE * whole
				     ? SERIES_GROWING
				     : SERIES_LEVELLED];
}
