#include "query/check/check.h"

#include "base/text.h"
#include "cli/driver/answer.h"
#include "cli/driver/rules.h"

struct check_settings {
	struct report_settings report;
	struct rule_settings rules;
};

static void check_settings_deinit(void *opaque)
{
	struct check_settings *settings = opaque;

	report_settings_deinit(&settings->report);
	VEC_FREE(&settings->rules.sources);
}

static struct error *check_inputs(const struct check_settings *settings, const rule_list *rules,
				  const char *path)
{
	bool is_saved = path_is_saved_result(path), uses_baseline = false, uses_periods = false;

	VEC_FOR_EACH(rule, rules) {
		if (((rule->needs_original || rule->is_on_periods) && is_saved) ||
		    (rule->is_on_periods && rule->uses_baseline &&
		     path_is_saved_result(settings->rules.baseline_path)))
			return error_usage(
				"the rule '%s' needs the trace itself: a saved result has "
				"only the tables and columns of kblame-result(5)",
				rule->text);
		uses_baseline |= rule->uses_baseline;
		uses_periods |= rule->is_on_periods;
	}
	if (settings->report.request.window.periods.set && !uses_periods)
		return error_usage("--period is given, but no rule speaks of a table of periods, "
				   "as 'periods.max_ns < 5ms' does");
	if (uses_baseline && text_equal(path, "-") &&
	    text_equal(settings->rules.baseline_path, "-"))
		return error_usage("only one of the two can be standard input");
	return NULL;
}

static struct error *run_check(struct invocation *invocation)
{
	struct check_settings *settings = invocation->settings;
	const char *path = invocation->operands.items[0];
	CLEANUP(rule_list_deinit) rule_list rules = { 0 };
	CLEANUP(result_deinit) struct result result = { 0 }, baseline = { 0 };
	CLEANUP(answer_deinit) struct answer answer = { 0 };
	struct table *verdicts = answer_add(&answer, table_new(&verdicts_table));
	struct table *violations = answer_add(&answer, table_new(&violations_table));
	size_t failed = 0;

	if (invocation->operands.count != 1)
		return error_usage("give one trace, boot archive or saved result");
	TRY(answer_check_options(&answer, &settings->report));
	TRY(plan_periods(&settings->report.request, settings->report.request.window.periods.set,
			 false));
	TRY(rules_read(&settings->rules, "rule", &settings->report, &rules));
	if (!rules.count)
		return error_usage("give a --rule, or a file of --rules");
	TRY(check_inputs(settings, &rules, path));
	if (settings->rules.baseline_path) {
		TRY(rules_load_baseline(&settings->rules, &settings->report, &rules, &baseline));
		result_add_warnings(&baseline, settings->rules.baseline_path, &answer.warnings);
	}
	TRY(rules_load_input(path, &settings->report, &rules, &result));
	TRY(results_check_options(&settings->report,
				  result.is_from_trace || baseline.is_from_trace));
	result_add_warnings(&result, path, &answer.warnings);
	if (settings->rules.baseline_path)
		result_warn_of_unlike_scopes(&baseline, &result, &answer.warnings);

	VEC_FOR_EACH(rule, &rules)
		failed += !check_rule(rule, &result, &baseline, verdicts, violations);
	invocation->status = failed ? STATUS_CHECK_FAILED : STATUS_SUCCESS;
	TRY(answer_print(&answer, &settings->report, &result, &invocation->status));
	if (failed)
		tell("%zu of %zu rule%s failed", failed, rules.count, rules.count > 1 ? "s" : "");
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	return answer_with_lami(invocation, run_check);
}

static void list_tables(spec_list *into)
{
	VEC_PUSH(into, &verdicts_table);
	VEC_PUSH(into, &violations_table);
}

/* clang-format off */
static const struct option_group rule_options = { "Rules", OPTIONS(
	{ "rule", 0, "RULE", "TABLE[COLUMN=GLOB,...].COLUMN, then <, <=, >, >=, == or !=, and a limit",
	  option_rule, offsetof(struct check_settings, rules) },
	{ "rules", 0, "FILE", "a rule on each line; # starts a comment", option_rules_file, offsetof(struct check_settings, rules) },
	{ "baseline", 0, "INPUT", "the trace, boot or saved result that 'baseline' stands for",
	  option_text, offsetof(struct check_settings, rules.baseline_path) }) };

const struct command check_command = {
	"check",
	.operands = "INPUT",
	.summary = "Hold a trace, boot or saved result against rules; exit with 3 if one fails",
	.groups = OPTION_GROUPS(&rule_options, &period_options, &result_selection_options, &output_options,
				&reading_options, &symbol_options, &page_size_options, &lami_options),
	.examples = "kblame check --rule 'sched_threads[comm=audio*].wakeup_wait_p99_ns < 200us' perf.data\n"
		    "kblame check --rule 'slab_totals.held_bytes <= baseline + 10%' --baseline good.kblame perf.data\n"
		    "kblame check --rules ci.rules --strict --format json perf.data",
	.settings_size = sizeof(struct check_settings),
	.list_tables = list_tables,
	.run = run,
	.deinit_settings = check_settings_deinit,
};
/* clang-format on */
