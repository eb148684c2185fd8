#include "model/sched/quotas.h"

#include "model/core/cpus.h"
#include "model/sched/states.h"

/* CPUs are refilled at once, and their events can overtake each other by about this much. */
#define LONGEST_OVERTAKING_NS NS_PER_MS
#define WAITS_CHECKED_EVERY_NS (2 * NS_PER_SECOND)

struct run_queue {
	struct key key; /* the cgroup and the CPU */
	spell_list spells;
	uint32_t depth; /* how many quotas are spent: its own, and those above it */
	bool is_own;	/* the open spell began with no quota above it spent */
	bool was_spent_in_exit;
};

struct counter {
	uint64_t throttled_ns; /* the most that an event has shown */
	uint64_t raised_ns;    /* when that was */
	bool is_known;
	bool stood_still; /* between the recorder's last two looks */
};

struct quotas {
	struct model *model;
	struct holds *holds;
	KEYED(struct run_queue) queues;
	VEC(struct counter) counters; /* by cgroup */
	uint64_t first_switch_ns;
	uint64_t oldest_wait_ns, checked_ns; /* no open wait began before the first */
	bool are_probed;
};

bool quotas_are_probed(const struct quotas *quotas)
{
	return quotas->are_probed;
}

bool quotas_may_be_spent(const struct quotas *quotas, cgroup_id cgroup)
{
	return cgroup >= quotas->counters.count || !quotas->counters.items[cgroup].stood_still;
}

static cgroup_id parent_of(const struct quotas *quotas, cgroup_id cgroup)
{
	return cgroups_at(&quotas->model->tasks.cgroups, cgroup)->parent;
}

static struct run_queue *find_queue(const struct quotas *quotas, cgroup_id cgroup, uint32_t cpu)
{
	uint32_t at = KEYED_FIND(&quotas->queues, cgroup, cpu);

	return at == MAP_MISSING ? NULL : &quotas->queues.items[at];
}

const struct spell *quotas_next_spell(const struct quotas *quotas, cgroup_id cgroup, uint32_t cpu,
				      uint64_t time_ns)
{
	const struct spell *next = NULL;

	for (; quotas->queues.count && cgroup; cgroup = parent_of(quotas, cgroup)) {
		const struct run_queue *queue = find_queue(quotas, cgroup, cpu);
		const struct spell *spell = queue ? spells_after(&queue->spells, time_ns) : NULL;

		if (spell && (!next || spell->begin_ns <= MAX(next->begin_ns, time_ns)))
			next = spell;
	}
	return next;
}

static bool has_waiter(const struct quotas *quotas, cgroup_id cgroup, uint64_t time_ns)
{
	const struct states *states = model_use(quotas->model, &states_part);
	struct wait_notice wait;

	for (task_id task = FIRST_THREAD; task < quotas->model->tasks.all.count; task++)
		for (cgroup_id at = model_task(quotas->model, task)->cgroup; at;
		     at = parent_of(quotas, at))
			if (at == cgroup && states_open_wait(states, task, time_ns, &wait))
				return true;
	return false;
}

/* Recent kernels count nothing while the queue is empty, as after its last task's exit. */
void quotas_show_open(const struct quotas *quotas, uint64_t end_ns, listener *listen, void *state)
{
	VEC_FOR_EACH(queue, &quotas->queues) {
		const struct spell *open = spells_open(&queue->spells);

		if (open && queue->is_own && open->begin_ns < end_ns &&
		    (!queue->was_spent_in_exit ||
		     has_waiter(quotas, (cgroup_id)queue->key.major, end_ns)))
			listen(state,
			       &(struct quota_notice){ (cgroup_id)queue->key.major,
						       (uint32_t)queue->key.minor, open->begin_ns,
						       end_ns, end_ns - open->begin_ns });
	}
}

static bool is_spent_above(const struct quotas *quotas, cgroup_id cgroup, uint32_t cpu)
{
	const struct spell *above =
		quotas_next_spell(quotas, parent_of(quotas, cgroup), cpu, quotas->model->now_ns);

	return above && above->end_ns == OPEN_SPELL;
}

/* A cgroup that is made again, or given its controller again, counts from 0. */
static bool has_restarted(const struct quotas *quotas, const struct counter *counter,
			  uint64_t throttled_ns)
{
	return throttled_ns < counter->throttled_ns &&
	       quotas->model->now_ns - counter->raised_ns > LONGEST_OVERTAKING_NS;
}

/* The kernel's own count is exact, whichever of its versions' rules it follows. */
static uint64_t take_count(struct quotas *quotas, cgroup_id cgroup, uint64_t throttled_ns,
			   uint64_t otherwise_ns)
{
	struct counter *counter = VEC_REACH(&quotas->counters, cgroup);
	uint64_t now_ns = quotas->model->now_ns, gained_ns = MIN(otherwise_ns, throttled_ns);

	if (counter->is_known && throttled_ns >= counter->throttled_ns)
		gained_ns = throttled_ns - counter->throttled_ns;
	else if (counter->is_known && !has_restarted(quotas, counter, throttled_ns))
		return 0;
	counter->throttled_ns = throttled_ns;
	counter->raised_ns = now_ns;
	counter->is_known = true;
	return gained_ns;
}

/* Among many threads under a small quota, one can wait for hundreds of periods. */
static uint64_t oldest_wait_ns(struct quotas *quotas)
{
	const struct states *states = model_use(quotas->model, &states_part);
	uint64_t now_ns = quotas->model->now_ns;
	struct wait_notice wait;

	if (now_ns - quotas->checked_ns < WAITS_CHECKED_EVERY_NS)
		return quotas->oldest_wait_ns;
	quotas->checked_ns = quotas->oldest_wait_ns = now_ns;
	for (task_id task = FIRST_THREAD; task < quotas->model->tasks.all.count; task++)
		if (states_open_wait(states, task, now_ns, &wait))
			quotas->oldest_wait_ns = MIN(quotas->oldest_wait_ns, wait.begin_ns);
	return quotas->oldest_wait_ns;
}

static void begin_spell(struct quotas *quotas, struct run_queue *queue, uint64_t begin_ns,
			const struct quota_fields *fields)
{
	const struct holdback *hold = holds_quota(quotas->holds, (cgroup_id)queue->key.major,
						  fields->quota_ns, fields->period_ns);

	spells_add(&queue->spells, (struct spell){ begin_ns, OPEN_SPELL, hold },
		   oldest_wait_ns(quotas));
}

static void end_spell(struct quotas *quotas, struct run_queue *queue)
{
	struct spell *open = spells_open(&queue->spells);

	if (open)
		open->end_ns = quotas->model->now_ns;
	queue->depth = 0;
}

/* Any CPU can be the one that refills a quota. */
static void on_loss(void *state, const void *notice)
{
	struct quotas *quotas = state;

	VEC_FOR_EACH(queue, &quotas->queues)
		end_spell(quotas, queue);
}

static void on_spent(void *state, const void *notice)
{
	struct quotas *quotas = state;
	struct model *model = quotas->model;
	const struct quota_fields *fields = &((const struct event *)notice)->quota;
	cgroup_id cgroup = cgroups_find(&model->tasks.cgroups, fields->hierarchy, fields->cgroup);

	quotas->are_probed = true;
	if (!cgroup || fields->quota_ns == NO_QUOTA || fields->cpu >= MOST_CPUS)
		return;

	bool is_own = !is_spent_above(quotas, cgroup, fields->cpu);
	struct run_queue *queue = KEYED_AT(&quotas->queues, cgroup, fields->cpu);
	const struct counter *counter = VEC_REACH(&quotas->counters, cgroup);
	if (!counter->is_known || has_restarted(quotas, counter, fields->throttled_ns))
		take_count(quotas, cgroup, fields->throttled_ns, 0);
	/* Only a quota above can be spent while this one is. */
	if (is_own)
		end_spell(quotas, queue);
	if (queue->depth++)
		return;
	queue->is_own = is_own;
	queue->was_spent_in_exit = model_task(model, model->current)->has_exited;
	begin_spell(quotas, queue, model->now_ns, fields);
}

/* A spell outlasts its period only by a debt, so one with no start began just before the trace. */
static bool began_before_trace(const struct quotas *quotas, const struct quota_fields *fields)
{
	return fields->quota_ns != NO_QUOTA && fields->cpu < MOST_CPUS &&
	       quotas->model->now_ns - quotas->first_switch_ns < 2 * (uint64_t)fields->period_ns;
}

static void on_refilled(void *state, const void *notice)
{
	struct quotas *quotas = state;
	struct model *model = quotas->model;
	const struct quota_fields *fields = &((const struct event *)notice)->quota;
	cgroup_id cgroup = cgroups_find(&model->tasks.cgroups, fields->hierarchy, fields->cgroup);
	struct run_queue *queue = find_queue(quotas, cgroup, fields->cpu);

	quotas->are_probed = true;
	if (cgroup && !queue && fields->throttled_ns && began_before_trace(quotas, fields)) {
		queue = KEYED_AT(&quotas->queues, cgroup, fields->cpu);
		begin_spell(quotas, queue, quotas->first_switch_ns, fields);
	}
	if (!queue || !queue->spells.count)
		return;

	uint64_t begin_ns = VEC_LAST(&queue->spells).begin_ns, span_ns = model->now_ns - begin_ns;
	uint64_t gained_ns = take_count(quotas, cgroup, fields->throttled_ns, span_ns);
	if (queue->depth > 1)
		queue->depth--;
	else
		end_spell(quotas, queue);
	if (gained_ns)
		model_notify(model, NOTICE_QUOTA,
			     &(struct quota_notice){ cgroup, fields->cpu,
						     model->now_ns - MIN(gained_ns, span_ns),
						     model->now_ns, gained_ns });
}

static void on_count(void *state, const void *notice)
{
	struct quotas *quotas = state;
	struct model *model = quotas->model;
	const struct cgroup_count_notice *count = notice;

	VEC_REACH(&quotas->counters, count->cgroup)->stood_still = !count->throttled_ns;
	if (!quotas->are_probed && count->throttled_ns)
		model_notify(model, NOTICE_QUOTA,
			     &(struct quota_notice){ count->cgroup, NO_CPU, count->begin_ns,
						     model->now_ns, count->throttled_ns });
}

static void on_switch(void *state, const void *notice)
{
	struct quotas *quotas = state;

	quotas->first_switch_ns = quotas->first_switch_ns ?: quotas->model->now_ns;
}

static void init(void *state)
{
	struct quotas *quotas = state;
	const struct kind_set *declared = &quotas->model->info->coverage.declared;

	quotas->holds = model_use(quotas->model, &holds_part);
	quotas->are_probed = declared->has[EV_QUOTA_SPENT] && declared->has[EV_QUOTA_REFILLED];
}

static void deinit(void *state)
{
	struct quotas *quotas = state;

	VEC_FOR_EACH(queue, &quotas->queues)
		VEC_FREE(&queue->spells);
	KEYED_FREE(&quotas->queues);
	VEC_FREE(&quotas->counters);
}

const struct model_part quotas_part = {
	.uses = PARTS(&states_part, &holds_part),
	.state_size = sizeof(struct quotas),
	.init = init,
	.on[EV_QUOTA_SPENT] = on_spent,
	.on[EV_QUOTA_REFILLED] = on_refilled,
	.on[NOTICE_CGROUP_COUNT] = on_count,
	.on[NOTICE_LOSS] = on_loss,
	.on[NOTICE_SWITCH] = on_switch,
	.deinit = deinit,
};
