#include "read/text/arguments.h"

/* Other names stand for 0: O_RDONLY, and the flags whose bits depend on the architecture. */
static const struct {
	const char *name;
	uint32_t value;
} constants[] = {
	{ "O_WRONLY", 01 },
	{ "O_RDWR", 02 },
	{ "O_CREAT", 0100 },
	{ "O_EXCL", 0200 },
	{ "O_NOCTTY", 0400 },
	{ "O_TRUNC", 01000 },
	{ "O_APPEND", 02000 },
	{ "O_NONBLOCK", 04000 },
	{ "O_DSYNC", 010000 },
	{ "O_NOATIME", 01000000 },
	{ "O_CLOEXEC", 02000000 },
	{ "O_TMPFILE", 020000000 },
	{ "FUTEX_WAKE", 1 },
	{ "FUTEX_FD", 2 },
	{ "FUTEX_REQUEUE", 3 },
	{ "FUTEX_CMP_REQUEUE", 4 },
	{ "FUTEX_WAKE_OP", 5 },
	{ "FUTEX_LOCK_PI", 6 },
	{ "FUTEX_UNLOCK_PI", 7 },
	{ "FUTEX_TRYLOCK_PI", 8 },
	{ "FUTEX_WAIT_BITSET", 9 },
	{ "FUTEX_WAKE_BITSET", 10 },
	{ "FUTEX_WAIT_REQUEUE_PI", 11 },
	{ "FUTEX_CMP_REQUEUE_PI", 12 },
	{ "FUTEX_LOCK_PI2", 13 },
	{ "UNKNOWN", 127 },
	{ "FUTEX_PRIVATE_FLAG", 128 },
	{ "FUTEX_CLOCK_REALTIME", 256 },
};

/* The text that follows the bytes is not escaped, but has a character for each of them. */
static void skip_buffer(struct slice *text)
{
	const char *close = memchr(text->at, ')', slice_length(*text));
	size_t count = 1;

	if (!close)
		return;
	for (; text->at < close; text->at++)
		count += *text->at == ':';
	text->at++;
	if (slice_starts_with(*text, " \"") && slice_length(*text) >= count + 3) {
		text->at += count + 3;
		slice_accept(text, "...");
	}
}

bool arguments_scan_number(struct slice *text, uint64_t *ret)
{
	if (!scan_hex(text, ret))
		return false;
	if (slice_accept(text, " ("))
		skip_buffer(text);
	return true;
}

bool arguments_scan_names(struct slice *text, uint64_t *ret)
{
	if (!slice_starts_with(*text, "O_") && !slice_starts_with(*text, "FUTEX_") &&
	    !slice_starts_with(*text, "UNKNOWN"))
		return false;
	*ret = 0;
	do {
		struct slice name = { text->at, text->at };
		uint64_t value = 0;

		while (name.end < text->end && is_word_character(*name.end))
			name.end++;
		text->at = name.end;
		if (!scan_integer(&name, &value))
			for (size_t i = 0; !value && i < ARRAY_SIZE(constants); i++)
				value = slice_is(name, constants[i].name) ? constants[i].value : 0;
		*ret |= value;
	} while (slice_accept(text, "|"));
	return true;
}
