/* Each task's CPU time, the time that it lost to each cause, and to whom. */
#include "analysis/sched/top.h"

#include "analysis/engine/cgroup_names.h"
#include "analysis/sched/delays.h"
#include "analysis/sched/steals.h"
#include "base/sparse.h"
#include "base/text.h"
#include "model/memory/pressure.h"
#include "model/sched/queues.h"

/* Tasks that queue for one CPU make as many pairs as half the square of their number. */
#define MOST_CHARGES 250000

/* clang-format off */
const struct table_spec top_table = {
	"top", "CPU time and lost time", ROWS_OF(top_row), .order = COLUMNS(wanted_ns),
};

const struct table_spec top_culprits_table = {
	"top_culprits", "Who or what the time was lost to", ROWS_OF(top_culprit_row),
	.order = COLUMNS(ns),
};
/* clang-format on */

struct usage {
	uint64_t cpu_ns, by_cause[CAUSE_COUNT];
	bool is_used;
};

/* What one task lost to one culprit. */
struct charge {
	struct key key; /* the task and the culprit's process; the detail and the cause */
	const char *detail;
	enum cause cause;
	uint64_t ns, first_ns, last_ns;
};

struct top_state {
	struct scope *scope;
	struct queues *queues;
	SPARSE(struct usage) usages;
	KEYED(struct charge) charges;
	struct steals steals;
	task_id waiter; /* whose CPU's holders are being visited */
	bool is_past_limit;
};

static void begin(void *opaque)
{
	struct top_state *state = opaque;

	state->queues = model_use(state->scope->model, &queues_part);
}

static bool counts(void *state, task_id task, uint32_t cpu)
{
	return task_is_thread(task) && scope_selects(((struct top_state *)state)->scope, task, cpu);
}

static struct usage *usage_of(struct top_state *state, task_id task)
{
	struct usage *usage = SPARSE_AT(&state->usages, task);

	usage->is_used = true;
	return usage;
}

static void charge(struct top_state *state, task_id task, enum cause cause, const char *detail,
		   task_id culprit, uint64_t ns, uint64_t end_ns)
{
	if (UNLIKELY(state->charges.count >= MOST_CHARGES)) {
		state->is_past_limit = true;
		culprit = TASK_UNKNOWN;
	}

	struct charge *entry =
		KEYED_AT(&state->charges,
			 (uint64_t)task << 32 | model_task(state->scope->model, culprit)->leader,
			 (uint64_t)(uintptr_t)detail << 4 | cause);
	entry->detail = detail;
	entry->cause = cause;
	entry->first_ns = entry->ns ? entry->first_ns : end_ns - MIN(ns, end_ns);
	entry->last_ns = end_ns;
	entry->ns += ns;
	usage_of(state, task)->by_cause[cause] += ns;
}

static void count_run(struct top_state *state, const struct run_notice *run)
{
	uint64_t ns = scope_clip(state->scope, run->begin_ns, run->end_ns);

	if (ns && counts(state, run->task, run->cpu))
		usage_of(state, run->task)->cpu_ns += ns;
}

static void on_run(void *opaque, const void *notice)
{
	struct top_state *state = opaque;

	count_run(state, notice);
	steals_see_run(&state->steals, state->scope, notice, counts, state);
}

static void on_holder(void *opaque, task_id holder, uint64_t begin_ns, uint64_t end_ns)
{
	struct top_state *state = opaque;

	charge(state, state->waiter, CAUSE_CPU_WAIT, NULL, holder, end_ns - begin_ns, end_ns);
}

static void on_delay(void *opaque, const struct delay *delay)
{
	struct top_state *state = opaque;
	/* A disk's queue with nobody known ahead has the idle task. */
	task_id other = task_is_thread(delay->other) ? delay->other : TASK_UNKNOWN;

	if (!counts(state, delay->task, delay->cpu))
		return;
	state->waiter = delay->task;
	if (delay->cause != CAUSE_CPU_WAIT)
		charge(state, delay->task, delay->cause, delay->detail, other,
		       delay->end_ns - delay->begin_ns, delay->end_ns);
	else if (UNLIKELY(state->charges.count >= MOST_CHARGES))
		on_holder(state, TASK_UNKNOWN, delay->begin_ns, delay->end_ns);
	else
		queues_visit_holders(state->queues, delay->cpu, delay->begin_ns, delay->end_ns,
				     on_holder, state);
}

static void on_state(void *state, const void *notice)
{
	delays_visit(((struct top_state *)state)->scope, notice, on_delay, state);
}

static const char *name_limit(struct model *model, const struct stall_notice *stall)
{
	if (!stall->cgroup || stall->limit >= CGROUP_LIMIT_COUNT)
		return NULL;

	CLEANUP(freep)
	char *text =
		memory_format("memory.%s of %s", stall->limit == LIMIT_MEMORY_MAX ? "max" : "high",
			      cgroups_at(&model->tasks.cgroups, stall->cgroup)->path);
	return model_keep_text(model, text);
}

static void on_stall(void *opaque, const void *notice)
{
	struct top_state *state = opaque;
	struct model *model = state->scope->model;
	const struct stall_notice *stall = notice;

	if (!stall->is_background && stall->kind != STALL_PENALTY &&
	    counts(state, stall->task, stall->cpu))
		charge(state, stall->task, CAUSE_RECLAIM, name_limit(model, stall), TASK_UNKNOWN,
		       scope_clip(state->scope, stall->begin_ns, model->now_ns), model->now_ns);
}

static void count_steal(void *state, const struct robbed_run *run, uint64_t ns)
{
	charge(state, run->task, CAUSE_STEAL, NULL, TASK_UNKNOWN, ns, run->end_ns);
}

static void on_steal(void *opaque, const void *notice)
{
	struct top_state *state = opaque;

	steals_share(&state->steals, state->scope, notice, counts, count_steal, state);
}

static void add_usage(struct table *table, const struct scope *scope, task_id task,
		      const struct usage *usage)
{
	const uint64_t *by_cause = usage->by_cause;
	uint64_t lost_ns = by_cause[CAUSE_CPU_WAIT] + by_cause[CAUSE_DISK] +
			   by_cause[CAUSE_THROTTLED] + by_cause[CAUSE_LOCK] +
			   by_cause[CAUSE_KERNEL] + by_cause[CAUSE_UNKNOWN];

#define LOST(cause, is_known) cell_if((is_known) || by_cause[cause], cell_unsigned(by_cause[cause]))
	TABLE_ADD(table, top_row, TASK_CELLS(scope, task), .cpu_ns = cell_unsigned(usage->cpu_ns),
		  .lost_ns = cell_unsigned(lost_ns), .cpu_wait_ns = LOST(CAUSE_CPU_WAIT, true),
		  .disk_ns = LOST(CAUSE_DISK, scope_recorded(scope, EV_REQUEST_COMPLETE)),
		  .throttled_ns = LOST(CAUSE_THROTTLED, scope_recorded(scope, EV_SETTING)),
		  .lock_ns = LOST(CAUSE_LOCK, delays_know_sites(scope)),
		  .kernel_ns = LOST(CAUSE_KERNEL, true), .unknown_ns = LOST(CAUSE_UNKNOWN, true),
		  .reclaim_ns = LOST(CAUSE_RECLAIM, scope_recorded(scope, EV_STALL_END)),
		  .steal_ns = LOST(CAUSE_STEAL, scope_recorded(scope, EV_STEAL)),
		  .wanted_ns = cell_unsigned(usage->cpu_ns + lost_ns));
#undef LOST
}

/* Many short processes of one name are one culprit. By cgroup, so are all in another cgroup. */
static void add_charge(struct table *table, const struct scope *scope, const struct charge *entry)
{
	task_id task = (task_id)(entry->key.major >> 32), id = (task_id)entry->key.major;
	const struct task *culprit = scope_task(scope, id);
	const struct cgroup *cgroup = cgroups_at(&scope->names->cgroups, culprit->cgroup);
	CLEANUP(buffer_deinit) struct buffer name = { 0 };

	if (scope->is_by_cgroup && cgroup->depth &&
	    culprit->cgroup != scope_task(scope, task)->cgroup)
		cgroup_add_name(&name, cgroup->path);
	TABLE_ADD(table, top_culprit_row, TASK_CELLS(scope, task), .ns = cell_unsigned(entry->ns),
		  .first_ns = cell_unsigned(entry->first_ns),
		  .last_ns = cell_unsigned(entry->last_ns),
		  .cause = cell_text(cause_name(entry->cause)), .detail = cell_text(entry->detail),
		  .culprit = cell_if(id, cell_text(name.size ? buffer_text(&name) : culprit->comm)),
		  .culprit_pid =
			  cell_if(task_is_thread(id) && !name.size,
				  cell_id(culprit->pid == NO_TID ? culprit->tid : culprit->pid)));
}

static void report(void *opaque)
{
	struct top_state *state = opaque;
	struct scope *scope = state->scope;
	const struct track_store *store = model_use(scope->model, &track_store_part);

	for (uint32_t cpu = 0; cpu < scope->cpu_count; cpu++) {
		struct run_notice run = cpus_open_run(scope->model, cpu, scope->end_ns);

		count_run(state, &run);
	}
	delays_show_open(scope, on_state, state);

	struct table *usages = scope_table(scope, &top_table);
	SPARSE_FOR_EACH(task, &state->usages)
		if (SPARSE_AT(&state->usages, task)->is_used)
			add_usage(usages, scope, task, SPARSE_AT(&state->usages, task));

	struct table *charges = scope_table(scope, &top_culprits_table);
	VEC_FOR_EACH(entry, &state->charges)
		if (entry->ns)
			add_charge(charges, scope, entry);
	scope_merge_last_table(scope);
	if (state->is_past_limit)
		warn_about(scope->warnings, "too_many_holders",
			   "past the limit of %d pairs of a task and a culprit, the culprit is "
			   "unknown; narrow it with --comm or --interval",
			   MOST_CHARGES);
	if (store->spill.error)
		scope->error = error_new("%s", store->spill.error->message);
}

static void deinit(void *opaque)
{
	struct top_state *state = opaque;

	SPARSE_FREE(&state->usages);
	KEYED_FREE(&state->charges);
	steals_deinit(&state->steals);
}

static bool is_cause(const struct top_culprit_row *row, enum cause cause)
{
	return text_equal(row->cause.text, cause_name(cause));
}

/* A disk's detail is "254:0 (vda)", or the number alone. */
static void add_disk(struct buffer *words, const char *detail)
{
	const char *name = strchr(detail, '(');

	buffer_format(words, " %.*s", (int)strcspn(name ? name + 1 : detail, ")"),
		      name ? name + 1 : detail);
}

/* A limit's detail ends with " of /path", if a cgroup sets it. */
static void add_limit(struct buffer *words, const char *detail)
{
	const char *setter = strstr(detail, " of /");

	buffer_add(words, detail, setter ? (size_t)(strchr(setter, '/') - detail) : strlen(detail));
	if (setter)
		cgroup_add_short_path(words, strchr(setter, '/'));
}

/* The culprit comes early, as a narrow terminal cuts the end. */
static void explain(struct buffer *words, const struct top_culprit_row *row)
{
	const char *detail = cell_to_text(row->detail), *culprit = cell_to_text(row->culprit);

	if (culprit && !row->culprit_pid.type && text_equal(culprit, "[idle]")) {
		buffer_add_text(words, "an idle CPU's waking");
		return;
	}
	if (culprit) {
		buffer_add_text(words, culprit);
		if (row->culprit_pid.type)
			buffer_format(words, " %d", (int)row->culprit_pid.integer);
	}
	if (is_cause(row, CAUSE_CPU_WAIT)) {
		buffer_add_text(words, culprit ? ", on its CPU" : "others on its CPU");
	} else if (is_cause(row, CAUSE_DISK)) {
		buffer_add_text(words, culprit ? ", on disk" : detail ? "disk" : "a disk");
		if (detail)
			add_disk(words, detail);
	} else if (is_cause(row, CAUSE_THROTTLED)) {
		add_limit(words, detail ?: "a limit");
	} else if (is_cause(row, CAUSE_RECLAIM)) {
		add_limit(words, detail ?: "a shortage of memory");
	} else if (is_cause(row, CAUSE_STEAL)) {
		buffer_add_text(words, "the hypervisor");
	} else if (is_cause(row, CAUSE_UNKNOWN)) {
		buffer_add_text(words, "unknown");
	} else if (culprit) {
		buffer_add_text(words,
				is_cause(row, CAUSE_LOCK) ? ", with a lock" : ", which woke it");
	} else {
		buffer_format(words, "%s%s%s",
			      is_cause(row, CAUSE_LOCK) ? "a lock" : "a kernel wait",
			      detail ? " in " : "", detail ?: "");
	}
}

/* Rows by name have no task, and those of interrupts by cgroup do not occur here. */
static struct key key_of(struct intern_pool *names, const struct task_row *who)
{
	if (who->task.type)
		return (struct key){ who->task.integer };
	return (struct key){ intern_text(names, cell_to_text(who->comm) ?: ""), 1 };
}

static void name_chief_culprits(struct report *report)
{
	struct table *top = report_find(report, &top_table);
	struct table *charges = report_find(report, &top_culprits_table);
	CLEANUP(intern_pool_deinit) struct intern_pool names = { 0 };
	CLEANUP(buffer_deinit) struct buffer words = { 0 };
	CLEANUP(map_deinit) struct map chiefs = { 0 };

	TABLE_FOR_EACH(top_culprit_row, row, charges) {
		struct key key = key_of(&names, TASK_OF(row));
		uint32_t chief = map_get(&chiefs, key.major, key.minor);

		words.size = 0;
		explain(&words, row);
		row->explanation = table_own(charges, cell_text(buffer_text(&words)));
		if (chief == MAP_MISSING ||
		    TABLE_ROW(charges, top_culprit_row, chief)->ns.integer < row->ns.integer)
			map_set(&chiefs, key.major, key.minor, (uint32_t)row_at - 1);
	}
	TABLE_FOR_EACH(top_row, row, top) {
		struct key key = key_of(&names, TASK_OF(row));
		const struct top_culprit_row *chief =
			table_row_if_any(charges, map_get(&chiefs, key.major, key.minor));

		if (!chief)
			continue;
		row->cause = table_own(top, chief->cause);
		row->detail = table_own(top, chief->detail);
		row->culprit = table_own(top, chief->culprit);
		row->culprit_pid = chief->culprit_pid;
		row->culprit_ns = chief->ns;
		row->explanation = table_own(top, chief->explanation);
	}
}

/*
 * What tells the most for its cost. Left out are stacks, interrupts, packets, the dirtying of
 * pages, and all that fires at each system call or page fault.
 */
static const struct kind_set light_kinds = { {
	[EV_SWITCH] = true,
	[EV_WAKING] = true,
	[EV_WAKEUP_NEW... EV_MIGRATE] = true,
	[EV_FORK... EV_EXIT] = true,
	[EV_KNOWN_CGROUP... EV_NEWBORN] = true,
	[EV_SETTING... EV_DIRTY_PAUSE] = true,
	[EV_STEAL] = true,
	[EV_BIO_HELD... EV_BIO_QUEUE] = true,
	[EV_REQUEST_ISSUE... EV_REQUEST_COMPLETE] = true,
	[EV_STALL_BEGIN... EV_STALL_END] = true,
	[EV_OOM_KILL] = true,
	[EV_RECLAIM_TARGET... EV_OUT_OF_MEMORY] = true,
} };

const struct topic top_topic = {
	"top",
	.recording_option = "--for light",
	.records = &light_kinds,
	.is_seldom_needed = true,
	.export = EXPORT_BY_NAME,
};

const struct analysis top_analysis = {
	.topic = &top_topic,
	.events = "sched_switch events",
	.needs = KINDS(EV_SWITCH),
	.parts = PARTS(&delays_part, &queues_part, &pressure_part, &machine_part),
	.tables = TABLES({ &top_table, VIEW_MAIN },
			 { &top_culprits_table, VIEW_BY_NAME, .is_ingredient = true }),
	.adjust_reading = delays_adjust_reading,
	.prepare = delays_prepare,
	.state_size = sizeof(struct top_state),
	.open = begin,
	.on[NOTICE_RUN] = on_run,
	.on[NOTICE_STATE] = on_state,
	.on[NOTICE_STALL] = on_stall,
	.on[NOTICE_STEAL] = on_steal,
	.report = report,
	.deinit = deinit,
	.combine = name_chief_culprits,
};
