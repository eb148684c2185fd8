#include "read/tracepoint/ticks.h"

#include <stdlib.h>

#define VARIABLE "KBLAME_CLOCK_HZ"
#define MOST_HZ 1e12

struct error *tick_scale_from_user(const char *clock, struct tick_scale *ret)
{
	const char *text = getenv(VARIABLE);
	char *end;

	if (!text || !*text)
		return error_new(
			"its trace_clock, %s, counts ticks of an unknown length; set " VARIABLE
			" to the number in a second, or record with the local or the mono "
			"clock",
			clock);

	double hz = strtod(text, &end);
	if (*end || !(hz >= 1 && hz <= MOST_HZ))
		return error_new(
			VARIABLE " is '%s'; expected ticks in a second, such as 2400000000", text);

	double multiplier = NS_PER_SECOND / hz;
	for (ret->shift = 0; multiplier < INT32_MAX; ret->shift++)
		multiplier *= 2;
	ret->multiplier = (uint32_t)MIN(multiplier + 0.5, UINT32_MAX);
	return NULL;
}
