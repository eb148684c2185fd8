#include "base/histogram.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

#define PRECISION_BITS 6
#define BUCKETS_PER_OCTAVE (1u << PRECISION_BITS)
#define COUNT_SHIFT 16
#define SLOTS_PER_LINE 8

static unsigned bucket_of(uint64_t value)
{
	unsigned shift =
		(unsigned)(63 - PRECISION_BITS - __builtin_clzll(value | BUCKETS_PER_OCTAVE));

	return shift * BUCKETS_PER_OCTAVE + (unsigned)(value >> shift);
}

static uint64_t bucket_middle(unsigned bucket)
{
	if (bucket < 2 * BUCKETS_PER_OCTAVE)
		return bucket;

	unsigned shift = bucket / BUCKETS_PER_OCTAVE - 1;
	uint64_t low = (uint64_t)(bucket - shift * BUCKETS_PER_OCTAVE) << shift;
	return low + (UINT64_C(1) << (shift - 1));
}

static uint64_t *probe(uint64_t *slots, uint32_t mask, unsigned bucket)
{
	/*
	 * Neighbouring buckets share a cache line, since they are used together. An odd multiplier
	 * scatters the lines, and an odd step leaves a full line at once.
	 */
	unsigned line = bucket / SLOTS_PER_LINE * 37;

	for (unsigned at = line * SLOTS_PER_LINE + bucket % SLOTS_PER_LINE;;
	     at += SLOTS_PER_LINE + 1) {
		uint64_t *slot = &slots[at & mask];

		if ((uint16_t)*slot == bucket || !*slot)
			return slot;
	}
}

static COLD void grow(struct histogram *histogram)
{
	uint32_t mask = histogram->mask * 2 + 1;
	uint64_t *slots = memory_new((size_t)mask + 1, sizeof(*slots));

	for (uint32_t i = 0; i <= histogram->mask; i++)
		if (histogram->slots[i])
			*probe(slots, mask, (uint16_t)histogram->slots[i]) = histogram->slots[i];
	free(histogram->slots);
	histogram->slots = slots;
	histogram->mask = mask;
}

ALWAYS_INLINE void count_bucket(struct histogram *histogram, unsigned bucket, uint64_t count)
{
	uint64_t *slot = probe(histogram->slots, histogram->mask, bucket);

	if (LIKELY(*slot)) {
		*slot += count << COUNT_SHIFT;
		return;
	}
	*slot = count << COUNT_SHIFT | bucket;
	if (++histogram->used * 2 > histogram->mask + 1)
		grow(histogram);
}

static COLD void start_slots(struct histogram *histogram)
{
	histogram->mask = 7;
	histogram->slots = memory_new(histogram->mask + 1, sizeof(*histogram->slots));
	if (histogram->count)
		count_bucket(histogram, bucket_of(histogram->min), 1);
}

struct wide {
	uint64_t low, high;
};

/* 32-bit targets have no 128-bit integer. */
static struct wide multiply(uint64_t a, uint64_t b)
{
	uint64_t lowest = (uint64_t)(uint32_t)a * (uint32_t)b;
	uint64_t middle = (a >> 32) * (uint32_t)b + (lowest >> 32);
	uint64_t carried = (uint32_t)a * (b >> 32) + (uint32_t)middle;

	return (struct wide){ a * b, (a >> 32) * (b >> 32) + (middle >> 32) + (carried >> 32) };
}

static void add_to_squares(struct histogram *histogram, uint64_t low, uint64_t high)
{
	histogram->squares_low += low;
	histogram->squares_high += high + (histogram->squares_low < low);
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	struct wide square = value >> 32 ? multiply(value, value) : (struct wide){ value * value };

	if (UNLIKELY(!histogram->count)) {
		histogram->min = value;
	} else {
		if (UNLIKELY(!histogram->slots))
			start_slots(histogram);
		count_bucket(histogram, bucket_of(value), 1);
	}
	histogram->count++;
	histogram->sum += value;
	histogram->min = MIN(histogram->min, value);
	histogram->max = MAX(histogram->max, value);
	add_to_squares(histogram, square.low, square.high);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->slots) {
		if (from->count)
			histogram_add(into, from->min);
		return;
	}
	if (!into->count) {
		size_t slots = (size_t)from->mask + 1;

		free(into->slots);
		*into = *from;
		into->slots = memcpy(memory_resize(NULL, slots, sizeof(*from->slots)), from->slots,
				     slots * sizeof(*from->slots));
		return;
	}
	if (!into->slots)
		start_slots(into);
	for (uint32_t i = 0; i <= from->mask; i++)
		if (from->slots[i])
			count_bucket(into, (uint16_t)from->slots[i], from->slots[i] >> COUNT_SHIFT);
	into->min = MIN(into->min, from->min);
	into->max = MAX(into->max, from->max);
	into->count += from->count;
	into->sum += from->sum;
	add_to_squares(into, from->squares_low, from->squares_high);
}

void histogram_deinit(struct histogram *histogram)
{
	free(histogram->slots);
	*histogram = (struct histogram){ 0 };
}

static unsigned bit_length(uint64_t value)
{
	return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static unsigned octave_of(unsigned bucket)
{
	return bucket < BUCKETS_PER_OCTAVE ? bit_length(bucket)
					   : bucket / BUCKETS_PER_OCTAVE + PRECISION_BITS;
}

void histogram_octaves(const struct histogram *histogram, uint64_t ret[HISTOGRAM_OCTAVES])
{
	memset(ret, 0, HISTOGRAM_OCTAVES * sizeof(*ret));
	if (!histogram->slots)
		ret[bit_length(histogram->min)] = histogram->count;
	for (uint32_t i = 0; histogram->slots && i <= histogram->mask; i++) {
		uint64_t slot = histogram->slots[i];

		ret[octave_of((uint16_t)slot)] += slot >> COUNT_SHIFT;
	}
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100;
	uint64_t octaves[HISTOGRAM_OCTAVES];
	unsigned octave = 0;

	if (rank >= histogram->count)
		return histogram->max;
	if (rank <= 1)
		return histogram->min;

	histogram_octaves(histogram, octaves);
	while (rank > octaves[octave])
		rank -= octaves[octave++];

	unsigned bucket = bucket_of(octave ? UINT64_C(1) << (octave - 1) : 0);
	for (;; bucket++) {
		uint64_t count = *probe(histogram->slots, histogram->mask, bucket) >> COUNT_SHIFT;

		if (rank <= count)
			break;
		rank -= count;
	}

	uint64_t middle = bucket_middle(bucket);
	return MIN(MAX(middle, histogram->min), histogram->max);
}

/* The sums are exact integers, so values that are large and close lose nothing to rounding. */
double histogram_stdev(const struct histogram *histogram)
{
	uint64_t mean = histogram->sum / histogram->count, rest = histogram->sum % histogram->count;
	struct wide around_mean = multiply(mean, histogram->sum + rest);
	uint64_t low = histogram->squares_low - around_mean.low;
	uint64_t high = histogram->squares_high - around_mean.high -
			(histogram->squares_low < around_mean.low);
	double count = (double)histogram->count;
	double spread = ldexp((double)high, 64) + (double)low - (double)rest * (double)rest / count;

	return spread > 0 ? sqrt(spread / (count - 1)) : 0;
}

static int compare_buckets(const void *a, const void *b)
{
	return COMPARE(((const struct bucket *)a)->number, ((const struct bucket *)b)->number);
}

void histogram_buckets(const struct histogram *histogram, bucket_list *ret)
{
	ret->count = 0;
	if (!histogram->slots && histogram->count)
		VEC_PUSH(ret, (struct bucket){ bucket_of(histogram->min), 1 });
	for (uint32_t i = 0; histogram->slots && i <= histogram->mask; i++) {
		uint64_t slot = histogram->slots[i];

		if (slot)
			VEC_PUSH(ret, (struct bucket){ (uint16_t)slot, slot >> COUNT_SHIFT });
	}
	VEC_SORT(ret, compare_buckets);
}

bool histogram_restore(struct histogram *histogram, const bucket_list *buckets)
{
	uint64_t count = 0;

	if (!buckets->count || histogram->min > histogram->max ||
	    buckets->items[0].number != bucket_of(histogram->min) ||
	    VEC_LAST(buckets).number != bucket_of(histogram->max))
		return false;
	VEC_FOR_EACH(bucket, buckets) {
		if (!bucket->count || (count && bucket->number <= bucket[-1].number))
			return false;
		count = add_saturating(count, bucket->count);
	}
	if (count != histogram->count || count < 2 || count > HISTOGRAM_MOST_VALUES)
		return false;

	histogram->count = 0;
	start_slots(histogram);
	histogram->count = count;
	VEC_FOR_EACH(bucket, buckets)
		count_bucket(histogram, (unsigned)bucket->number, bucket->count);
	return true;
}
