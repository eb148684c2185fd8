#include "cli/live/triggers.h"

#include "cli/driver/passes.h"
#include "cli/driver/terminal.h"
#include "query/findings.h"

#define LONGEST_REST_NS (3600 * NS_PER_SECOND)

/* An analysis that the light events serve does without its dearer ones. */
static void add_kinds(const struct analysis *analysis, struct kind_set *kinds)
{
	if (!kinds_overlap(analysis->needs, *kinds))
		kinds_add(kinds, analysis_kinds(analysis));
	kinds_add(kinds, analysis->needs);
}

static bool can_be_live(const struct analysis *analysis)
{
	const struct topic *topic = analysis->topic;

	return !topic->needs_own_pass && !analysis->looks_back && !analysis->needs_births &&
	       (topic->records || topic->recording >= RECORD_WITH_ALL);
}

static struct error *plan_rule(const struct rule *rule, struct plan *plan, struct kind_set *kinds)
{
	const struct analysis *analysis = NULL;

	if (rule->table == &findings_table) {
		plan->wants_findings = true;
		plan_add_summary(plan);
		return NULL;
	}
	if (!find_offer(rule->table->name, &analysis) || !can_be_live(analysis))
		return error_usage("the rule '%s' is about %s, which takes a whole recording; use "
				   "'kblame check' on that",
				   rule->text, rule->table->name);
	add_kinds(analysis, kinds);
	return NULL;
}

struct error *triggers_load(struct triggers *triggers, const struct rule_settings *settings,
			    struct report_settings *report, struct kind_set *kinds)
{
	struct request *request = &report->request;

	TRY(rules_read(settings, "when", report, &triggers->rules));
	request->bounds.top_rows = request->bounds.top_rows ?: USUAL_TOP_ROWS;
	if (settings->baseline_path) {
		struct report_settings whole = { .request.bounds = request->bounds };

		TRY(rules_load_baseline(settings, &whole, &triggers->rules, &triggers->baseline));
	}
	VEC_FOR_EACH(rule, &triggers->rules) {
		TRY(plan_rule(rule, &request->plan, kinds));
		VEC_PUSH(&triggers->states, (struct trigger){ .has_paused = true });
	}
	rules_list_tables(&triggers->rules, false, &triggers->tables);
	VEC_FOR_EACH(table, &triggers->tables)
		if (*table != &findings_table)
			plan_add_table(&request->plan, *table);
	return NULL;
}

void triggers_deinit(struct triggers *triggers)
{
	rule_list_deinit(&triggers->rules);
	VEC_FREE(&triggers->states);
	VEC_FREE(&triggers->tables);
	result_deinit(&triggers->baseline);
}

/* One long trouble must not push its own first recording off the shelf. */
static void rest(const struct triggers *triggers, struct trigger *trigger, uint64_t now_ns)
{
	uint64_t doubled_ns =
		MIN(add_saturating(trigger->rest_ns, trigger->rest_ns), LONGEST_REST_NS);

	trigger->rest_ns = MAX(triggers->cool_down_ns, trigger->has_paused ? 0 : doubled_ns);
	trigger->rests_until_ns =
		add_saturating(add_saturating(now_ns, triggers->after_ns), trigger->rest_ns);
	trigger->has_paused = false;
}

static bool has_hit(const struct incident *incident, const struct rule *rule)
{
	VEC_FOR_EACH(hit, &incident->hits)
		if (hit->rule == rule)
			return true;
	return false;
}

void triggers_check(struct triggers *triggers, struct report *report, const struct outcome *outcome,
		    struct incident *incident)
{
	CLEANUP(result_deinit) struct result result = { .is_from_trace = true };

	result_take_report(&result, report, outcome, &triggers->tables,
			   spec_list_has(&triggers->tables, &findings_table));
	result_describe_run(&result, outcome, NULL);
	VEC_FOR_EACH(rule, &triggers->rules) {
		struct trigger *trigger = &triggers->states.items[rule - triggers->rules.items];
		struct rule_match match = find_match(rule, &result, &triggers->baseline);

		if (match.obstacle && !trigger->has_warned)
			tell("warning: the rule '%s' cannot hold: %s", rule->text, match.obstacle);
		trigger->has_warned |= match.obstacle != NULL;
		free(match.obstacle);
		if (match.value.type == CELL_UNKNOWN) {
			trigger->has_paused = true;
		} else if (report->begin_ns >= trigger->rests_until_ns &&
			   !has_hit(incident, rule)) {
			incident_add(incident, rule, &match, triggers->filters, report->begin_ns,
				     report->end_ns);
			rest(triggers, trigger, report->end_ns);
		}
	}
}
