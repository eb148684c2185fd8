#include "unit.h"

#include "output/escape.h"
#include "output/text/human.h"

#define ASSERT_ADDS(expected, function, ...)                       \
	do {                                                       \
		struct buffer text = { 0 };                        \
		function(&text, __VA_ARGS__);                      \
		assert_string_equal(buffer_text(&text), expected); \
		buffer_deinit(&text);                              \
	} while (0)

static void nothing_steers_a_terminal(void **unused)
{
	ASSERT_ADDS("\\x1b[2J\\x0a", add_printable, "\033[2J\n");
	ASSERT_ADDS("\\xc2\\x9b é \\xff", add_printable, "\xc2\x9b é \xff");
	ASSERT_ADDS("\\xc0\\x80\\xed\\xa0\\x80\\xe2\\x82", add_printable,
		    "\xc0\x80\xed\xa0\x80\xe2\x82");
}

static void json_stays_valid(void **unused)
{
	ASSERT_ADDS("\"\\\"\\\\\\u000a\\ufffdé\"", add_json_string, "\"\\\n\xffé");
}

static void no_field_is_a_formula(void **unused)
{
	ASSERT_ADDS("'=1+1", add_csv_field, "=1+1");
	ASSERT_ADDS("\"' @a,\"\"b\"\"\"", add_csv_field, " @a,\"b\"");
	ASSERT_ADDS("\\x09=1", add_csv_field, "\t=1");
}

static void shortening_counts_columns(void **unused)
{
	assert_int_equal(text_width("a日本"), 5);
	/* As wcwidth(3) has them: Thai and Hebrew marks take no room, and these symbols two. */
	assert_int_equal(text_width("\u0e19\u0e49\u05d1\u05bc"), 2);
	assert_int_equal(text_width("\u231a\u2705\uffe5"), 6);
	assert_int_equal(text_width("\U0001f321"), 1);
	ASSERT_ADDS("日...", add_shortened, "日本語日本語", 6);
	ASSERT_ADDS(".../file", add_shortened, "/a/long/file", 8);
	ASSERT_ADDS("fits", add_shortened, "fits", 4);
}

static void rounding_carries_into_the_next_unit(void **unused)
{
	ASSERT_ADDS("999 ns", add_duration, 999);
	ASSERT_ADDS("10.0 us", add_duration, 9999);
	ASSERT_ADDS("1.00 ms", add_duration, 999900);
	ASSERT_ADDS("3600 s", add_duration, 3600 * NS_PER_SECOND);
	ASSERT_ADDS("1.50 KiB", add_size, 1536);
	ASSERT_ADDS("1,234,567", add_count, 1234567);
}

RUN_TESTS(cmocka_unit_test(nothing_steers_a_terminal), cmocka_unit_test(json_stays_valid),
	  cmocka_unit_test(no_field_is_a_formula), cmocka_unit_test(shortening_counts_columns),
	  cmocka_unit_test(rounding_carries_into_the_next_unit))
