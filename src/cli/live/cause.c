#include "cli/live/cause.h"

#include <inttypes.h>

#include "analysis/sched/top.h"
#include "analysis/why/why.h"
#include "base/text.h"
#include "cli/driver/passes.h"
#include "output/escape.h"
#include "output/text/text_table.h"
#include "query/arrange.h"

/* From a blocked task to the one that woke it, and on to what held that one up. */
#define MOST_HOPS 3

static struct cell cell_named(const struct table *table, const struct cell *row, const char *name)
{
	int at = row ? table_find_column(table, name) : -1;

	return at < 0 ? cell_unknown() : row[at];
}

const char *text_in_row(const struct table *table, const struct cell *row, const char *column)
{
	return cell_to_text(cell_named(table, row, column));
}

static int32_t id_in(struct cell cell)
{
	return cell.type == CELL_UNKNOWN ? NO_TID : (int32_t)cell.integer;
}

struct party party_of_row(const struct table *table, const struct cell *row)
{
	struct party party = { id_in(cell_named(table, row, COLUMN(tid))),
			       id_in(cell_named(table, row, COLUMN(pid))) };

	if (party.tid != NO_TID || party.pid != NO_TID)
		return party;
	text_replace(&party.comm, text_in_row(table, row, COLUMN(comm)));
	if (!party.comm)
		text_replace(&party.cgroup, text_in_row(table, row, COLUMN(cgroup)));
	return party;
}

void party_deinit(struct party *party)
{
	free(party->comm);
	free(party->cgroup);
	free(party->disk);
	free(party->limits);
}

static bool is_in_cgroup(const struct party *party, const char *path)
{
	const char *rest = path ? text_after(path, party->cgroup) : NULL;

	return rest && (!*rest || (party->has_descendants && *rest == '/'));
}

static bool party_has(const struct party *party, const struct task_row *who)
{
	return (party->tid == NO_TID || party->tid == id_in(who->tid)) &&
	       (party->pid == NO_TID || party->pid == id_in(who->pid)) &&
	       (!party->comm || text_equal(party->comm, cell_to_text(who->comm) ?: "")) &&
	       (!party->cgroup || is_in_cgroup(party, cell_to_text(who->cgroup)));
}

struct error *inquiry_gather(const struct inquiry *inquiry, struct request *request,
			     struct report *ret, struct outcome *outcome)
{
	request->window.begin = (struct moment){ MOMENT_TRACE_CLOCK, inquiry->begin_ns };
	request->window.end = (struct moment){ MOMENT_TRACE_CLOCK, inquiry->end_ns };
	request->filters.all_tasks = true;
	/* The machine may be in trouble, and is not to be loaded further. */
	request->jobs = 1;
	request->bounds.top_rows = request->bounds.top_rows ?: USUAL_TOP_ROWS;

	struct error *error =
		analyses_run(inquiry->source, request,
			     &(struct run_sink){ ret, .report = take_report }, outcome);
	plan_deinit(&request->plan);
	return error;
}

static bool is_among_causes(const struct top_culprit_row *row, unsigned causes)
{
	for (unsigned cause = 0; cause < CAUSE_COUNT; cause++)
		if (causes & CAUSE_BIT(cause) && text_equal(row->cause.text, cause_name(cause)))
			return true;
	return false;
}

/* A disk's detail is "254:0 (vda)", or the number alone. A limit's starts with its name. */
static bool fits_detail(const struct party *party, const struct top_culprit_row *row)
{
	const char *detail = cell_to_text(row->detail) ?: "";

	if (party->limits && is_among_causes(row, CAUSE_BIT(CAUSE_THROTTLED)))
		return text_in_globs(detail, party->limits);
	if (!party->disk || !is_among_causes(row, CAUSE_BIT(CAUSE_DISK)))
		return true;

	CLEANUP(freep) char *name = memory_format("(%s)", party->disk);
	return text_equal(detail, party->disk) || strstr(detail, name);
}

static const struct top_culprit_row *largest_charge(const struct table *charges,
						    const struct party *party, unsigned causes)
{
	const struct top_culprit_row *largest = NULL;

	TABLE_FOR_EACH(top_culprit_row, row, charges)
		if (party_has(party, TASK_OF(row)) && is_among_causes(row, causes) &&
		    fits_detail(party, row) && (!largest || row->ns.integer > largest->ns.integer))
			largest = row;
	return largest;
}

static void add_charge(struct buffer *words, const struct top_culprit_row *row)
{
	buffer_format(words, "%s %d lost ", cell_to_text(row->comm) ?: "thread", id_in(row->tid));
	add_duration(words, row->ns.integer);
	buffer_format(words, " to %s", row->explanation.text);
}

static bool was_woken_by_task(const struct top_culprit_row *row)
{
	return row->culprit_pid.type &&
	       is_among_causes(row, CAUSE_BIT(CAUSE_KERNEL) | CAUSE_BIT(CAUSE_LOCK));
}

/* A waker's own loss is told if it accounts for most of the wait. */
static void add_wakers(struct buffer *words, const struct table *charges,
		       const struct top_culprit_row *row)
{
	for (int hop = 0; hop < MOST_HOPS && was_woken_by_task(row); hop++) {
		const struct top_culprit_row *next = largest_charge(
			charges, &(struct party){ NO_TID, id_in(row->culprit_pid) }, ANY_CAUSE);

		if (!next || id_in(next->tid) == id_in(row->tid) ||
		    next->ns.integer < row->ns.integer / 2)
			return;
		buffer_add_text(words, "; ");
		add_charge(words, row = next);
	}
}

static struct error *gather_top(const struct inquiry *inquiry, const struct filters *filters,
				struct report *ret)
{
	CLEANUP(outcome_deinit) struct outcome outcome = { 0 };
	struct request request = { 0 };

	if (filters)
		request.filters = *filters;
	plan_add_table(&request.plan, &top_table);
	plan_add_table(&request.plan, &top_culprits_table);
	return inquiry_gather(inquiry, &request, ret, &outcome);
}

struct error *inquiry_find_victim(const struct inquiry *inquiry, const struct party *party,
				  unsigned causes, struct victim *ret, struct buffer *words)
{
	CLEANUP(report_deinit) struct report report = { 0 }, of_all = { 0 };
	uint64_t most_ns = 0;

	TRY(gather_top(inquiry, party->filters, &report));

	const struct top_culprit_row *charge =
		largest_charge(report_find(&report, &top_culprits_table), party, causes);
	if (charge) {
		*ret = (struct victim){ id_in(charge->tid), charge->first_ns.integer,
					charge->last_ns.integer };
		add_charge(words, charge);
		if (!was_woken_by_task(charge))
			return NULL;
		TRY(gather_top(inquiry, NULL, &of_all));
		add_wakers(words, report_find(&of_all, &top_culprits_table), charge);
		return NULL;
	}
	*ret = (struct victim){ NO_TID, inquiry->begin_ns, inquiry->end_ns };
	TABLE_SCAN(top_row, row, report_find(&report, &top_table)) {
		if (!party_has(party, TASK_OF(row)) || row->cpu_ns.integer < most_ns)
			continue;
		most_ns = row->cpu_ns.integer;
		ret->tid = id_in(row->tid);
	}
	return NULL;
}

static void add_command(struct buffer *text, const struct inquiry *inquiry, int32_t tid,
			const struct outcome *outcome)
{
	CLEANUP(buffer_deinit) struct buffer line = { 0 };
	const struct style clock = { .origin_ns = outcome->trace_begin_ns };

	if (!*inquiry->source->info.path)
		return;
	buffer_format(&line, "More: kblame why --tid %d --begin ", tid);
	add_time(&line, &clock, outcome->begin_ns);
	buffer_add_text(&line, " --end ");
	add_time(&line, &clock, outcome->end_ns);
	buffer_add_char(&line, ' ');
	add_shell_path(&line, inquiry->source->info.path);
	buffer_add_char(text, '\n');
	add_printable(text, buffer_text(&line));
	end_line(text);
}

/* Otherwise it only repeats the causes. */
static bool leads_to_others(const struct table *chain)
{
	TABLE_SCAN(why_chain_row, row, chain)
		if (row->depth.integer > 1)
			return true;
	return false;
}

struct error *inquiry_add_why(const struct inquiry *inquiry, int32_t tid, size_t rows,
			      struct buffer *text, struct buffer *first_step)
{
	CLEANUP(outcome_deinit) struct outcome outcome = { 0 };
	CLEANUP(report_deinit) struct report report = { 0 };
	CLEANUP(stream_deinit) struct stream out = { .fd = -1 };
	struct request request = { .filters.tids = { &tid, 1 } };
	struct style style = inquiry->style;

	plan_add_table(&request.plan, &why_totals_table);
	plan_add_table(&request.plan, &why_causes_table);
	plan_add_table(&request.plan, &why_chain_table);
	TRY(inquiry_gather(inquiry, &request, &report, &outcome));
	style.origin_ns = outcome.trace_begin_ns;
	VEC_FOR_EACH(table, &report.tables) {
		if ((*table)->spec == &why_chain_table && !leads_to_others(*table))
			continue;
		table_arrange(*table, NULL, rows);
		(*table)->rows_left_out = 0;
		buffer_add_text(text, table == report.tables.items ? "" : "\n");
		print_text_table(&out, &style, *table);
		buffer_add(text, out.pending.data, out.pending.size);
		out.pending.size = 0;
	}
	add_command(text, inquiry, tid, &outcome);

	const struct why_cause_row *step =
		table_row_if_any(report_find(&report, &why_causes_table), 0);
	if (step && first_step) {
		add_duration(first_step, step->ns.integer);
		buffer_format(first_step, ", %s", step->explanation.text);
	}
	return NULL;
}
