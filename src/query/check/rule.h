/*
 * The rules of `kblame check`; kblame-check(1) gives their syntax.
 *
 *	sched_threads[comm=audio*].wakeup_wait_p99_ns < 200us
 *	slab_totals.live_bytes within 10% of baseline
 */
#pragma once

#include "analysis/engine/analysis.h"

enum rule_relation {
	RELATION_BELOW,
	RELATION_AT_MOST,
	RELATION_ABOVE,
	RELATION_AT_LEAST,
	RELATION_EQUAL,
	RELATION_UNEQUAL,
	RELATION_WITHIN,
};

enum aggregate {
	EACH_ROW,
	SUM_OF_ROWS,
	COUNT_OF_ROWS,
};

struct row_filter {
	char *column, *glob;
	bool is_negated, ignores_case;
	enum column_subject names; /* these two are its column's */
	bool may_be_absent;
};

bool row_filter_selects(const struct row_filter *filter, const char *value);

struct rule {
	char *text;  /* as it was written */
	char *place; /* "FILE:LINE", or NULL */
	const struct table_spec *table;
	VEC(struct row_filter) filters;
	enum aggregate aggregate;
	char *column; /* NULL for a count */
	enum unit unit;
	bool adds_up, is_rate;
	/* It needs what the portable form of its table lacks, such as a tid. */
	bool needs_original;
	bool is_on_periods;

	/* The limit is `amount`, plus the baseline and `percent` of it if that is used. */
	enum rule_relation relation;
	bool uses_baseline;
	double amount, percent;
};

typedef VEC(struct rule) rule_list;

void rule_list_deinit(rule_list *rules);

/* Appends one rule. `periods` has the paths of those defined, or is NULL. The message of an error
 * starts with "column N: ". */
struct error *rule_parse(const char *text, const text_list *periods, rule_list *into);
/* Appends a rule for each line but the empty ones and comments. Errors say "PATH:LINE:COLUMN: ". */
struct error *rules_parse_file(const char *path, const char *bytes, size_t size_bytes,
			       const text_list *periods, rule_list *into);
