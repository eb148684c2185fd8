#include "read/binding/shuffle.h"

/* Both processors give a zero for it. */
#define PICK_NOTHING 0x80

static bool processor_shuffles(void)
{
#if defined(__x86_64__)
	return __builtin_cpu_supports("ssse3");
#elif defined(__aarch64__)
	return !HOST_IS_BIG_ENDIAN;
#else
	return false;
#endif
}

void shuffle_init(struct shuffle *shuffle, const struct event *blank)
{
	*shuffle = (struct shuffle){ .blank = *blank, .is_possible = processor_shuffles() };
	memset(shuffle->picks, PICK_NOTHING, sizeof(shuffle->picks));
}

/* Moves or widens one of the lane's windows to hold these bytes, and gives its number, or -1. */
static int make_room(struct shuffle *shuffle, size_t lane, unsigned begin, unsigned end)
{
	for (int window = 0; window < WINDOWS_PER_LANE; window++) {
		unsigned old_begin = shuffle->begins[lane][window];
		unsigned old_end = shuffle->ends[lane][window];
		unsigned new_begin = old_end ? MIN(old_begin, begin) : begin;
		uint8_t *picks = shuffle->picks[lane][window];

		if (MAX(old_end, end) - new_begin > SHUFFLE_BYTES)
			continue;
		for (size_t i = 0; i < SHUFFLE_BYTES; i++)
			if (picks[i] != PICK_NOTHING)
				picks[i] = (uint8_t)(picks[i] + old_begin - new_begin);
		shuffle->begins[lane][window] = (uint16_t)new_begin;
		shuffle->ends[lane][window] = (uint16_t)MAX(old_end, end);
		return window;
	}
	return -1;
}

static bool place(struct shuffle *shuffle, const struct integer_load *load, unsigned target,
		  unsigned target_bytes)
{
	unsigned size_bytes = (64u - load->shift_down) / 8;
	bool is_whole_bytes =
		load->shift_down % 8 == 0 && load->shift_up == (load->swap ? 0 : load->shift_down);

	if (!is_whole_bytes || (load->is_signed && size_bytes < target_bytes) ||
	    load->offset_bytes > UINT16_MAX - SHUFFLE_BYTES)
		return false;

	unsigned taken = MIN(size_bytes, target_bytes);
	unsigned begin = load->offset_bytes + (load->swap ? size_bytes - taken : 0);
	size_t lane = target / SHUFFLE_BYTES, at = target % SHUFFLE_BYTES;
	int window = make_room(shuffle, lane, begin, begin + taken);
	if (window < 0)
		return false;

	memset((char *)&shuffle->blank + target, 0, target_bytes);
	for (int other = 0; other < WINDOWS_PER_LANE; other++)
		memset(&shuffle->picks[lane][other][at], PICK_NOTHING, target_bytes);
	for (unsigned i = 0; i < taken; i++)
		shuffle->picks[lane][window][at + i] =
			(uint8_t)(begin - shuffle->begins[lane][window] +
				  (load->swap ? taken - 1 - i : i));
	return true;
}

bool shuffle_add(struct shuffle *shuffle, const struct integer_load *load, unsigned target,
		 bool wide)
{
	unsigned target_bytes = wide ? 8 : 4;

	if (!shuffle->is_possible || target >= sizeof(struct event))
		return false;

	uint64_t bytes = low_bits_mask(target_bytes) << target;
	if (!(shuffle->left_out & bytes) && place(shuffle, load, target, target_bytes))
		return true;
	shuffle->left_out |= bytes;
	return false;
}
