/*
 * Fills a whole event from a record of fixed layout with eight byte shuffles, whatever its fields.
 * A loop over the fields would take a branch that changes with each class of event.
 *
 * It needs SSSE3, which is looked for at run time, or 64-bit Arm. Elsewhere it takes no fields, and
 * the decoder loads them all one by one.
 */
#pragma once

#include "base/bytes.h"
#include "read/event.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#endif

#define SHUFFLE_BYTES 16
#define SHUFFLE_LANES (sizeof(struct event) / SHUFFLE_BYTES)
#define WINDOWS_PER_LANE 2

_Static_assert(SHUFFLE_BYTES <= LOAD_SLACK_BYTES, "a window may start at a record's last byte");

/* Each lane of the event takes bytes from two windows into the record. */
struct shuffle {
	struct event blank;
	uint8_t picks[SHUFFLE_LANES][WINDOWS_PER_LANE][SHUFFLE_BYTES];
	uint16_t begins[SHUFFLE_LANES][WINDOWS_PER_LANE];
	uint16_t ends[SHUFFLE_LANES][WINDOWS_PER_LANE]; /* 0 if the window is unused */
	bool is_possible;
	uint64_t left_out; /* a bit for each byte of the event that the decoder must load */
};

void shuffle_init(struct shuffle *shuffle, const struct event *blank);

/*
 * Takes over draft_store() of an integer, which may overwrite an earlier one. If it returns false,
 * the decoder must do that itself, after shuffle_apply().
 */
bool shuffle_add(struct shuffle *shuffle, const struct integer_load *load, unsigned target,
		 bool wide);

typedef uint8_t shuffle_lane __attribute__((vector_size(SHUFFLE_BYTES), aligned(1)));

ALWAYS_INLINE shuffle_lane shuffle_window(const struct shuffle *shuffle, const uint8_t *record,
					  size_t lane, size_t window)
{
	shuffle_lane bytes = *(const shuffle_lane *)(record + shuffle->begins[lane][window]);
	shuffle_lane picks = *(const shuffle_lane *)shuffle->picks[lane][window];

#if defined(__x86_64__)
	/* An intrinsic would need all the code around it to be built for SSSE3. */
	__asm__ volatile("pshufb %1, %0" : "+x"(bytes) : "x"(picks));
	return bytes;
#elif defined(__aarch64__)
	return (shuffle_lane)vqtbl1q_u8((uint8x16_t)bytes, (uint8x16_t)picks);
#else
	(void)bytes, (void)picks;
	__builtin_trap();
#endif
}

/* LOAD_SLACK_BYTES after the record must be readable. */
ALWAYS_INLINE void shuffle_apply(const struct shuffle *shuffle, const uint8_t *record,
				 struct event *ret)
{
	if (UNLIKELY(!shuffle->is_possible)) {
		*ret = shuffle->blank;
		return;
	}
#pragma GCC unroll 4
	for (size_t lane = 0; lane < SHUFFLE_LANES; lane++)
		((shuffle_lane *)ret)[lane] = ((const shuffle_lane *)&shuffle->blank)[lane] |
					      shuffle_window(shuffle, record, lane, 0) |
					      shuffle_window(shuffle, record, lane, 1);
}
