/* Small language helpers: scope cleanup, ownership transfer, arithmetic. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLEANUP(function) __attribute__((cleanup(function)))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* These evaluate their arguments twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/*
 * macro(a) macro(b) ..., for up to 64 arguments. A macro cannot call itself, so each step leaves
 * the next one for a later scan, and the RESCANs provide those.
 */
#define FOR_EACH(macro, ...) RESCAN_64(FOR_EACH_STEP(macro, __VA_ARGS__))
#define FOR_EACH_STEP(macro, first, ...) \
	macro(first) __VA_OPT__(FOR_EACH_LATER NO_ARGUMENTS(macro, __VA_ARGS__))
#define FOR_EACH_LATER() FOR_EACH_STEP
#define NO_ARGUMENTS ()
#define RESCAN_64(...) RESCAN_16(RESCAN_16(RESCAN_16(RESCAN_16(__VA_ARGS__))))
#define RESCAN_16(...) RESCAN_4(RESCAN_4(RESCAN_4(RESCAN_4(__VA_ARGS__))))
#define RESCAN_4(...) RESCAN(RESCAN(RESCAN(RESCAN(__VA_ARGS__))))
#define RESCAN(...) __VA_ARGS__

/* Moves a pointer out of a CLEANUP variable. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

/* Defines x_freep() for CLEANUP from a NULL-safe x_free(). */
#define DEFINE_FREEP(type, destructor)                              \
	static inline void destructor##p(__typeof__(type) *pointer) \
	{                                                           \
		destructor(*pointer);                               \
	}

/* Returns from the caller if the call gives an error. */
#define TRY(call)                              \
	do {                                   \
		struct error *tried_ = (call); \
		if (UNLIKELY(tried_))          \
			return tried_;         \
	} while (0)

/* alignment is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) & ~(alignment - 1);
}

static inline uint64_t low_bits_mask(unsigned bits)
{
	return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}
