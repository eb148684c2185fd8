#include "cli/live/incident.h"

#include "analysis/calls/syscalls.h"
#include "analysis/io/disks.h"
#include "analysis/sched/top.h"
#include "base/text.h"
#include "output/escape.h"
#include "query/findings.h"
#include "query/portable.h"

#define CAUSE_LABEL "Cause  "
#define WHY_ROWS 5
#define HELD_BACK CAUSE_BIT(CAUSE_THROTTLED)
#define CPU_LIMITS "cpu.max* real-time*"
#define IO_LIMITS "io.*"

/* Which losses explain a rule, by the first globs that fit its TABLE.COLUMN. */
static const struct reason {
	const char *subjects;
	unsigned causes;
	const char *limits; /* globs for those that can hold a task back, or NULL for any */
} reasons[] = {
	{ "*.cpu_wait_ns", CAUSE_BIT(CAUSE_CPU_WAIT) },
	{ "*.disk_ns", CAUSE_BIT(CAUSE_DISK) },
	{ "*.steal_ns", CAUSE_BIT(CAUSE_STEAL) },
	{ "*.unknown_ns", CAUSE_BIT(CAUSE_UNKNOWN) },
	{ "*.kernel_ns *.lock_ns", CAUSE_BIT(CAUSE_KERNEL) | CAUSE_BIT(CAUSE_LOCK) },
	{ "cgroups.throttled_ns *.quota_wait_ns", HELD_BACK, "cpu.max*" },
	{ "*.io_throttled_ns disk*.held_ns", HELD_BACK, IO_LIMITS },
	{ "*.memory_throttled_ns", HELD_BACK, "memory.*" },
	{ "*.dirty_throttled_ns", HELD_BACK, "dirty*" },
	{ "*.real_time_throttled_ns", HELD_BACK, "real-time*" },
	{ "*.frozen_ns", HELD_BACK, "freezer*" },
	{ "throttle*.* *throttled_ns", HELD_BACK },
	{ "*.reclaim_ns pressure_*.* stall_*.* cgroup_reclaim.*",
	  CAUSE_BIT(CAUSE_RECLAIM) | HELD_BACK, "memory.*" },
	{ "top.lost_ns top.culprit_ns top_culprits.* *.uninterruptible_ns", ANY_CAUSE },
	{ "sched_*.*", CAUSE_BIT(CAUSE_CPU_WAIT) | CAUSE_BIT(CAUSE_UNKNOWN) | HELD_BACK,
	  CPU_LIMITS },
	{ "disk*.*", CAUSE_BIT(CAUSE_DISK) },
	{ "*" },
};

static bool is_about(const struct rule *rule, const char *subjects)
{
	CLEANUP(freep)
	char *subject = memory_format("%s.%s", rule->table->name, rule->column ?: "");

	return text_in_globs(subject, subjects);
}

static const struct reason *reason_for(const struct rule *rule)
{
	const struct reason *reason = reasons;

	while (!is_about(rule, reason->subjects))
		reason++;
	return reason;
}

/* The row itself may name the cause, the limit or the disk. */
static void narrow_to_row(struct hit *hit, const struct table *table, const struct cell *row)
{
	const char *cause = text_in_row(table, row, COLUMN(cause));
	const char *limit = text_in_row(table, row, "limit");

	for (unsigned each = 0;
	     cause && is_about(hit->rule, "top_culprits.*") && each < CAUSE_COUNT; each++)
		if (text_equal(cause, cause_name(each)))
			hit->causes = CAUSE_BIT(each);
	if (limit && is_about(hit->rule, "throttles.*")) {
		free(hit->party.limits);
		hit->party.limits = memory_format("%.*s*", (int)strcspn(limit, " "), limit);
	}
	/* A wait is put down to the lowest device. */
	if (text_equal(text_in_row(table, row, COLUMN(layer)) ?: "disk", "disk"))
		text_replace(&hit->party.disk, text_in_row(table, row, COLUMN(device)));
}

void incident_add(struct incident *incident, const struct rule *rule,
		  const struct rule_match *match, const struct filters *filters, uint64_t begin_ns,
		  uint64_t end_ns)
{
	struct hit hit = { rule,       begin_ns,     end_ns,
			   time(NULL), match->value, reason_for(rule)->causes,
			   begin_ns };
	int syscall_at = match->row ? spec_find_subject(rule->table, NAMES_SYSCALL) : -1;
	struct buffer name = { 0 };

	/* A latency counts where it ends. */
	if (rule->unit == UNIT_NS && !rule->is_rate &&
	    !is_about(rule, "top*.* cgroups.* throttle*.* cpu_*.*")) {
		hit.begin_ns -= MIN(begin_ns, (uint64_t)cell_to_double(match->value));
		hit.latest_begin_ns = hit.begin_ns + end_ns - begin_ns;
	}
	if (match->row && rule->table->shape != SHAPE_TOTALS) {
		add_row_name(&name, match->table, match->row);
		hit.row_name = buffer_take_text(&name);
	}
	if (syscall_at >= 0)
		text_replace(&hit.syscall, text_in_row(match->table, match->row,
						       rule->table->columns[syscall_at].name));
	hit.party = party_of_row(match->table, match->row);
	hit.party.filters = filters;
	/* A limit holds back those below its cgroup too. */
	hit.party.has_descendants =
		is_about(rule, "cgroups.throttled_ns cgroups.subtree_* cgroup_*.*");
	text_replace(&hit.party.limits, reason_for(rule)->limits);
	narrow_to_row(&hit, match->table, match->row);
	VEC_PUSH(&incident->hits, hit);
}

void incident_deinit(struct incident *incident)
{
	VEC_FOR_EACH(hit, &incident->hits) {
		free(hit->row_name);
		free(hit->syscall);
		party_deinit(&hit->party);
	}
	VEC_FREE(&incident->hits);
}

static void add_line(struct buffer *text, const char *label, const char *words)
{
	buffer_add_text(text, label);
	add_printable(text, words);
	end_line(text);
}

static void add_reading(struct buffer *text, const struct hit *hit)
{
	CLEANUP(buffer_deinit) struct buffer words = { 0 };
	struct cell value = hit->value;
	char moment[64];
	struct tm fields;

	if (value.type == CELL_REAL && hit->rule->unit != UNIT_RATIO &&
	    hit->rule->unit != UNIT_REAL)
		value = cell_signed((int64_t)value.real);
	strftime(moment, sizeof(moment), "%F %T %Z", localtime_r(&hit->wall_time, &fields));
	buffer_format(&words, "%s, with ", moment);
	add_human_cell(&words, &(struct style){ 0 }, &(struct column){ .unit = hit->rule->unit },
		       value);
	buffer_format(&words, "%s%s%s", hit->rule->is_rate ? " a second" : "",
		      hit->row_name ? " for " : "", hit->row_name ?: "");
	add_line(text, "Rule   ", hit->rule->text);
	add_line(text, "Held   ", buffer_text(&words));
}

/* Narrows the inquiry to the party's longest call, if it made any. */
static struct error *find_longest_call(struct inquiry *inquiry, const struct hit *hit,
				       int32_t *ret_tid, struct buffer *words)
{
	CLEANUP(outcome_deinit) struct outcome outcome = { 0 };
	CLEANUP(report_deinit) struct report report = { 0 };
	struct party party = hit->party;
	struct request request = { .bounds.top_rows = 10000, .filters = *party.filters };
	const struct syscall_log_row *longest = NULL;

	if (party.tid != NO_TID)
		request.filters.tids = (id_list){ &party.tid, 1 };
	if (party.pid != NO_TID)
		request.filters.pids = (id_list){ &party.pid, 1 };
	if (party.comm)
		request.filters.comms = (text_list){ &party.comm, 1 };
	plan_add_table(&request.plan, find_offer("syscall_top", NULL)->spec);
	TRY(inquiry_gather(inquiry, &request, &report, &outcome));
	TABLE_FOR_EACH(syscall_log_row, row, *report.tables.items)
		if ((!hit->syscall || text_equal(hit->syscall, cell_to_text(row->syscall) ?: "")) &&
		    (!longest || row->duration_ns.integer > longest->duration_ns.integer))
			longest = row;
	if (!longest)
		return NULL;
	*ret_tid = (int32_t)longest->tid.integer;
	inquiry->begin_ns = longest->begin_ns.integer;
	inquiry->end_ns = inquiry->begin_ns + longest->duration_ns.integer;
	buffer_format(words, "%s %d spent ", cell_to_text(longest->comm) ?: "thread", *ret_tid);
	add_duration(words, longest->duration_ns.integer);
	buffer_format(words, " in %s. For ", cell_to_text(longest->syscall) ?: "a system call");
	return NULL;
}

/* The first finding, or that of an OOM kill, or that which the rule selects. */
static struct error *add_finding(const struct inquiry *inquiry, const struct hit *hit,
				 struct buffer *cause, struct buffer *rest)
{
	CLEANUP(outcome_deinit) struct outcome outcome = { 0 };
	CLEANUP(report_deinit) struct report report = { 0 };
	struct request request = { .plan = { .is_summary = true, .wants_findings = true },
				   .filters = *hit->party.filters };

	plan_add_summary(&request.plan);
	TRY(inquiry_gather(inquiry, &request, &report, &outcome));
	VEC_FOR_EACH(table, &report.tables)
		table_derive(*table);

	CLEANUP(table_freep) struct table *findings = findings_for_rules(&report, &outcome);
	TABLE_FOR_EACH(finding_row, row, findings) {
		bool is_selected = hit->rule->table == &findings_table
					   ? !text_equal(row->code.text, "lost_events")
					   : text_equal(row->code.text, "oom_kill");

		VEC_FOR_EACH(filter, &hit->rule->filters)
			if (text_equal(filter->column, COLUMN(code)))
				is_selected = row_filter_selects(filter, row->code.text);
		if (!is_selected)
			continue;
		buffer_add_text(cause, row->message.text);
		add_line(rest, "More: ", row->command.text);
		break;
	}
	return NULL;
}

/* Nobody need wait for a request, as with write-back. */
static struct error *add_slowest_request(const struct inquiry *inquiry, const struct hit *hit,
					 struct buffer *cause)
{
	CLEANUP(outcome_deinit) struct outcome outcome = { 0 };
	CLEANUP(report_deinit) struct report report = { 0 };
	struct request request = { .filters = *hit->party.filters };
	const struct disk_log_row *slowest = NULL;

	plan_add_table(&request.plan, find_offer("disk_top", NULL)->spec);
	TRY(inquiry_gather(inquiry, &request, &report, &outcome));
	TABLE_FOR_EACH(disk_log_row, row, *report.tables.items)
		if ((!hit->party.disk || text_equal(hit->party.disk, row->device.text)) &&
		    (!slowest || row->duration_ns.integer > slowest->duration_ns.integer))
			slowest = row;
	if (!slowest)
		return NULL;
	buffer_format(cause, "a %s by %s took ", slowest->operation.text,
		      cell_to_text(slowest->comm) ?: "an unknown task");
	add_duration(cause, slowest->duration_ns.integer);
	buffer_format(cause, " on disk %s; no task is seen to wait for it", slowest->device.text);
	return NULL;
}

static void add_table_command(const struct inquiry *inquiry, const struct rule *rule,
			      struct buffer *text)
{
	CLEANUP(buffer_deinit) struct buffer line = { 0 };
	const struct analysis *analysis = NULL;

	if (!find_offer(rule->table->name, &analysis))
		return;
	buffer_format(&line, "kblame %s ", analysis->topic->name);
	add_shell_path(&line, inquiry->source->info.path);
	add_line(text, "More: ", buffer_text(&line));
}

static struct error *find_cause(struct inquiry *inquiry, const struct hit *hit,
				struct buffer *cause, struct buffer *rest)
{
	int32_t tid = NO_TID;

	if (is_about(hit->rule, "findings.* oom_kills.* *.oom_kills"))
		return add_finding(inquiry, hit, cause, rest);
	if (hit->rule->unit == UNIT_NS && is_about(hit->rule, "syscall*.* io_*.* lock*.*"))
		TRY(find_longest_call(inquiry, hit, &tid, cause));
	if (tid != NO_TID)
		return inquiry_add_why(inquiry, tid, WHY_ROWS, rest, cause);

	struct victim victim;
	TRY(inquiry_find_victim(inquiry, &hit->party, hit->causes, &victim, cause));

	/* Who ran most is to the point only if the rule is about that, or about this task. */
	bool is_of_running =
		!hit->causes && (party_names_tasks(&hit->party) || is_about(hit->rule, "cpu*.*"));
	if (victim.tid == NO_TID || !(cause->size || is_of_running)) {
		add_table_command(inquiry, hit->rule, rest);
		return hit->rule->unit == UNIT_NS && is_about(hit->rule, "disk*.*")
			       ? add_slowest_request(inquiry, hit, cause)
			       : NULL;
	}
	inquiry->begin_ns = victim.first_ns;
	inquiry->end_ns = victim.last_ns;
	if (cause->size)
		return inquiry_add_why(inquiry, victim.tid, WHY_ROWS, rest, NULL);
	buffer_add_text(cause, "for ");
	return inquiry_add_why(inquiry, victim.tid, WHY_ROWS, rest, cause);
}

static struct error *add_caveats(struct source *source, struct buffer *text)
{
	bool has_gaps;

	TRY(source_holds_any(source, KINDS(EV_LOSS), 1, &has_gaps));
	if (has_gaps)
		buffer_add_text(text,
				"\nEvents were lost in these seconds, so times can be too low; "
				"'kblame info' lists the gaps.\n");
	return NULL;
}

struct error *incident_explain(const struct incident *incident, const char *path,
			       const char *final_path, uint64_t kept_from_ns, struct buffer *text)
{
	CLEANUP(source_freep) struct source *source = NULL;
	CLEANUP(buffer_deinit) struct buffer details = { 0 };

	TRY(source_open(path, &source));
	text_replace(&source->info.path, final_path);
	VEC_FOR_EACH(hit, &incident->hits) {
		CLEANUP(buffer_deinit) struct buffer cause = { 0 }, rest = { 0 };
		struct inquiry inquiry = { source, hit->begin_ns, hit->end_ns };
		/* The recording is worth having even so. */
		CLEANUP(error_freep) struct error *error = find_cause(&inquiry, hit, &cause, &rest);

		if (error || !cause.size) {
			cause.size = 0;
			buffer_format(&cause, "unknown: %s",
				      error ? error->message
					    : "no task is seen to lose time to it");
		}
		buffer_add_text(text, text->size ? "\n" : "");
		add_reading(text, hit);
		add_line(text, CAUSE_LABEL, buffer_text(&cause));
		if (hit->latest_begin_ns < kept_from_ns)
			add_line(text, "       ",
				 "It began before the recording, which has only its end.");
		if (!details.size && rest.size)
			buffer_format(&details, "\n%s", buffer_text(&rest));
	}
	buffer_add(text, details.data, details.size);
	return add_caveats(source, text);
}

char *incident_first_cause(const char *text)
{
	const char *line = strstr(text, "\n" CAUSE_LABEL);

	line = line ? line + strlen("\n" CAUSE_LABEL) : "";
	return memory_format("%.*s", (int)strcspn(line, "\n"), line);
}
