#include "cli/driver/rules.h"

#include "analysis/engine/latency.h"
#include "base/text.h"
#include "query/check/blind_spots.h"
#include "read/container/recode.h"

#define MOST_RULES_BYTES MIB

struct error *option_rule(void *settings, const char *value)
{
	VEC_PUSH(&((struct rule_settings *)settings)->sources,
		 (struct rule_source){ value, false });
	return NULL;
}

struct error *option_rules_file(void *settings, const char *value)
{
	VEC_PUSH(&((struct rule_settings *)settings)->sources, (struct rule_source){ value, true });
	return NULL;
}

/* Only a ceiling on every duration can be judged by the longest alone. */
static bool needs_whole_list(const struct rule *rule)
{
	const struct table_offer *offer = find_offer(rule->table->name, NULL);

	return offer && offer->view == VIEW_TOP &&
	       (rule->aggregate != EACH_ROW || rule->filters.count ||
		!text_equal(rule->column, COLUMN(duration_ns)) ||
		(rule->relation != RELATION_BELOW && rule->relation != RELATION_AT_MOST));
}

static struct error *check_baseline(const struct rule_settings *settings, const rule_list *rules)
{
	bool is_used = false;

	VEC_FOR_EACH(rule, rules) {
		if (rule->uses_baseline && !settings->baseline_path)
			return error_usage("the rule '%s' needs --baseline", rule->text);
		is_used |= rule->uses_baseline;
	}
	if (settings->baseline_path && rules->count && !is_used)
		return error_usage("--baseline is given, but no rule speaks of the baseline");
	return NULL;
}

struct error *rules_read(const struct rule_settings *settings, const char *option,
			 struct report_settings *report, rule_list *into)
{
	CLEANUP(text_list_deinit) text_list paths = { 0 };

	period_request_list_paths(&report->request.window.periods, &paths);

	const text_list *periods = paths.count ? &paths : NULL;
	VEC_FOR_EACH(source, &settings->sources) {
		CLEANUP(buffer_deinit) struct buffer content = { 0 };

		if (!source->is_path) {
			TRY(error_wrap(rule_parse(source->text, periods, into), "--%s '%s'", option,
				       source->text));
			continue;
		}
		TRY(read_users_text(source->text, MOST_RULES_BYTES, &content));
		TRY(rules_parse_file(source->text, content.data, content.size, periods, into));
	}
	VEC_FOR_EACH(rule, into)
		if (needs_whole_list(rule))
			report->request.bounds.top_rows = SIZE_MAX;
	return check_baseline(settings, into);
}

void rules_list_tables(const rule_list *rules, bool of_baseline, spec_list *into)
{
	VEC_FOR_EACH(rule, rules) {
		if (of_baseline && !rule->uses_baseline)
			continue;
		VEC_PUSH(into, rule->table);
		if (rule_witness(rule))
			VEC_PUSH(into, rule_witness(rule));
	}
}

struct error *rules_load_input(const char *path, const struct report_settings *report,
			       const rule_list *rules, struct result *ret)
{
	CLEANUP(spec_list_deinit) spec_list wanted = { 0 };

	rules_list_tables(rules, false, &wanted);
	return result_load(path, report, &wanted, ret);
}

struct error *rules_load_baseline(const struct rule_settings *settings,
				  const struct report_settings *report, const rule_list *rules,
				  struct result *ret)
{
	CLEANUP(spec_list_deinit) spec_list wanted = { 0 };
	struct report_settings borrowed = *report;

	/* Those are of another boot. */
	borrowed.request.symbol_files = (struct symbol_files){ 0 };
	rules_list_tables(rules, true, &wanted);
	return result_load(settings->baseline_path, &borrowed, &wanted, ret);
}
