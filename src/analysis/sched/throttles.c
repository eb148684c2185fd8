/* Which limit held each task back, and for how long. */
#include "analysis/engine/cgroup_names.h"
#include "analysis/sched/cgroups.h"
#include "analysis/sched/delays.h"
#include "base/text.h"

/* clang-format off */
const struct table_spec throttles_table = {
	"throttles", "Held back by limits, by task", ROWS_OF(throttle_row), .order = COLUMNS(held_ns),
	.hidden_when_empty = true, .diff.suffered = COLUMNS(held_ns),
};

ROW_TYPE(throttle_totals_row, (held_ns, "Held back", UNIT_NS, RULE_SUM, LEVEL_TEXT));
static const struct table_spec totals_table = {
	"throttle_totals", "All limits", ROWS_OF(throttle_totals_row), .shape = SHAPE_TOTALS,
	.diff.suffered = COLUMNS(held_ns),
};
/* clang-format on */

struct held {
	struct key key; /* the task and the hold */
	const struct holdback *hold;
	uint64_t ns;
};

struct throttle_state {
	struct scope *scope;
	KEYED(struct held) held;
};

static void on_delay(void *opaque, const struct delay *delay)
{
	struct throttle_state *state = opaque;

	if (!delay->hold || !scope_selects(state->scope, delay->task, delay->cpu))
		return;

	struct held *held = KEYED_AT(&state->held, delay->task, (uintptr_t)delay->hold);
	held->hold = delay->hold;
	held->ns += delay->end_ns - delay->begin_ns;
}

static void on_state(void *state, const void *notice)
{
	delays_visit(((struct throttle_state *)state)->scope, notice, on_delay, state);
}

static void report(void *opaque)
{
	struct throttle_state *state = opaque;
	struct scope *scope = state->scope;
	struct table *table = scope_table(scope, &throttles_table);
	uint64_t all_ns = 0;

	delays_show_open(scope, on_state, state);
	VEC_FOR_EACH(held, &state->held) {
		const struct holdback *hold = held->hold;

		TABLE_ADD(table, throttle_row, TASK_CELLS(scope, (task_id)held->key.major),
			  .limit = cell_text(hold_kind_name(hold->kind)),
			  .value = cell_text(hold->value),
			  .limit_cgroup = cell_text(
				  cgroups_at(&scope->model->tasks.cgroups, hold->cgroup)->path),
			  .held_ns = cell_unsigned(held->ns));
		all_ns += held->ns;
	}
	TABLE_ADD(scope_table(scope, &totals_table), throttle_totals_row,
		  .held_ns = cell_unsigned(all_ns));
}

static void deinit(void *state)
{
	KEYED_FREE(&((struct throttle_state *)state)->held);
}

static const struct {
	const char *code, *advice;
} kinds[HOLD_KIND_COUNT] = {
	[HOLD_CPU_MAX] = { "cpu_quota", "raise the quota" },
	[HOLD_IO_MAX] = { "io_limit", "raise the limit, or do less I/O" },
	[HOLD_MEMORY_HIGH] = { "memory_high", "raise the limit, or use less memory" },
	[HOLD_DIRTY_PAGES] = { "dirty_pages", "write less, to a faster disk, or raise the limit" },
	[HOLD_REAL_TIME] = { "real_time_limit", "let it sleep, or give real-time tasks more" },
	[HOLD_FREEZER] = { "frozen", "see who pauses it" },
	[HOLD_IO_COST] = { "io_cost", "raise its io.weight, or the rates in io.cost.model" },
};

const char *hold_advice(enum hold_kind kind)
{
	return kinds[kind].advice;
}

static bool is_of_kind(const struct throttle_row *row, enum hold_kind kind)
{
	return text_equal(cell_to_text(row->limit), hold_kind_name(kind));
}

static bool texts_agree(struct cell one, struct cell other)
{
	return text_equal(cell_to_text(one) ?: "", cell_to_text(other) ?: "");
}

/* Rows by name or cgroup have no task. */
static bool is_of_same(const struct task_row *one, const struct task_row *other)
{
	return one->task.type ? one->task.integer == other->task.integer
			      : texts_agree(one->comm, other->comm) &&
					(one->comm.type || texts_agree(one->cgroup, other->cgroup));
}

uint64_t throttles_from_cpu_ns(const struct report *report, const struct task_row *who)
{
	uint64_t ns = 0;

	TABLE_SCAN(throttle_row, row, report_find(report, &throttles_table))
		if (is_of_same(TASK_OF(row), who) &&
		    (is_of_kind(row, HOLD_CPU_MAX) || is_of_kind(row, HOLD_REAL_TIME)))
			ns += row->held_ns.integer;
	return ns;
}

/* One limit, over all the tasks that it held. */
struct limit_sum {
	struct key key; /* the number of its text */
	uint64_t ns, longest_ns;
	size_t rows, longest_row;
};

static void add_limit(struct buffer *into, const struct throttle_row *row)
{
	buffer_add_text(into, cell_to_text(row->limit));
	if (row->value.type)
		buffer_format(into, " %s", cell_to_text(row->value));
	if (!row->limit_cgroup.type)
		return;
	buffer_add_text(into, " of ");
	cgroup_add_short_path(into, cell_to_text(row->limit_cgroup));
}

static struct limit_sum worst_limit(const struct table *table, enum hold_kind kind)
{
	CLEANUP(intern_pool_deinit) struct intern_pool texts = { 0 };
	CLEANUP(buffer_deinit) struct buffer text = { 0 };
	KEYED(struct limit_sum) sums = { 0 };
	struct limit_sum worst = { 0 };
	size_t number = 0;

	TABLE_SCAN(throttle_row, row, table) {
		number++;
		if (!is_of_kind(row, kind))
			continue;
		text.size = 0;
		add_limit(&text, row);

		struct limit_sum *sum = KEYED_AT(&sums, intern_text(&texts, buffer_text(&text)), 0);
		sum->ns += row->held_ns.integer;
		sum->rows++;
		if (row->held_ns.integer > sum->longest_ns) {
			sum->longest_ns = row->held_ns.integer;
			sum->longest_row = number - 1;
		}
		worst = sum->ns > worst.ns ? *sum : worst;
	}
	KEYED_FREE(&sums);
	return worst;
}

static void find_limit(struct finding_search *search, const struct table *table)
{
	enum hold_kind kind = 0;

	while (!text_equal(kinds[kind].code, search->code))
		kind++;

	struct limit_sum worst = worst_limit(table, kind);
	bool matters = worst.ns >= (search->report->end_ns - search->report->begin_ns) / 100;
	struct finding *finding =
		matters ? finding_propose(search, (double)worst.ns, LEAST_NOTABLE_HOLD_NS) : NULL;
	if (!finding)
		return;

	CLEANUP(row_reader_deinit) struct row_reader reader = { table };
	const struct throttle_row *row = (const void *)row_reader_get(&reader, worst.longest_row);
	finding_name_task(finding, TASK_OF(row),
			  row->tid.type && !search->outcome->filters.cpus.count ? "why"
										: "cgroups");
	finding->about = (struct concern){ CAUSE_BIT(CAUSE_THROTTLED), .role = CONCERN_LIMIT,
					   .detail = hold_kind_name(kind) };
	finding_say(finding, " was held back ", add_duration, worst.longest_ns);
	if (worst.rows > 1) {
		finding_say(finding, ", and ", add_count, worst.rows - 1);
		finding_say(finding, " more ", add_duration, worst.ns - worst.longest_ns);
		buffer_add_char(&finding->message, ',');
	}
	buffer_add_text(&finding->message, " by ");
	add_limit(&finding->message, row);
	buffer_format(&finding->message, "; %s", kinds[kind].advice);
}

#define LIMIT_FINDING(code)                                         \
	{                                                           \
		code, &throttles_table, COLUMN(held_ns), find_limit \
	}

const struct analysis throttles_analysis = {
	.topic = &cgroups_topic,
	.events = "notes on cgroups and limits",
	.needs = KINDS(EV_SETTING, EV_KNOWN_CGROUP),
	.is_rarely_recorded = true,
	.parts = PARTS(&delays_part),
	.tables =
		TABLES({ &throttles_table, VIEW_MAIN, true }, { &totals_table, VIEW_DETAIL, true }),
	.panels = PANELS({ "Held back by limits", &totals_table, PHRASE("[{} in all]", held_ns),
			   &throttles_table, PHRASE("{}[ {}]: {}", comm, tid, limit),
			   COLUMN(held_ns) }),
	.findings = FINDINGS(LIMIT_FINDING("cpu_quota"), LIMIT_FINDING("io_limit"),
			     LIMIT_FINDING("memory_high"), LIMIT_FINDING("dirty_pages"),
			     LIMIT_FINDING("real_time_limit"), LIMIT_FINDING("frozen"),
			     LIMIT_FINDING("io_cost")),
	.adjust_reading = delays_adjust_reading,
	.prepare = delays_prepare,
	.state_size = sizeof(struct throttle_state),
	.on[NOTICE_STATE] = on_state,
	.report = report,
	.deinit = deinit,
};
