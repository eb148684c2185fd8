/* Each cgroup's CPU time, and the time that its tasks lost to each cause. */
#include "analysis/sched/cgroups.h"

#include "analysis/engine/cgroup_names.h"
#include "analysis/sched/delays.h"
#include "analysis/sched/steals.h"
#include "base/sparse.h"
#include "base/text.h"
#include "model/core/cpus.h"
#include "model/memory/pressure.h"
#include "model/sched/machine.h"
#include "model/sched/quotas.h"

/* clang-format off */
const struct table_spec cgroups_table = {
	"cgroups", "CPU time and lost time, by cgroup", ROWS_OF(cgroup_row),
	.order = COLUMNS(wanted_ns, cgroup), .diff.suffered = COLUMNS(throttled_ns),
};
/* clang-format on */

struct usage {
	uint64_t cpu_ns, subtree_cpu_ns, throttled_ns;
	uint64_t by_cause[CAUSE_COUNT], by_hold[HOLD_KIND_COUNT];
	bool has_selected; /* a task in it, or below it, counted */
};

struct cgroup_state {
	struct scope *scope;
	SPARSE(struct usage) usages;
	struct steals steals;
};

/* Cgroups are the machine's, so the focus of a recording leaves them whole. */
static struct usage *usage_of(struct cgroup_state *state, task_id task, uint32_t cpu)
{
	if (!task_is_thread(task) || !scope_filters_pass(state->scope, task, cpu) ||
	    (state->scope->model->info->recording.has_subject_only &&
	     !scope_selects_task(state->scope, task)))
		return NULL;

	struct usage *usage =
		SPARSE_AT(&state->usages, model_task(state->scope->model, task)->cgroup);
	usage->has_selected = true;
	return usage;
}

static void count_run(struct cgroup_state *state, const struct run_notice *run)
{
	uint64_t ns = scope_clip(state->scope, run->begin_ns, run->end_ns);
	struct usage *usage = ns ? usage_of(state, run->task, run->cpu) : NULL;

	if (usage)
		usage->cpu_ns += ns;
}

static bool counts(void *state, task_id task, uint32_t cpu)
{
	return usage_of(state, task, cpu);
}

static void on_run(void *opaque, const void *notice)
{
	struct cgroup_state *state = opaque;

	count_run(state, notice);
	steals_see_run(&state->steals, state->scope, notice, counts, state);
}

static void count_steal(void *state, const struct robbed_run *run, uint64_t ns)
{
	SPARSE_AT(&((struct cgroup_state *)state)->usages, run->cgroup)->by_cause[CAUSE_STEAL] +=
		ns;
}

static void on_steal(void *opaque, const void *notice)
{
	struct cgroup_state *state = opaque;

	steals_share(&state->steals, state->scope, notice, counts, count_steal, state);
}

static void on_delay(void *state, const struct delay *delay)
{
	struct usage *usage = usage_of(state, delay->task, delay->cpu);

	if (usage)
		*(delay->hold ? &usage->by_hold[delay->hold->kind]
			      : &usage->by_cause[delay->cause]) += delay->end_ns - delay->begin_ns;
}

static void on_state(void *state, const void *notice)
{
	delays_visit(((struct cgroup_state *)state)->scope, notice, on_delay, state);
}

static void on_stall(void *opaque, const void *notice)
{
	struct cgroup_state *state = opaque;
	const struct stall_notice *stall = notice;
	struct usage *usage = stall->is_background || stall->kind == STALL_PENALTY
				      ? NULL
				      : usage_of(state, stall->task, stall->cpu);

	if (usage)
		usage->by_cause[CAUSE_RECLAIM] +=
			scope_clip(state->scope, stall->begin_ns, state->scope->model->now_ns);
}

static void on_quota(void *opaque, const void *notice)
{
	struct cgroup_state *state = opaque;
	const struct quota_notice *quota = notice;
	uint64_t span_ns = quota->end_ns - quota->begin_ns;
	uint64_t inside_ns = scope_clip(state->scope, quota->begin_ns, quota->end_ns);

	if (scope_selects_cpu(state->scope, quota->cpu))
		SPARSE_AT(&state->usages, quota->cgroup)->throttled_ns +=
			inside_ns == span_ns ? quota->throttled_ns
					     : (uint64_t)((double)quota->throttled_ns *
							  ((double)inside_ns / (double)span_ns));
}

/* A parent's id is below its children's. Only those that get a row are reached. */
static void add_up_subtrees(struct cgroup_state *state)
{
	const struct cgroups *cgroups = &state->scope->model->tasks.cgroups;
	VEC(cgroup_id) used = { 0 };

	SPARSE_FOR_EACH(id, &state->usages)
		if (SPARSE_AT(&state->usages, id)->has_selected)
			VEC_PUSH(&used, id);
	VEC_FOR_EACH(id, &used) {
		uint64_t cpu_ns = SPARSE_AT(&state->usages, *id)->cpu_ns;
		cgroup_id at = *id;

		do {
			SPARSE_AT(&state->usages, at)->subtree_cpu_ns += cpu_ns;
			SPARSE_AT(&state->usages, at)->has_selected = true;
		} while ((at = cgroups_at(cgroups, at)->parent));
	}
	VEC_FREE(&used);
}

static uint64_t lost_ns_of(const struct usage *usage)
{
	uint64_t ns = 0;

	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		ns += usage->by_cause[cause];
	for (int kind = 0; kind < HOLD_KIND_COUNT; kind++)
		ns += usage->by_hold[kind];
	return ns;
}

static bool has_limit(const struct cgroup *cgroup)
{
	for (int limit = 0; limit < CGROUP_LIMIT_COUNT; limit++)
		if (cgroup->limits[limit])
			return true;
	return false;
}

static void add_row(struct table *table, const struct scope *scope, const struct cgroup *cgroup,
		    const struct usage *usage)
{
	CLEANUP(buffer_deinit) struct buffer name = { 0 };
	/* Other recorders note neither limits nor counters. */
	bool knows_limits = scope_recorded(scope, EV_SETTING);
	bool knows_disks = scope_recorded(scope, EV_REQUEST_COMPLETE);
	bool knows_sleeps = knows_limits && delays_know_sites(scope);
	bool knows_penalties = knows_sleeps || scope_recorded(scope, EV_KILLABLE_SLEEP);

	if (cgroup->path)
		cgroup_add_name(&name, cgroup->path);
#define LOST(condition, ns) cell_if((condition) || (ns), cell_unsigned(ns))
	TABLE_ADD(
		table, cgroup_row, .cgroup = cell_text(cgroup->path),
		.name = cell_text(cgroup->path ? buffer_text(&name) : "[unknown]"),
		.cpu_ns = cell_unsigned(usage->cpu_ns),
		.subtree_cpu_ns = cell_unsigned(usage->subtree_cpu_ns),
		.throttled_ns = LOST(knows_limits, usage->throttled_ns),
		.quota_wait_ns = LOST(knows_limits, usage->by_hold[HOLD_CPU_MAX]),
		.cpu_wait_ns = cell_unsigned(usage->by_cause[CAUSE_CPU_WAIT]),
		.disk_ns = LOST(knows_disks, usage->by_cause[CAUSE_DISK]),
		.io_throttled_ns = LOST(knows_limits && knows_disks,
					usage->by_hold[HOLD_IO_MAX] + usage->by_hold[HOLD_IO_COST]),
		.memory_throttled_ns = LOST(knows_penalties, usage->by_hold[HOLD_MEMORY_HIGH]),
		.dirty_throttled_ns = LOST(knows_penalties, usage->by_hold[HOLD_DIRTY_PAGES]),
		.real_time_throttled_ns = cell_unsigned(usage->by_hold[HOLD_REAL_TIME]),
		.frozen_ns = LOST(knows_limits, usage->by_hold[HOLD_FREEZER]),
		.reclaim_ns =
			LOST(scope_recorded(scope, EV_STALL_END), usage->by_cause[CAUSE_RECLAIM]),
		.steal_ns = LOST(scope_recorded(scope, EV_STEAL), usage->by_cause[CAUSE_STEAL]),
		.lock_ns = LOST(knows_sleeps, usage->by_cause[CAUSE_LOCK]),
		.kernel_ns = cell_unsigned(usage->by_cause[CAUSE_KERNEL]),
		.unknown_ns = cell_unsigned(usage->by_cause[CAUSE_UNKNOWN]),
		.wanted_ns =
			cell_unsigned(usage->cpu_ns + MAX(lost_ns_of(usage), usage->throttled_ns)),
		.cpu_max = cell_text(cgroup->limits[LIMIT_CPU_MAX]),
		.io_max = cell_text(cgroup->limits[LIMIT_IO_MAX]),
		.memory_high = cell_text(cgroup->limits[LIMIT_MEMORY_HIGH]),
		.memory_max = cell_text(cgroup->limits[LIMIT_MEMORY_MAX]));
#undef LOST
}

static void report(void *opaque)
{
	struct cgroup_state *state = opaque;
	struct scope *scope = state->scope;
	const struct model *model = scope->model;
	struct table *table = scope_table(scope, &cgroups_table);
	bool is_filtered =
		filters_select_tasks(scope->filters) || model->info->recording.has_subject_only;

	for (uint32_t cpu = 0; cpu < scope->cpu_count; cpu++) {
		struct run_notice run = cpus_open_run(model, cpu, scope->end_ns);

		count_run(state, &run);
	}
	delays_show_open(scope, on_state, state);
	quotas_show_open(model_use(model, &quotas_part), scope->end_ns, on_quota, state);
	add_up_subtrees(state);
	SPARSE_FOR_EACH(id, &state->usages) {
		const struct usage *usage = SPARSE_AT(&state->usages, id);

		if (!usage->has_selected && (!usage->throttled_ns || is_filtered))
			continue;

		const struct cgroup *cgroup = cgroups_at(&model->tasks.cgroups, id);
		if (usage->cpu_ns || usage->throttled_ns || lost_ns_of(usage) || has_limit(cgroup))
			add_row(table, scope, cgroup, usage);
	}
}

static void deinit(void *opaque)
{
	struct cgroup_state *state = opaque;

	SPARSE_FREE(&state->usages);
	steals_deinit(&state->steals);
}

static bool names_quota(const struct report *report)
{
	TABLE_SCAN(throttle_row, row, report_find(report, &throttles_table))
		if (text_equal(cell_to_text(row->limit), hold_kind_name(HOLD_CPU_MAX)))
			return true;
	return false;
}

/* Where the trace does not show which tasks a quota held, its counter is all there is. */
static void find_throttled(struct finding_search *search, const struct table *table)
{
	if (search->outcome->recorded.has[EV_QUOTA_SPENT] || names_quota(search->report))
		return;
	TABLE_SCAN(cgroup_row, row, table) {
		struct finding *finding = finding_propose(search, cell_to_double(row->throttled_ns),
							  LEAST_NOTABLE_HOLD_NS);

		if (!finding)
			continue;
		finding->about =
			(struct concern){ CAUSE_BIT(CAUSE_UNKNOWN) | CAUSE_BIT(CAUSE_CPU_WAIT),
					  row->throttled_ns.integer, CONCERN_CAUSE };
		buffer_add_text(&finding->command, "cgroups");
		buffer_add_text(&finding->message, cell_to_text(row->cgroup) ?: "a cgroup");
		finding_say(finding, " was throttled ", add_duration, row->throttled_ns.integer);
		buffer_format(&finding->message, " by its cpu.max%s%s; %s",
			      row->cpu_max.type ? " " : "", cell_to_text(row->cpu_max) ?: "",
			      hold_advice(HOLD_CPU_MAX));
	}
}

const struct topic cgroups_topic = {
	"cgroups",
	.summary = "Containers and services: CPU time, limits, and time lost",
	.examples = "kblame cgroups kblame.data\n"
		    "kblame cgroups --cgroup 'docker:*' --wide kblame.data",
	.listed_after = "sched",
	.recording = RECORD_WITH_TASKS_ONLY,
	.is_seldom_needed = true,
};

#define COUNTING_BY_CGROUP                                                                        \
	.topic = &cgroups_topic,                                                                  \
	.parts = PARTS(&delays_part, &quotas_part, &pressure_part, &machine_part),                \
	.tables = TABLES({ &cgroups_table, VIEW_MAIN, true }),                                    \
	.adjust_reading = delays_adjust_reading, .prepare = delays_prepare,                       \
	.state_size = sizeof(struct cgroup_state), .on[NOTICE_RUN] = on_run,                      \
	.on[NOTICE_STATE] = on_state, .on[NOTICE_STALL] = on_stall, .on[NOTICE_STEAL] = on_steal, \
	.on[NOTICE_QUOTA] = on_quota, .report = report, .deinit = deinit

const struct analysis cgroups_analysis = {
	COUNTING_BY_CGROUP,
	.events = "notes on cgroups and limits",
	.needs = KINDS(EV_KNOWN_CGROUP, EV_CGROUP_MOVE),
	.is_rarely_recorded = true,
	.panels = (const struct panel[]){ { 0 } },
	.findings = FINDINGS(
		{ "throttled_cgroup", &cgroups_table, COLUMN(throttled_ns), find_throttled }),
};

const struct analysis any_cgroups_analysis = {
	COUNTING_BY_CGROUP,
	.events = "sched_switch events",
	.needs = KINDS(EV_SWITCH),
};
