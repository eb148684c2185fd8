#include "query/diff.h"

#include "base/text.h"
#include "cli/driver/answer.h"

struct diff_settings {
	struct report_settings report;
	struct diff_request diff;
};

static void diff_settings_deinit(void *opaque)
{
	struct diff_settings *settings = opaque;

	report_settings_deinit(&settings->report);
	text_list_deinit(&settings->diff.measures);
}

static struct error *run_diff(struct invocation *invocation)
{
	const struct diff_settings *settings = invocation->settings;
	char **paths = invocation->operands.items;
	CLEANUP(result_deinit) struct result before = { 0 }, after = { 0 };
	CLEANUP(answer_deinit) struct answer answer = { 0 };
	struct table *changes = answer_add(&answer, table_new(&changes_table));
	struct table *totals = answer_add(&answer, table_new(&total_changes_table));
	struct table *inputs = answer_add(&answer, table_new(&inputs_table));

	if (invocation->operands.count != 2)
		return error_usage("give two traces, boot archives or saved results");
	if (text_equal(paths[0], "-") && text_equal(paths[1], "-"))
		return error_usage("only one of the two can be standard input");
	TRY(answer_check_options(&answer, &settings->report));
	TRY(diff_check_request(&settings->diff));
	TRY(result_load(paths[0], &settings->report, NULL, &before));
	TRY(result_load(paths[1], &settings->report, NULL, &after));
	TRY(results_check_options(&settings->report, before.is_from_trace || after.is_from_trace));
	diff_describe_input(inputs, "before", paths[0], &before);
	diff_describe_input(inputs, "after", paths[1], &after);
	result_add_warnings(&before, paths[0], &answer.warnings);
	result_add_warnings(&after, paths[1], &answer.warnings);
	TRY(diff_results(&before, &after, &settings->diff, changes, totals, &answer.warnings));
	return answer_print(&answer, &settings->report, &after, &invocation->status);
}

static struct error *run(struct invocation *invocation)
{
	return answer_with_lami(invocation, &changes_table, run_diff);
}

#define AT(member) offsetof(struct diff_settings, member)

static void list_tables(spec_list *into)
{
	VEC_PUSH(into, &changes_table);
	VEC_PUSH(into, &total_changes_table);
	VEC_PUSH(into, &inputs_table);
}

/* clang-format off */
static const struct option_group diff_options = { "Comparison", OPTIONS(
	{ "rate", 0, NULL, "per second, for inputs of different length", option_flag, AT(diff.as_rates) },
	{ "measure", 0, "LIST", "compare these TABLEs or TABLE.COLUMNs (globs), not the usual ones",
	  option_list, AT(diff.measures) }) };

const struct command diff_command = {
	"diff",
	.operands = "BEFORE AFTER",
	.summary = "What changed between two traces, boots or saved results",
	.groups = OPTION_GROUPS(&diff_options, &result_selection_options, &output_options,
				&reading_options, &lami_options),
	.examples = "kblame diff good.kblame perf.data\n"
		    "kblame diff --rate --measure 'syscalls.calls,sched_threads.*p99*' a.data b.data\n"
		    "kblame diff last-week.tgz /var/log/bootchart.tgz",
	.settings_size = sizeof(struct diff_settings),
	.list_tables = list_tables,
	.run = run,
	.deinit_settings = diff_settings_deinit,
};
/* clang-format on */
