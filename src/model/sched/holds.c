#include "model/sched/holds.h"

#include <inttypes.h>

#include "base/amounts.h"
#include "base/text.h"
#include "model/core/cpus.h"
#include "model/devices/devices.h"
#include "model/memory/pressure.h"

/* What has to be known from before a task's sleep ends. */
struct sleeper {
	cgroup_id freezer;   /* the frozen cgroup over it, as it fell asleep */
	cgroup_id reclaimer; /* whose memory.high it last reclaimed for, as it does before a penalty
			      */
	bool is_below_limit; /* the machine's for dirty pages, at its last pause */
	bool has_just_reclaimed; /* for memory.high, since it last fell asleep */
};

struct known_hold {
	struct key key; /* its value; its kind and cgroup */
	const struct holdback *hold;
};

struct holds {
	struct model *model;
	struct sleep_sites *sites;
	const char *settings[SETTING_COUNT];
	VEC(struct sleeper) sleepers;
	KEYED(struct known_hold) known;
	struct arena storage;
	struct buffer scratch;
};

const char *hold_kind_name(unsigned kind)
{
	static const char *const names[HOLD_KIND_COUNT] = {
		"cpu.max", "io.max",  "memory.high", "dirty pages", "real-time throttling",
		"freezer", "io.cost",
	};

	return names[kind];
}

static const struct cgroup *cgroup_at(const struct holds *holds, cgroup_id id)
{
	return cgroups_at(&holds->model->tasks.cgroups, id);
}

const struct holdback *holds_get(struct holds *holds, enum hold_kind kind, cgroup_id cgroup,
				 const char *value)
{
	value = model_keep_text(holds->model, value);

	struct known_hold *known =
		KEYED_AT(&holds->known, (uintptr_t)value, (uint64_t)cgroup << 8 | kind);
	if (known->hold)
		return known->hold;

	struct holdback *hold = ARENA_NEW(&holds->storage, struct holdback);
	CLEANUP(freep)
	char *text =
		memory_format("%s%s%s%s%s", hold_kind_name(kind), value ? " " : "", value ?: "",
			      cgroup ? " of " : "", cgroup_at(holds, cgroup)->path ?: "");
	*hold = (struct holdback){ kind, cgroup, value, model_keep_text(holds->model, text) };
	return known->hold = hold;
}

const struct holdback *holds_quota(struct holds *holds, cgroup_id cgroup, uint64_t quota_ns,
				   uint64_t period_ns)
{
	holds->scratch.size = 0;
	buffer_format(&holds->scratch, "%" PRIu64 " %" PRIu64 " (%.3g CPU%s)", quota_ns / NS_PER_US,
		      period_ns / NS_PER_US, (double)quota_ns / (double)MAX(period_ns, 1),
		      quota_ns == period_ns ? "" : "s");
	return holds_get(holds, HOLD_CPU_MAX, cgroup, buffer_text(&holds->scratch));
}

/* The amount that a limit allows, to compare it with another of its kind. */
static double size_of(const char *limit)
{
	char *rest;
	double amount = strtod(limit, &rest), period = strtod(rest, NULL);

	return period > 0 ? amount / period : amount;
}

/* An ancestor's usage includes its descendants', so of two equal limits it reaches its own first.
 */
static cgroup_id lowest_over(const struct holds *holds, cgroup_id from, enum cgroup_limit limit)
{
	cgroup_id lowest = 0;

	for (cgroup_id at = from; at; at = cgroup_at(holds, at)->parent) {
		const char *value = cgroup_at(holds, at)->limits[limit];

		if (value &&
		    (!lowest || size_of(value) <= size_of(cgroup_at(holds, lowest)->limits[limit])))
			lowest = at;
	}
	return lowest;
}

/* 0 if there are several: which of them binds depends on what the others below it do. */
static cgroup_id sole_over(const struct holds *holds, cgroup_id from, enum cgroup_limit limit)
{
	cgroup_id found = 0;

	for (cgroup_id at = from; at; at = cgroup_at(holds, at)->parent) {
		if (cgroup_at(holds, at)->limits[limit] && found)
			return 0;
		found = cgroup_at(holds, at)->limits[limit] ? at : found;
	}
	return found;
}

const struct holdback *holds_quota_over(struct holds *holds, cgroup_id cgroup)
{
	cgroup_id setter = lowest_over(holds, cgroup, LIMIT_CPU_MAX);
	char *rest;

	if (!setter)
		return NULL;

	uint64_t quota_us = strtoull(cgroup_at(holds, setter)->limits[LIMIT_CPU_MAX], &rest, 10);
	return holds_quota(holds, setter, quota_us * NS_PER_US,
			   strtoull(rest, NULL, 10) * NS_PER_US);
}

/* The device's line, or else all, less the rates that have no limit. */
static const char *describe_io_limit(struct buffer *into, const char *limit, uint32_t device)
{
	CLEANUP(freep) char *lines = memory_format("\n%s", limit);
	CLEANUP(freep)
	char *start = memory_format("\n%u:%u ", device_major(device), device_minor(device));
	char *own = strstr(lines, start), *rest = own ? own + 1 : lines;

	if (own)
		*strchrnul(rest, '\n') = '\0';
	into->size = 0;
	for (const char *word; (word = strsep(&rest, " \n"));)
		if (*word && !text_length_before(word, "=max"))
			buffer_format(into, "%s%s", into->size ? " " : "", word);
	return buffer_text(into);
}

const struct holdback *holds_io(struct holds *holds, task_id task, cgroup_id setter,
				uint32_t device)
{
	setter = setter ?: sole_over(holds, model_task(holds->model, task)->cgroup, LIMIT_IO_MAX);

	const char *limit = cgroup_at(holds, setter)->limits[LIMIT_IO_MAX];
	return holds_get(holds, HOLD_IO_MAX, setter,
			 limit ? describe_io_limit(&holds->scratch, limit, device) : NULL);
}

static const struct holdback *hold_by_setting(struct holds *holds, enum hold_kind kind,
					      enum setting setting)
{
	holds->scratch.size = 0;
	if (holds->settings[setting])
		buffer_format(&holds->scratch, "(%s)", holds->settings[setting]);
	return holds_get(holds, kind, 0, holds->scratch.size ? buffer_text(&holds->scratch) : NULL);
}

const struct holdback *holds_real_time(struct holds *holds)
{
	return hold_by_setting(holds, HOLD_REAL_TIME, SETTING_REAL_TIME);
}

static const struct holdback *hold_by_memory(struct holds *holds, enum hold_kind kind,
					     cgroup_id setter, enum cgroup_limit limit)
{
	const char *value = cgroup_at(holds, setter)->limits[limit];
	const char *name = limit == LIMIT_MEMORY_HIGH ? "memory.high" : "memory.max";

	if (!value)
		return holds_get(holds, kind, setter, NULL);
	holds->scratch.size = 0;
	if (kind == HOLD_DIRTY_PAGES)
		buffer_format(&holds->scratch, "under %s ", name);
	buffer_format(&holds->scratch, "%s (", value);
	add_size(&holds->scratch, strtoull(value, NULL, 10));
	buffer_add_char(&holds->scratch, ')');
	return holds_get(holds, kind, setter, buffer_text(&holds->scratch));
}

/* A cgroup may dirty the same share of the memory that its limits leave it as the machine may. */
static const struct holdback *hold_by_dirty_pages(struct holds *holds, task_id task)
{
	cgroup_id cgroup = model_task(holds->model, task)->cgroup;
	cgroup_id high = lowest_over(holds, cgroup, LIMIT_MEMORY_HIGH);
	cgroup_id max = lowest_over(holds, cgroup, LIMIT_MEMORY_MAX);

	if (!VEC_REACH(&holds->sleepers, task)->is_below_limit || (!high && !max))
		return hold_by_setting(holds, HOLD_DIRTY_PAGES, SETTING_DIRTY_PAGES);
	if (high && (!max || size_of(cgroup_at(holds, high)->limits[LIMIT_MEMORY_HIGH]) <
				     size_of(cgroup_at(holds, max)->limits[LIMIT_MEMORY_MAX])))
		return hold_by_memory(holds, HOLD_DIRTY_PAGES, high, LIMIT_MEMORY_HIGH);
	return hold_by_memory(holds, HOLD_DIRTY_PAGES, max, LIMIT_MEMORY_MAX);
}

const struct holdback *holds_of_sleep(struct holds *holds, task_id task)
{
	struct sleep_site site = sleep_sites_last(holds->sites, task);
	enum sleep_kind kind = site.kind;
	cgroup_id freezer = task < holds->sleepers.count ? holds->sleepers.items[task].freezer : 0;

	if (kind == SLEEP_FROZEN || (freezer && (kind == SLEEP_SIGNAL || !site.frames)))
		return holds_get(holds, HOLD_FREEZER, freezer,
				 freezer ? "(cgroup.freeze=1)" : NULL);
	if (kind == SLEEP_DIRTY_PAGES)
		return hold_by_dirty_pages(holds, task);
	if (kind == SLEEP_IO_COST)
		return holds_get(holds, HOLD_IO_COST, 0, "(its cgroup's share of the disk)");
	if (kind != SLEEP_MEMORY_HIGH)
		return NULL;
	return hold_by_memory(holds, HOLD_MEMORY_HIGH,
			      VEC_REACH(&holds->sleepers, task)->reclaimer
				      ?: sole_over(holds, model_task(holds->model, task)->cgroup,
						   LIMIT_MEMORY_HIGH),
			      LIMIT_MEMORY_HIGH);
}

/* Freezing wakes whoever can be woken, and they go to sleep again. The thaw comes before their
 * wake-up. */
static void on_switch(void *state, const void *notice)
{
	struct holds *holds = state;
	const struct switch_notice *change = notice;
	cgroup_id cgroup = model_task(holds->model, change->prev)->cgroup;

	if (!cgroup)
		return;

	struct sleeper *sleeper = VEC_REACH(&holds->sleepers, change->prev);
	enum leaving leaving = change->event->sched_switch.leaving;
	sleeper->freezer =
		leaving == LEAVES_SLEEPING ? lowest_over(holds, cgroup, LIMIT_FREEZE) : 0;
	sleeper->has_just_reclaimed &= leaving == LEAVES_RUNNABLE;
}

static void on_known_state(void *state, const void *notice)
{
	struct holds *holds = state;
	const struct life_notice *known = notice;

	if (known_state_of(known->event->note.flags) == KNOWN_SLEEPING)
		VEC_REACH(&holds->sleepers, known->task)->freezer = lowest_over(
			holds, model_task(holds->model, known->task)->cgroup, LIMIT_FREEZE);
}

/* The machine's own limit slows nobody before half of it is dirty. */
static void on_dirty_pause(void *state, const void *notice)
{
	struct holds *holds = state;
	const struct event *event = notice;

	VEC_REACH(&holds->sleepers, holds->model->current)->is_below_limit =
		event->dirty_pause.dirty < event->dirty_pause.machine_limit / 2;
	/* Other tracers take the event without a filter, also where there is no pause. */
	if (holds->model->info->recording.recorder_pids.count)
		sleep_sites_expect(holds->sites, event->cpu, "balance_dirty_pages");
}

static void on_killable_sleep(void *state, const void *notice)
{
	struct holds *holds = state;

	if (VEC_REACH(&holds->sleepers, holds->model->current)->has_just_reclaimed)
		sleep_sites_expect(holds->sites, ((const struct event *)notice)->cpu,
				   "mem_cgroup_handle_over_high");
}

static void on_stall(void *state, const void *notice)
{
	const struct stall_notice *stall = notice;

	if (stall->kind != STALL_CGROUP_RECLAIM || stall->limit != LIMIT_MEMORY_HIGH)
		return;

	struct sleeper *sleeper = VEC_REACH(&((struct holds *)state)->sleepers, stall->task);
	sleeper->reclaimer = stall->cgroup;
	sleeper->has_just_reclaimed = true;
}

static void on_setting(void *state, const void *notice)
{
	struct holds *holds = state;
	const struct note_fields *note = &((const struct event *)notice)->note;

	if (note->number < SETTING_COUNT)
		holds->settings[note->number] =
			model_keep_text(holds->model, model_at(holds->model, note->text));
}

static void init(void *state)
{
	struct holds *holds = state;

	holds->sites = model_use(holds->model, &sleep_sites_part);
}

static void deinit(void *state)
{
	struct holds *holds = state;

	VEC_FREE(&holds->sleepers);
	KEYED_FREE(&holds->known);
	arena_deinit(&holds->storage);
	buffer_deinit(&holds->scratch);
}

const struct model_part holds_part = {
	.consults = PARTS(&sleep_sites_part),
	.state_size = sizeof(struct holds),
	.init = init,
	.on[EV_SETTING] = on_setting,
	.on[EV_DIRTY_PAUSE] = on_dirty_pause,
	.on[EV_KILLABLE_SLEEP] = on_killable_sleep,
	.on[NOTICE_OF(EV_KNOWN_STATE)] = on_known_state,
	.on[NOTICE_STALL] = on_stall,
	.on[NOTICE_SWITCH] = on_switch,
	.deinit = deinit,
};
