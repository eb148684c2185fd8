#include "read/binding/task_state.h"

enum {
	BIT_SLEEPING = 1,
	BIT_UNINTERRUPTIBLE = 2,
	BITS_STOPPED = 4 | 8,
	BITS_EXITED = 16 | 32,
	BITS_PARKED_OR_IDLE = 64 | 128,
	RAW_NO_LOAD = 1024,
};

static bool lttng_gives_raw_states(uint32_t version)
{
	return version < VERSION(2, 9, 15) ||
	       (version >= VERSION(2, 10, 0) && version < VERSION(2, 10, 12));
}

enum state_encoding task_state_encoding_for(const struct trace_info *info)
{
	uint32_t kernel = info->machine.kernel_version;

	if (kernel && kernel < VERSION(4, 14, 0))
		return STATES_AS_RAW;
	if (info->dialect.lttng_version)
		return lttng_gives_raw_states(info->dialect.lttng_version) ? STATES_AS_RAW
									   : STATES_AS_BITS;
	if (kernel && kernel < VERSION(4, 14, 64))
		return STATES_AS_INDEX;
	return STATES_AS_BITS;
}

bool task_state_may_be_shifted(const struct trace_info *info)
{
	/* Distributions backported both the fault and its fix, so the patch level proves nothing.
	 */
	return !info->dialect.lttng_version && info->dialect.state_encoding != STATES_AS_RAW &&
	       info->machine.kernel_version < VERSION(4, 20, 0);
}

static enum leaving decode_bits(uint32_t state)
{
	if (state & BITS_EXITED)
		return LEAVES_DEAD;
	if (state & BIT_UNINTERRUPTIBLE)
		return state & RAW_NO_LOAD ? LEAVES_SLEEPING : LEAVES_BLOCKED;
	if (state & (BIT_SLEEPING | BITS_STOPPED | BITS_PARKED_OR_IDLE))
		return LEAVES_SLEEPING;
	return LEAVES_RUNNABLE;
}

static enum leaving decode_raw(uint32_t kernel, uint32_t state)
{
	bool renumbered = kernel >= VERSION(4, 14, 0);

	if (state == (renumbered ? 128 : 64))
		return LEAVES_DEAD;
	/* Parked; before Linux 3.9 the same value marked a preemption. */
	if (state == 512 && kernel >= VERSION(3, 9, 0) && !renumbered)
		return LEAVES_SLEEPING;
	return decode_bits(state);
}

enum leaving task_state_decode(const struct trace_info *info, uint32_t state)
{
	switch (info->dialect.state_encoding) {
	case STATES_AS_RAW:
		return decode_raw(info->machine.kernel_version, state);
	case STATES_AS_INDEX:
		return state && state <= 8 ? decode_bits(1u << (state - 1)) : LEAVES_RUNNABLE;
	case STATES_AS_SHIFTED_BITS:
		/* 256 is both "preempted" and "idle kernel thread". The model sees which it was. */
		return state == 256 ? LEAVES_RUNNABLE_OR_SLEEPING : decode_bits(state >> 1);
	default:
		return decode_bits(state);
	}
}
