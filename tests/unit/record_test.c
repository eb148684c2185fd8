#include "unit.h"

#include "analysis/engine/analysis.h"
#include "record/request.h"

/* A kind without a tracepoint would be missing from every recording, and nothing would say so. */
static void every_kind_that_an_analysis_reads_can_be_recorded(void **unused)
{
	struct kind_set recordable = kinds_with_trait(IS_PROBE);

	FOR_EACH_CLASS_RULE(rule)
		recordable.has[rule->blank.kind] |= rule->subsystem || rule->lttng;
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		if (kinds_any((*analysis)->needs))
			assert_false(
				kinds_any(kinds_without(analysis_kinds(*analysis), recordable)));
}

static void buffers_are_powers_of_two_within_what_was_asked(void **unused)
{
	struct record_request request = { .buffer_bytes = 3 * MIB };

	assert_int_equal(record_buffer_bytes(&request, 64), 2 * MIB);
	request = (struct record_request){ .snapshot_bytes = 64 * MIB };
	assert_int_equal(record_buffer_bytes(&request, 4), 16 * MIB);
	assert_int_equal(record_buffer_bytes(&request, 6), 8 * MIB);
	request = (struct record_request){ 0 };
	assert_true(record_buffer_bytes(&request, 1) <= 16 * MIB);
	assert_true(record_buffer_bytes(&request, 256) <= 2 * MIB);
}

RUN_TESTS(cmocka_unit_test(every_kind_that_an_analysis_reads_can_be_recorded),
	  cmocka_unit_test(buffers_are_powers_of_two_within_what_was_asked))
