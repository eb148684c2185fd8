#include "base/amounts.h"

#include <inttypes.h>
#include <stdio.h>

void add_count(struct buffer *into, uint64_t count)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			buffer_add_char(into, ',');
		buffer_add_char(into, digits[i]);
	}
}

static void add_scaled(struct buffer *into, uint64_t amount, double step, const char *const *units)
{
	double value = (double)amount;

	if (value < step) {
		buffer_format(into, "%" PRIu64 "%s%s", amount, amount ? " " : "",
			      amount ? *units : "");
		return;
	}
	for (; value >= step - 0.5 && units[1]; units++)
		value /= step;
	buffer_format(into, "%.*f %s", (value < 9.995) + (value < 99.95), value, *units);
}

void add_duration(struct buffer *into, uint64_t ns)
{
	add_scaled(into, ns, 1000, (const char *const[]){ "ns", "us", "ms", "s", NULL });
}

void add_size(struct buffer *into, uint64_t bytes)
{
	add_scaled(into, bytes, 1024,
		   (const char *const[]){ "B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL });
}
