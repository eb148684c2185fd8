#include "query/check/blind_spots.h"

#include "base/text.h"
#include "query/findings.h"
#include "query/portable.h"

/* In these an unknown cell means that there is none. */
#define OPTIONAL_COLUMNS \
	"errno destination owner_pid exit_code signal module interrupt detail below"
/* Many whole traces have none of these, so they are missed only by a rule that names them. */
#define SIDE_KINDS "vector raise queue reclaim cgroup compact"

struct question {
	const struct rule *rule;
	const struct table *table, *witness;
	const struct result *result;
};

static const struct row_filter *filter_on(const struct rule *rule, const char *column)
{
	VEC_FOR_EACH(filter, &rule->filters)
		if (text_equal(filter->column, column))
			return filter;
	return NULL;
}

static bool names_value(const struct rule *rule, const char *column, const char *value)
{
	const struct row_filter *filter = filter_on(rule, column);

	return filter && !filter->is_negated && row_filter_selects(filter, value);
}

static bool asks_for_file_names(const struct rule *rule)
{
	const struct row_filter *path = filter_on(rule, "path") ?: filter_on(rule, "destination");

	return text_after(rule->table->name, "io_") &&
	       (text_equal(rule->table->name, "io_peers") || filter_on(rule, "type") ||
		(path && !text_after(path->glob, "[fd ")));
}

const struct table_spec *rule_witness(const struct rule *rule)
{
	const struct analysis *analysis = NULL;

	if (!find_offer(rule->table->name, &analysis))
		return NULL;
	if (text_equal(analysis->topic->name, "why"))
		return find_offer("why_totals", NULL)->spec;
	if (asks_for_file_names(rule))
		return find_offer("io_paths", NULL)->spec;
	for (const struct table_offer *offer = analysis->tables; offer->spec; offer++)
		if (strstr(offer->spec->name, "_latency") &&
		    spec_find_column(rule->table, "kind") >= 0)
			return offer->spec;
	return NULL;
}

/* Whether any cell of the column is a text that starts so, or with `starts` false, does not. */
static bool any_text(const struct table *table, const char *column, const char *prefix, bool starts)
{
	int at = table_find_column(table, column);

	for (size_t row = 0; at >= 0 && row < table->row_count; row++) {
		struct cell cell = table_row(table, row)[at];

		if (cell.type == CELL_TEXT && !!text_after(cell.text, prefix) == starts)
			return true;
	}
	return false;
}

/* Without the kernel's symbols a function is known by its address. */
static char *lacks_symbols(const struct question *asked)
{
	const struct row_filter *filter = filter_on(asked->rule, "symbol");

	if (!filter || text_after(filter->glob, "0x") || !asked->table->row_count ||
	    any_text(asked->table, "symbol", "0x", false))
		return NULL;
	return memory_copy_text("call sites have no names; give --kallsyms or --vmlinux");
}

static char *lacks_call_names(const struct question *asked)
{
	const struct row_filter *filter = filter_on(asked->rule, "syscall");

	if (!filter || text_after(filter->glob, "syscall_") ||
	    !result_has_warning(asked->result, "unknown_architecture"))
		return NULL;
	return memory_copy_text("system calls have no names; give --arch");
}

static char *lacks_column(const struct question *asked)
{
	VEC_FOR_EACH(filter, &asked->rule->filters)
		if (!text_in_words(filter->column, OPTIONAL_COLUMNS) &&
		    column_is_blank(asked->table, table_find_column(asked->table, filter->column)))
			return memory_format("not recorded: no row has a %s", filter->column);
	return NULL;
}

static char *lacks_file_names(const struct question *asked)
{
	if (!asked->witness || !asks_for_file_names(asked->rule) ||
	    any_text(asked->witness, "path", "/", true) ||
	    !any_text(asked->witness, "path", "[fd ", true))
		return NULL;
	return memory_copy_text("not recorded: names of files; use 'kblame record --for io'");
}

static char *lacks_kind(const struct question *asked)
{
	const struct table *kinds = asked->witness;
	const struct row_filter *filter = filter_on(asked->rule, "kind");

	if (!kinds || spec_find_column(kinds->spec, "kind") < 0)
		return NULL;
	for (size_t at = 0; at < kinds->row_count; at++) {
		const struct cell *row = table_row(kinds, at);
		struct cell kind = row[table_find_column(kinds, "kind")];

		if (kind.type != CELL_TEXT ||
		    row[table_find_column(kinds, "count")].type != CELL_UNKNOWN)
			continue;
		if (text_in_words(kind.text, SIDE_KINDS)
			    ? names_value(asked->rule, "kind", kind.text)
			    : !filter || row_filter_selects(filter, kind.text))
			return memory_format("not recorded: the kind '%s'", kind.text);
	}
	return NULL;
}

static char *lacks_subject(const struct question *asked)
{
	const char *name = asked->rule->table->name;

	if (!text_after(name, "why_") || text_equal(name, "why_candidates") ||
	    (asked->witness && asked->witness->row_count))
		return NULL;
	return memory_copy_text("no task is explained; choose one with --comm");
}

static char *lacks_source_of_finding(const struct question *asked)
{
	if (asked->rule->table != &findings_table)
		return NULL;
	for (const struct finding_source *source = finding_sources; source->code; source++) {
		const struct result_table *kept = result_find(asked->result, source->table);

		if (names_value(asked->rule, "code", source->code) &&
		    (!kept ||
		     column_is_blank(kept->table, table_find_column(kept->table, source->column))))
			return memory_format("not recorded: what would show %s", source->code);
	}
	return NULL;
}

/* Unlike in a top list, a finding that is left out may be the one that matters. */
static char *lacks_room(const struct question *asked)
{
	if (asked->rule->table != &findings_table || asked->table->row_count < MOST_FINDINGS)
		return NULL;
	return memory_format("only the %d gravest findings are kept", MOST_FINDINGS);
}

char *rule_blind_spot(const struct rule *rule, const struct table *table,
		      const struct result *result)
{
	static char *(*const tests[])(const struct question *asked) = {
		lacks_call_names, lacks_symbols, lacks_file_names,	  lacks_column,
		lacks_kind,	  lacks_subject, lacks_source_of_finding, lacks_room
	};
	const struct table_spec *witness = rule_witness(rule);
	const struct result_table *kept = witness ? result_find(result, witness->name) : NULL;
	const struct question asked = { rule, table, kept ? kept->table : NULL, result };
	char *reason = NULL;

	for (size_t i = 0; !reason && i < ARRAY_SIZE(tests); i++)
		reason = tests[i](&asked);
	return reason;
}
