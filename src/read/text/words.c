#include "read/text/words.h"

#include <xxhash.h>

enum {
	STATE_STOPPED = 4,
	STATE_DEAD = 32,
	STATE_PARKED = 64,
	STATE_IDLE = 128,
	STATE_PREEMPTED = 256,
	STATE_NO_LOAD = 1024,
};

/* Each function has room for 16 MiB. */
#define STAND_IN_OFFSET_BITS 24

/* Only threads such as migration/3 are ever parked. */
static bool is_bound_to_cpu(struct slice comm)
{
	const char *at = comm.end;

	while (at > comm.at && is_digit(at[-1]))
		at--;
	return at < comm.end && at > comm.at && at[-1] == '/';
}

/*
 * trace-cmd has one set of letters for all kernels, so its W is today's idle, and its x is
 * "dead" before Linux 4.14 and "parked" since. X and Z, which it swaps, both mean dead.
 */
static bool letter_to_state(char letter, const struct trace_info *info, struct slice comm,
			    uint64_t *state)
{
	static const char in_bit_order[] = "SDTtXZPI";
	const char *found = letter ? strchr(in_bit_order, letter) : NULL;

	if (letter == 'x')
		*state |= is_bound_to_cpu(comm) ? STATE_STOPPED : STATE_DEAD;
	else if (letter == 'P' && info->dialect.state_encoding == STATES_AS_RAW)
		*state |= STATE_STOPPED;
	else if (found)
		*state |= 1u << (found - in_bit_order);
	else if (letter == 'W')
		*state |= STATE_IDLE;
	else if (letter == '+')
		*state |= STATE_PREEMPTED;
	else if (letter == 'N')
		*state |= STATE_NO_LOAD;
	else
		return letter == 'R' || letter == '|' || letter == 'K' || letter == 'n';
	return true;
}

bool words_to_state(struct slice text, struct slice comm, const struct trace_info *info,
		    uint64_t *ret)
{
	bool knows_kernel = info->machine.kernel_version;

	if (scan_integer(&text, ret)) {
		if (*ret == STATE_PARKED && !knows_kernel && !is_bound_to_cpu(comm))
			*ret = STATE_DEAD;
		return text.at == text.end;
	}
	*ret = 0;
	for (const char *at = text.at; at < text.end; at++)
		if (!letter_to_state(*at, info, comm, ret))
			return false;
	/* Early 4.14 kernels print an index as if it were bits; 5 and 6 are the dead states. */
	if (!knows_kernel && (slice_is(text, "S|T") || slice_is(text, "D|T")))
		*ret = STATE_DEAD;
	return text.at < text.end;
}

/* Without GFP_ or __GFP_. Combinations come first, as in the kernel's output. */
#define NAME(text)                     \
	{                              \
		text, sizeof(text) - 1 \
	}
static const struct {
	const char *text;
	size_t length;
} gfp_names[] = {
	NAME("TRANSHUGE"),
	NAME("TRANSHUGE_LIGHT"),
	NAME("HIGHUSER_MOVABLE"),
	NAME("HIGHUSER"),
	NAME("USER"),
	NAME("TEMPORARY"),
	NAME("KERNEL_ACCOUNT"),
	NAME("KERNEL"),
	NAME("NOFS"),
	NAME("ATOMIC"),
	NAME("NOIO"),
	NAME("NOWAIT"),
	NAME("DMA"),
	NAME("DMA32"),
#define GFP_COMBINATIONS 14
	NAME("HIGHMEM"),
	NAME("HIGH"),
	NAME("ATOMIC"),
	NAME("WAIT"),
	NAME("IO"),
	NAME("FS"),
	NAME("COLD"),
	NAME("NOWARN"),
	NAME("REPEAT"),
	NAME("RETRY_MAYFAIL"),
	NAME("NOFAIL"),
	NAME("NORETRY"),
	NAME("COMP"),
	NAME("ZERO"),
	NAME("NOMEMALLOC"),
	NAME("MEMALLOC"),
	NAME("HARDWALL"),
	NAME("THISNODE"),
	NAME("RECLAIMABLE"),
	NAME("MOVABLE"),
	NAME("ACCOUNT"),
	NAME("KMEMCG"),
	NAME("NOTRACK"),
	NAME("NO_KSWAPD"),
	NAME("OTHER_NODE"),
	NAME("WRITE"),
	NAME("RECLAIM"),
	NAME("DIRECT_RECLAIM"),
	NAME("KSWAPD_RECLAIM"),
	NAME("ZEROTAGS"),
	NAME("SKIP_ZERO"),
	NAME("SKIP_KASAN"),
	NAME("SKIP_KASAN_POISON"),
	NAME("SKIP_KASAN_UNPOISON"),
	NAME("NOLOCKDEP"),
	NAME("NO_OBJ_EXT"),
	NAME("CMA"),
};

#define GFP_OTHER (UINT64_C(1) << ARRAY_SIZE(gfp_names))

void words_list_gfp_names(flag_names *into)
{
	for (size_t i = 0; i < ARRAY_SIZE(gfp_names); i++)
		VEC_PUSH(into, (struct flag_name){ UINT64_C(1) << i,
						   memory_format("%sGFP_%s",
								 i < GFP_COMBINATIONS ? "" : "__",
								 gfp_names[i].text) });
	VEC_PUSH(into, (struct flag_name){ GFP_OTHER, memory_copy_text("other") });
}

/* Kernels before 4.6 print single flags without the underscores too. */
static uint64_t gfp_bit(struct slice name)
{
	size_t first = slice_accept(&name, "__") ? GFP_COMBINATIONS : 0;

	if (!slice_accept(&name, "GFP_"))
		return slice_is(name, "none") || slice_is(name, "0") ? 0 : GFP_OTHER;
	for (size_t step = 0; step < ARRAY_SIZE(gfp_names); step++) {
		size_t i = first + step;

		i -= i >= ARRAY_SIZE(gfp_names) ? ARRAY_SIZE(gfp_names) : 0;
		if (gfp_names[i].length == slice_length(name) &&
		    memcmp(gfp_names[i].text, name.at, gfp_names[i].length) == 0)
			return UINT64_C(1) << i;
	}
	return GFP_OTHER;
}

uint64_t words_to_gfp_flags(struct slice text)
{
	uint64_t flags = 0;

	while (text.at < text.end) {
		const char *bar = memchr(text.at, '|', slice_length(text));

		flags |= gfp_bit((struct slice){ text.at, bar ?: text.end });
		text.at = bar ? bar + 1 : text.end;
	}
	return flags;
}

uint64_t words_to_stand_in_address(struct slice function, uint64_t offset)
{
	uint64_t hash = XXH3_64bits(function.at, slice_length(function));

	return STAND_IN_BASE | (hash >> 4 & ~low_bits_mask(STAND_IN_OFFSET_BITS)) |
	       (offset & low_bits_mask(STAND_IN_OFFSET_BITS));
}
