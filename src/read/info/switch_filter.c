#include "read/info/switch_filter.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"

static void add_clause(struct switch_filter *filter, const char *text)
{
	char field[16], relation[4], value[32];
	uint64_t tid;

	text += strspn(text, " \t(");
	if (sscanf(text, "%15[a-z_] %3[=!~]%*[ \t\"']%31[^\"')]", field, relation, value) != 3 &&
	    sscanf(text, "%15[a-z_] %3[=!~]%31[^\"')]", field, relation, value) != 3)
		return;

	bool is_negated = text_equal(relation, "!=");
	if (!strchr(text, '"') && !strchr(text, '\''))
		value[strcspn(value, " \t")] = '\0';
	if (text_in_words(field, "prev_pid common_pid") && text_to_unsigned(value, &tid) &&
	    tid <= INT32_MAX)
		VEC_PUSH(&filter->clauses,
			 (struct switch_clause){ NULL, (int32_t)tid, is_negated });
	if (text_in_words(field, "prev_comm comm"))
		VEC_PUSH(&filter->clauses,
			 (struct switch_clause){ memory_copy_text(value), 0, is_negated });
}

void switch_filter_add(struct switch_filter *filter, const char *expression)
{
	CLEANUP(text_list_deinit) text_list alternatives = { 0 };
	/* A second expression has to hold as well as the first. */
	bool is_list = !filter->has_expression && !strstr(expression, "&&");

	for (const char *mark = expression; (mark = strchr(mark, '!')); mark++)
		is_list &= mark[1] == '=';
	switch_filter_deinit(filter);
	filter->has_expression = true;
	if (is_list)
		text_split(expression, '|', &alternatives);
	VEC_FOR_EACH(text, &alternatives)
		add_clause(filter, *text);
}

bool switch_filter_fits(const struct switch_filter *filter, int32_t tid, const char *comm)
{
	VEC_FOR_EACH(clause, &filter->clauses)
		if (clause->comm
			    ? comm && (fnmatch(clause->comm, comm, 0) == 0) != clause->is_negated
			    : (clause->tid == tid) != clause->is_negated)
			return true;
	return !filter->has_expression;
}

void switch_filter_deinit(struct switch_filter *filter)
{
	VEC_FOR_EACH(clause, &filter->clauses)
		free(clause->comm);
	VEC_FREE(&filter->clauses);
}
