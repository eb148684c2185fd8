#include <assert.h>

#include "analysis/engine/analysis.h"
#include "base/text.h"

/* Meson writes REGISTRY from the list in analysis/meson.build. */
#define DECLARE(name) extern const struct analysis name##_analysis;
REGISTRY(DECLARE)

#define LIST(name) &name##_analysis,
const struct analysis *const analyses[] = { REGISTRY(LIST) NULL };

const struct topic *topic_named(const char *name)
{
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		if (text_equal((*analysis)->topic->name, name))
			return (*analysis)->topic;
	return NULL;
}

struct kind_set analysis_kinds(const struct analysis *analysis)
{
	struct kind_set kinds = model_kinds(analysis->parts);

	kinds_add(&kinds, analysis->needs);
	kinds_add(&kinds, analysis->reads);
	return kinds;
}

static void add_analysis(struct plan *plan, const struct analysis *analysis)
{
	VEC_FOR_EACH(known, &plan->analyses)
		if (*known == analysis)
			return;
	VEC_PUSH(&plan->analyses, analysis);
}

const struct table_offer *find_offer(const char *name, const struct analysis **ret_analysis)
{
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		for (const struct table_offer *offer = (*analysis)->tables; offer->spec; offer++) {
			if (!text_equal(offer->spec->name, name))
				continue;
			if (ret_analysis)
				*ret_analysis = *analysis;
			return offer;
		}
	}
	return NULL;
}

void plan_add_table(struct plan *plan, const struct table_spec *spec)
{
	const struct analysis *analysis = NULL;
	const struct table_offer *offer = find_offer(spec->name, &analysis);

	assert(offer);
	add_analysis(plan, analysis);
	if (!plan_wants(plan, offer->spec))
		VEC_PUSH(&plan->tables, offer->spec);
}

void plan_add_summary(struct plan *plan)
{
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		for (const struct table_offer *offer = (*analysis)->tables; offer->spec; offer++)
			if ((*analysis)->panels && offer->in_summary)
				plan_add_table(plan, offer->spec);
}

static bool is_drawn_from(const struct analysis *analysis, const struct table_spec *spec)
{
	for (const struct panel *panel = analysis->panels; panel && panel->title; panel++)
		if (panel->totals == spec || panel->rows == spec)
			return true;
	for (const struct finding_rule *rule = analysis->findings; rule && rule->code; rule++)
		if (rule->table == spec)
			return true;
	return false;
}

void plan_keep_panels_and_findings(struct plan *plan)
{
	size_t kept = 0;

	VEC_FOR_EACH(spec, &plan->tables) {
		bool is_used = false;

		VEC_FOR_EACH(analysis, &plan->analyses)
			is_used |= is_drawn_from(*analysis, *spec);
		if (is_used)
			plan->tables.items[kept++] = *spec;
	}
	plan->tables.count = kept;
}
