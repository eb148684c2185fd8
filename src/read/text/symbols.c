#include "read/text/symbols.h"

#include <inttypes.h>

#include "read/text/words.h"

#define MOST_NAME_BYTES 512
#define LEAST_ADDRESS_DIGITS 8

void text_symbols_deinit(struct text_symbols *symbols)
{
	intern_pool_deinit(&symbols->functions);
}

/* A short word such as "add" is a function. Only a decimal address has over 16 digits. */
static bool scan_address(struct slice word, uint64_t *ret)
{
	return (slice_length(word) >= LEAST_ADDRESS_DIGITS || slice_starts_with(word, "0")) &&
	       (scan_hex(&word, ret) || scan_integer(&word, ret)) && word.at == word.end;
}

static bool scan_function(struct text_symbols *symbols, struct slice word, uint64_t offset,
			  uint64_t *ret)
{
	const char *plus = memchr(word.at, '+', slice_length(word));
	struct slice function = { word.at, plus ?: word.end };

	if (!slice_length(function) || slice_length(function) > MOST_NAME_BYTES ||
	    !is_word_character(*function.at) || memchr(function.at, '\0', slice_length(function)))
		return false;
	if (plus && !scan_hex(&(struct slice){ plus + 1, word.end }, &offset))
		return false;
	if (symbols->is_collecting)
		intern_bytes(&symbols->functions, function.at, slice_length(function));
	symbols->has_stand_ins = true;
	*ret = words_to_stand_in_address(function, offset);
	return true;
}

bool text_symbols_scan(struct text_symbols *symbols, struct slice *text, uint64_t *ret)
{
	struct slice word = slice_take_word(text);

	if (slice_accept(text, " ["))
		slice_take_word(text);
	return scan_address(word, ret) || scan_function(symbols, word, 0, ret);
}

bool text_symbols_scan_frame(struct text_symbols *symbols, struct slice line, uint64_t *ret)
{
	slice_accept(&line, "\t");
	slice_skip_spaces(&line);
	if (slice_accept(&line, "=> ")) {
		struct slice word = slice_take_word(&line);

		/* trace-cmd report -N fills a short stack up with zeros. */
		if (scan_address(word, ret))
			return *ret;
		return scan_function(symbols, word, STAND_IN_UNKNOWN_OFFSET, ret);
	}
	if (!scan_hex(&line, ret))
		return false;
	slice_skip_spaces(&line);

	struct slice word = slice_take_word(&line);
	if (!(*ret >> 63) && !slice_find(line, "[kernel") && !slice_find(line, "vmlinux") &&
	    !slice_find(line, ".ko"))
		return false;
	scan_function(symbols, word, STAND_IN_UNKNOWN_OFFSET, ret);
	return true;
}

void text_symbols_write(const struct text_symbols *symbols, struct buffer *into)
{
	VEC_FOR_EACH(function, &symbols->functions.entries)
		buffer_format(into, "%016" PRIx64 " t %s\n",
			      words_to_stand_in_address(slice_of(function->bytes), 0),
			      (const char *)function->bytes);
}
