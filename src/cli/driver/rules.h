/* The rules of `check` and `watch`, from the command line to the tables that they speak of. */
#pragma once

#include "cli/driver/results.h"
#include "query/check/rule.h"

struct rule_source {
	const char *text;
	bool is_path;
};

struct rule_settings {
	VEC(struct rule_source) sources;
	const char *baseline_path;
};

/* Into a struct rule_settings. */
option_parser option_rule, option_rules_file;

/* `option` is the name of the one that gives a rule. Top lists become as long as the rules need. */
struct error *rules_read(const struct rule_settings *settings, const char *option,
			 struct report_settings *report, rule_list *into);
/* Appends their tables, and those that tell whether these could show a row. */
void rules_list_tables(const rule_list *rules, bool of_baseline, spec_list *into);

/* As result_load(). */
struct error *rules_load_input(const char *path, const struct report_settings *report,
			       const rule_list *rules, struct result *ret);
struct error *rules_load_baseline(const struct rule_settings *settings,
				  const struct report_settings *report, const rule_list *rules,
				  struct result *ret);
