/* Clocks of ftrace's that do not count nanoseconds. */
#pragma once

#include "base/error.h"

/* Nanoseconds are ticks * multiplier >> shift. With a multiplier of 0, they are the ticks. */
struct tick_scale {
	uint32_t multiplier, shift;
};

/* The trace does not hold the rate, so it fails unless the environment gives it. */
struct error *tick_scale_from_user(const char *clock, struct tick_scale *ret);

static inline uint64_t ticks_to_ns(struct tick_scale scale, uint64_t ticks)
{
	uint64_t low = (ticks & UINT32_MAX) * scale.multiplier;
	uint64_t high = (ticks >> 32) * scale.multiplier + (low >> 32);

	if (!scale.multiplier)
		return ticks;
	return scale.shift >= 32 ? high >> (scale.shift - 32)
				 : high << (32 - scale.shift) | (low & UINT32_MAX) >> scale.shift;
}
