#include "query/check/check.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/why/steps.h"
#include "base/nearest.h"
#include "base/text.h"
#include "query/amounts.h"
#include "query/check/blind_spots.h"
#include "query/portable.h"

#define LONGEST_COMM 15

/* clang-format off */
#define READING_COLUMNS \
	AMOUNT_COLUMN(value, "VALUE"), AMOUNT_COLUMN(limit, "LIMIT"), \
	AMOUNT_COLUMN(baseline, "BASELINE"), UNIT_COLUMNS, \
	(row, "OF", UNIT_TEXT, RULE_KEY, LEVEL_TEXT)

ROW_TYPE(verdict_row,
	(number, "NR", UNIT_ID, RULE_KEY, LEVEL_TEXT),
	(verdict, "VERDICT", UNIT_TEXT, RULE_SAME, LEVEL_TEXT),
	(rule, "RULE", UNIT_TEXT, RULE_SAME, LEVEL_TEXT),
	READING_COLUMNS,
	(rows, "ROWS", UNIT_COUNT, RULE_SUM, LEVEL_WIDE),
	(failed_rows, "FAILED", UNIT_COUNT, RULE_SUM, LEVEL_WIDE),
	(place, "PLACE", UNIT_TEXT, RULE_SAME, LEVEL_WIDE),
	(reason, "REASON", UNIT_TEXT, RULE_SAME, LEVEL_WIDE));
const struct table_spec verdicts_table = {
	"verdicts", "Verdicts, each with the row that does worst", ROWS_OF(verdict_row),
	.shape = SHAPE_FIXED, .leads_text = true,
};

ROW_TYPE(violation_row,
	(number, "NR", UNIT_ID, RULE_KEY, LEVEL_TEXT),
	(rule, "RULE", UNIT_TEXT, RULE_SAME, LEVEL_WIDE),
	READING_COLUMNS,
	(excess, NULL, UNIT_REAL, RULE_MAX, LEVEL_HIDDEN),
	(reason, "REASON", UNIT_TEXT, RULE_SAME, LEVEL_TEXT));
const struct table_spec violations_table = {
	"violations", "What failed", ROWS_OF(violation_row), .order = COLUMNS(number, excess),
	.hidden_when_empty = true, .text_rows = 30,
};
/* clang-format on */

/* A table as a rule reads it. */
struct side {
	const struct result *result;
	const struct table *table;
	uint64_t duration_ns;
	int at;	     /* of the rule's column */
	int most_at; /* of the same with unconfirmed memory, if it leaves that out */
};

struct reading {
	const struct cell *row; /* NULL for a sum or a count */
	struct cell value, limit, baseline;
	struct cell most, baseline_most; /* with unconfirmed memory */
	bool holds;
	double excess; /* how far it is past the limit; negative short of it */
	const char *reason;
};

struct checker {
	const struct rule *rule;
	struct side now, before;
	struct table *verdicts, *violations;
	size_t rows, failed_rows;
	struct reading worst, best;
	bool has_no_match;
};

static bool find_side(const struct rule *rule, const struct result *result, struct side *ret)
{
	const struct result_table *kept = result_find(result, rule->table);

	if (!kept)
		return false;
	*ret = (struct side){ result, kept->table, kept->duration_ns };
	VEC_FOR_EACH(original, &result->originals)
		if (rule->needs_original && (*original)->spec == rule->table)
			ret->table = *original;
	ret->at = table_find_column(ret->table, rule->column);

	const char *held = text_after(rule->column ?: "", "held_");
	CLEANUP(freep) char *live = held ? memory_format("live_%s", held) : NULL;
	int live_at = table_find_column(ret->table, live);
	ret->most_at = live_at >= 0 ? live_at : ret->at;
	VEC_FOR_EACH(filter, &rule->filters)
		if (table_find_column(ret->table, filter->column) < 0)
			return false;
	return !rule->column ||
	       (ret->at >= 0 && !(rule->adds_up && column_is_blank(ret->table, ret->at)));
}

static bool filter_selects(const struct row_filter *filter, const struct table *table,
			   const struct cell *row)
{
	int at = table_find_column(table, filter->column);
	CLEANUP(buffer_deinit) struct buffer text = { 0 };

	if (row[at].type == CELL_TEXT)
		buffer_add_text(&text, row[at].text);
	else if (row[at].type != CELL_UNKNOWN && table->columns.items[at].unit == UNIT_ADDRESS)
		buffer_format(&text, "0x%" PRIx64, row[at].integer);
	else if (row[at].type != CELL_UNKNOWN)
		buffer_add_signed(&text, (int64_t)row[at].integer);
	return row_filter_selects(filter, buffer_text(&text));
}

static bool selects(const struct rule *rule, const struct table *table, const struct cell *row)
{
	VEC_FOR_EACH(filter, &rule->filters)
		if (!filter_selects(filter, table, row))
			return false;
	return true;
}

static struct cell value_in(const struct rule *rule, const struct side *side, int at,
			    const struct cell *row)
{
	struct cell cell = row ? row[at] : cell_if(rule->adds_up, cell_unsigned(0));

	return rule->is_rate ? cell_per_second(cell, side->duration_ns) : cell;
}

static struct cell as_cell(double value)
{
	return value == floor(value) && fabs(value) < 0x1p62 ? cell_signed((int64_t)value)
							     : cell_real(value);
}

static void judge(const struct rule *rule, struct reading *reading)
{
	double value = cell_to_double(reading->value), base = cell_to_double(reading->baseline);
	double margin = fabs(base) * rule->percent / 100 + rule->amount, limit = base + margin;
	enum rule_relation relation = rule->relation;

	if (relation == RELATION_WITHIN) {
		relation = value < base ? RELATION_AT_LEAST : RELATION_AT_MOST;
		limit = value < base ? base - margin : limit;
	}
	reading->limit = as_cell(limit);
	switch (relation) {
	case RELATION_BELOW:
	case RELATION_AT_MOST:
		reading->excess = value - limit;
		break;
	case RELATION_ABOVE:
	case RELATION_AT_LEAST:
		reading->excess = limit - value;
		break;
	default:
		reading->excess = fabs(value - limit) * (relation == RELATION_EQUAL ? 1 : -1);
	}
	reading->holds = reading->excess < 0 || (value == limit && (relation == RELATION_AT_MOST ||
								    relation == RELATION_AT_LEAST ||
								    relation == RELATION_EQUAL));
}

/* clang-format off */
#define READING_CELLS(rule, reading, name) \
	.value = (reading)->value, .limit = (reading)->limit, .baseline = (reading)->baseline, \
	UNIT_CELLS((rule)->unit == UNIT_TIMESTAMP ? UNIT_NS : (rule)->unit, (rule)->is_rate), \
	.row = name
/* clang-format on */

static struct cell name_of(const struct checker *checker, const struct reading *reading)
{
	CLEANUP(buffer_deinit) struct buffer name = { 0 };

	if (!reading->row || checker->rule->table->shape == SHAPE_TOTALS)
		return cell_unknown();
	add_row_name(&name, checker->now.table, reading->row);
	return table_own(checker->verdicts, cell_text(buffer_text(&name)));
}

static void record(struct checker *checker, struct reading reading)
{
	const struct rule *rule = checker->rule;
	bool is_first = !checker->worst.reason && checker->worst.value.type == CELL_UNKNOWN;

	if (is_first ||
	    (reading.holds == checker->worst.holds ? reading.excess > checker->worst.excess
						   : !reading.holds))
		checker->worst = reading;
	if (reading.holds && (!checker->best.holds || reading.excess < checker->best.excess))
		checker->best = reading;
	if (reading.holds || !checker->violations)
		return;
	TABLE_ADD(checker->violations, violation_row,
		  .number = cell_unsigned(checker->verdicts->row_count + 1),
		  .rule = cell_text(rule->text),
		  READING_CELLS(rule, &reading, name_of(checker, &reading)),
		  .excess = cell_real(reading.excess), .reason = cell_text(reading.reason));
}

static void fail(struct checker *checker, const char *reason)
{
	record(checker,
	       (struct reading){ .reason = table_own(checker->verdicts, cell_text(reason)).text });
}

/* The verdict must stand whether or not unconfirmed memory is held. */
static void judge_both_ways(const struct rule *rule, struct reading *reading)
{
	struct reading most = { .value = reading->most, .baseline = reading->baseline_most };

	judge(rule, reading);
	judge(rule, &most);
	if (reading->holds == most.holds)
		return;
	reading->holds = false;
	reading->reason = "cannot tell: it depends on unconfirmed memory";
}

static void weigh(struct checker *checker, struct reading reading)
{
	if (reading.value.type == CELL_UNKNOWN)
		reading.reason = reading.reason ?: "the value is unknown";
	else if (checker->rule->uses_baseline && reading.baseline.type == CELL_UNKNOWN)
		reading.reason = reading.reason ?: "the baseline's value is unknown";
	else
		judge_both_ways(checker->rule, &reading);
	checker->failed_rows += !reading.holds;
	record(checker, reading);
}

/* A task that never woke up has no p99 wait, and that is no failure among others that have. */
static bool has_no_samples(const struct side *side, const struct cell *row)
{
	const struct column *column = &side->table->columns.items[side->at];

	if (row[side->at].type != CELL_UNKNOWN || !column_is_derived(column))
		return false;
	return row[table_find_column(side->table, column->from)].type != CELL_UNKNOWN &&
	       row[table_find_column(side->table, column->by ?: column->from)].type != CELL_UNKNOWN;
}

static void check_pair(struct checker *checker, const struct row_pair *pair)
{
	const struct rule *rule = checker->rule;
	const struct side *now = &checker->now, *before = &checker->before;
	struct reading reading = { pair->after ?: pair->before,
				   value_in(rule, now, now->at, pair->after),
				   .most = value_in(rule, now, now->most_at, pair->after) };
	bool is_ceiling = rule->relation == RELATION_BELOW || rule->relation == RELATION_AT_MOST;

	if (pair->after ? has_no_samples(&checker->now, pair->after) : is_ceiling)
		return;
	if (rule->uses_baseline) {
		reading.baseline = value_in(rule, before, before->at, pair->before);
		reading.baseline_most = value_in(rule, before, before->most_at, pair->before);
		reading.reason = !pair->before ? "the baseline has no such row"
				 : pair->after ? NULL
					       : "only the baseline has this row";
	}
	checker->rows += pair->after != NULL;
	weigh(checker, reading);
}

static bool fail_if_blind(struct checker *checker, const struct side *side)
{
	CLEANUP(freep) char *reason = rule_blind_spot(checker->rule, side->table, side->result);
	CLEANUP(freep)
	char *told =
		reason ? memory_format("%s%s", side == &checker->before ? "in the baseline, " : "",
				       reason)
		       : NULL;

	if (told)
		fail(checker, told);
	return reason;
}

/* For the first filter whose name no row has, but some row nearly. */
static struct nearest nearest_value(const struct checker *checker)
{
	const struct table *table = checker->now.table;

	VEC_FOR_EACH(filter, &checker->rule->filters) {
		int at = table_find_column(table, filter->column);
		struct nearest nearest = { filter->glob };
		bool selects_any = filter->is_negated;

		for (size_t i = 0; i < table->row_count && !selects_any; i++) {
			const struct cell *row = table_row(table, i);

			selects_any = filter_selects(filter, table, row);
			nearest_offer(&nearest, row[at].type == CELL_TEXT ? row[at].text : NULL);
		}
		if (!selects_any && *nearest.hint)
			return nearest;
	}
	return (struct nearest){ 0 };
}

static void fail_for_no_match(struct checker *checker)
{
	if (fail_if_blind(checker, &checker->now))
		return;
	VEC_FOR_EACH(filter, &checker->rule->filters) {
		if (filter->names == NAMES_TASK && !filter->is_negated &&
		    strcspn(filter->glob, "*?[") > LONGEST_COMM) {
			fail(checker, "no row matches; the kernel keeps 15 bytes of a name");
			return;
		}
	}
	checker->has_no_match = true;

	CLEANUP(freep)
	char *reason =
		memory_format("no row matches and has a value%s", nearest_value(checker).hint);
	fail(checker, reason);
}

static void check_each_row(struct checker *checker)
{
	row_pairs pairs = { 0 };

	pair_rows(checker->before.table, checker->now.table, &pairs);
	VEC_FOR_EACH(pair, &pairs)
		if (selects(checker->rule, checker->now.table, pair->after ?: pair->before))
			check_pair(checker, pair);
	VEC_FREE(&pairs);
	if (!checker->rows && !checker->failed_rows)
		fail_for_no_match(checker);
}

static struct cell aggregate(const struct rule *rule, const struct side *side, int at,
			     size_t *ret_rows)
{
	bool is_known = true;
	double sum = 0;

	*ret_rows = 0;
	for (size_t i = 0; i < side->table->row_count; i++) {
		const struct cell *row = table_row(side->table, i);

		if (!selects(rule, side->table, row))
			continue;
		++*ret_rows;
		is_known &= !rule->column || row[at].type != CELL_UNKNOWN;
		sum += rule->column ? cell_to_double(row[at]) : 1;
	}

	is_known = is_known || (sum != 0 && side->table->columns.items[at].is_lower_bound);

	struct cell cell = cell_if(is_known, as_cell(sum));
	return rule->is_rate ? cell_per_second(cell, side->duration_ns) : cell;
}

static void check_aggregate(struct checker *checker)
{
	const struct rule *rule = checker->rule;
	const struct side *now = &checker->now, *before = &checker->before;
	struct reading reading = { .value = aggregate(rule, now, now->at, &checker->rows) };
	size_t rows_before = 0;

	reading.most = aggregate(rule, now, now->most_at, &checker->rows);
	if (rule->uses_baseline) {
		reading.baseline = aggregate(rule, before, before->at, &rows_before);
		reading.baseline_most = aggregate(rule, before, before->most_at, &rows_before);
	}
	if (!checker->rows && rule->aggregate != COUNT_OF_ROWS)
		fail_for_no_match(checker);
	else if ((checker->rows || !fail_if_blind(checker, &checker->now)) &&
		 (!rule->uses_baseline || rows_before || !fail_if_blind(checker, &checker->before)))
		weigh(checker, reading);
}

static void fail_as_unrecorded(struct checker *checker, const struct result *result,
			       const char *whose)
{
	const struct analysis *analysis = NULL;
	CLEANUP(buffer_deinit) struct buffer reason = { 0 };

	buffer_format(&reason, "not recorded%s", whose);
	if (result && result_has_warning(result, "missing_formats"))
		buffer_add_text(&reason, ", or unreadable for the missing formats");
	else if (checker->rule->table == &wall_time_table)
		buffer_add_text(&reason, "; it takes a trace of a command or a boot, or a result "
					 "that this release saved from one");
	else if (find_offer(checker->rule->table->name, &analysis) && kinds_any(analysis->needs))
		buffer_format(&reason, "; use 'kblame record %s%s'",
			      analysis->topic->recording_option ? "" : "--for ",
			      analysis->topic->recording_option ?: analysis->topic->name);
	fail(checker, buffer_text(&reason));
}

/* Fails the rule unless `result` can answer it. Totals over no task or no time would pass as 0. */
static bool take_side(struct checker *checker, const struct result *result, bool is_baseline)
{
	const struct rule *rule = checker->rule;

	if (!result || !find_side(rule, result, is_baseline ? &checker->before : &checker->now))
		fail_as_unrecorded(checker, result, is_baseline ? " in the baseline" : "");
	else if (result_find(result, rule->table)->runs < result_facts(result).runs)
		fail_as_unrecorded(checker, result,
				   is_baseline ? " in every run of the baseline" : " in every run");
	else if (result_has_warning(result, "empty_window"))
		fail(checker, is_baseline ? "the window lies outside the baseline"
					  : "the window lies outside the trace");
	else if (result_has_warning(result, "empty_selection"))
		fail(checker, is_baseline ? "no task of the baseline matches the filters"
					  : "no task matches the filters");
	else if (rule->is_on_periods && (result_has_warning(result, "empty_period") ||
					 result_has_warning(result, "unknown_event") ||
					 result_has_warning(result, "missing_field")))
		fail(checker, is_baseline ? "a --period does not fit the events of the baseline"
					  : "a --period does not fit the events");
	else
		return true;
	return false;
}

static void check(struct checker *checker, const struct result *result,
		  const struct result *baseline)
{
	const struct rule *rule = checker->rule;

	if (take_side(checker, result, false) &&
	    (!rule->uses_baseline || take_side(checker, baseline, true)))
		(rule->aggregate == EACH_ROW ? check_each_row : check_aggregate)(checker);
}

struct rule_match find_match(const struct rule *rule, const struct result *result,
			     const struct result *baseline)
{
	CLEANUP(table_freep) struct table *texts = table_new(&verdicts_table);
	struct checker checker = { rule, .verdicts = texts };

	check(&checker, result, baseline);

	bool is_hindered = !checker.rows && !checker.has_no_match && checker.worst.reason;
	return (struct rule_match){ checker.now.table, checker.best.row, checker.best.value,
				    is_hindered ? memory_copy_text(checker.worst.reason) : NULL };
}

bool check_rule(const struct rule *rule, const struct result *result, const struct result *baseline,
		struct table *verdicts, struct table *violations)
{
	struct checker checker = { rule, .verdicts = verdicts, .violations = violations };

	check(&checker, result, baseline);

	const struct reading *worst = &checker.worst;
	TABLE_ADD(verdicts, verdict_row, .number = cell_unsigned(verdicts->row_count + 1),
		  .verdict = cell_text(worst->holds ? "pass" : "fail"),
		  .rule = cell_text(rule->text),
		  READING_CELLS(rule, worst, name_of(&checker, worst)),
		  .rows = cell_unsigned(checker.rows),
		  .failed_rows = cell_unsigned(checker.failed_rows),
		  .place = cell_text(rule->place), .reason = cell_text(worst->reason));
	return worst->holds;
}
