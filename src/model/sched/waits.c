#include "model/sched/waits.h"

#include "model/core/cpus.h"
#include "model/sched/quotas.h"

/* A task that starves for long can be moved any number of times. */
#define MOST_MOVES 1024
#define FIRST_ORDINARY_PRIO 100
/* A CPU that goes idle beside a queued task for this long has passed it over. */
#define LEAST_PASSING_OVER_NS NS_PER_MS
/* One that was idle already can be slow to wake, above all in a virtual machine. */
#define LONGEST_WAKING_NS (10 * NS_PER_MS)
/* A turn behind other tasks is mostly shorter, and the rest of a quota's period longer. */
#define LEAST_DOUBTFUL_WAIT_NS (10 * NS_PER_MS)

struct move {
	uint64_t time_ns;
	uint32_t from_cpu;
};

struct waiter {
	VEC(struct move) moves; /* since it was last queued */
	uint64_t preempted_ns;	/* when it last left its CPU runnable */
	uint16_t cpu;		/* whose queue it is on, plus one; 0 if where it last ran */
	uint16_t barred_cpu;	/* where its leaving began a spell, plus one */
	bool is_being_placed;	/* between sched_waking and sched_wakeup */
	bool is_real_time;
	bool was_passed_over;
};

struct cpu_spells {
	spell_list idle; /* the long ones that have ended */
	spell_list real_time;
};

struct waits {
	struct model *model;
	struct holds *holds;
	const struct quotas *quotas;
	VEC(struct waiter) waiters;
	VEC(struct cpu_spells) cpus;
	bool has_fair_server;
};

/* Choosing a CPU for a woken task is a migration too, but it never waited on the old one. */
static void on_wake(void *state, const void *notice)
{
	struct waits *waits = state;
	const struct life_notice *wake = notice;
	struct waiter *waiter = VEC_REACH(&waits->waiters, wake->task);

	waiter->is_being_placed = wake->event->kind == EV_WAKING;
	/* Nothing else tells where a task waits that has not yet been seen to run. */
	if (UNLIKELY(model_task(waits->model, wake->task)->cpu == NO_CPU) &&
	    (uint32_t)wake->event->subject.to_cpu < MOST_CPUS)
		waiter->cpu = (uint16_t)(wake->event->subject.to_cpu + 1);
}

static void on_migrate(void *state, const void *notice)
{
	struct waits *waits = state;
	const struct life_notice *move = notice;
	const struct subject_fields *fields = &move->event->subject;
	struct waiter *waiter = VEC_REACH(&waits->waiters, move->task);

	if (!waiter->is_being_placed && waiter->moves.count < MOST_MOVES)
		VEC_PUSH(&waiter->moves, (struct move){ waits->model->now_ns,
							MIN((uint32_t)fields->from_cpu, NO_CPU) });
	waiter->is_being_placed = false;
	waiter->cpu = (uint16_t)(MIN((uint32_t)fields->to_cpu, NO_CPU) + 1);
}

static void on_wait(void *state, const void *notice)
{
	struct waits *waits = state;
	const struct wait_notice *wait = notice;

	VEC_REACH(&waits->waiters, wait->task)->cpu = (uint16_t)(wait->cpu + 1);
}

static void on_run(void *state, const void *notice)
{
	struct waits *waits = state;
	const struct run_notice *run = notice;

	if (run->task == TASK_IDLE && run->end_ns - run->begin_ns >= LEAST_PASSING_OVER_NS)
		spells_add(&VEC_REACH(&waits->cpus, run->cpu)->idle,
			   (struct spell){ run->begin_ns, run->end_ns }, run->end_ns);
}

static bool is_real_time(int32_t prio)
{
	return prio != NO_PRIORITY && prio >= -1 && prio < FIRST_ORDINARY_PRIO;
}

static void end_real_time_spell(struct waits *waits, uint32_t cpu)
{
	struct spell *open = spells_open(&VEC_REACH(&waits->cpus, cpu)->real_time);

	if (open)
		open->end_ns = waits->model->now_ns;
}

/* Since Linux 6.12 a server with a deadline of its own runs the ordinary tasks that starve. */
static const struct holdback *real_time_hold(struct waits *waits,
					     const struct switch_notice *change)
{
	if (change->event->sched_switch.prev_prio < 0)
		return holds_get(waits->holds, HOLD_REAL_TIME, 0, "(its SCHED_DEADLINE runtime)");
	if (waits->has_fair_server && change->next != TASK_IDLE)
		return holds_get(waits->holds, HOLD_REAL_TIME, 0, "(the fair server's runtime)");
	return holds_real_time(waits->holds);
}

/* A runnable real-time task gives way to an ordinary one, or to none, only when it is made to. */
static void follow_real_time(struct waits *waits, const struct switch_notice *change)
{
	const struct switch_fields *fields = &change->event->sched_switch;
	uint32_t cpu = change->event->cpu;

	/* Priority 0 is also that of the thread that moves tasks, which no limit stops. */
	if (is_real_time(fields->next_prio) && fields->next_prio) {
		end_real_time_spell(waits, cpu);
	} else if (is_real_time(fields->prev_prio) && fields->leaving == LEAVES_RUNNABLE &&
		   fields->next_prio >= FIRST_ORDINARY_PRIO && task_is_thread(change->prev)) {
		end_real_time_spell(waits, cpu);
		spells_add(&waits->cpus.items[cpu].real_time,
			   (struct spell){ waits->model->now_ns, OPEN_SPELL,
					   real_time_hold(waits, change) },
			   waits->model->now_ns);
		waits->waiters.items[change->prev].barred_cpu = (uint16_t)(cpu + 1);
	}
}

static void on_switch(void *state, const void *notice)
{
	struct waits *waits = state;
	const struct switch_notice *change = notice;
	const struct switch_fields *fields = &change->event->sched_switch;
	struct waiter *waiter = VEC_REACH(&waits->waiters, change->next);

	if (UNLIKELY(waiter->barred_cpu))
		end_real_time_spell(waits, waiter->barred_cpu - 1U);
	VEC_FREE(&waiter->moves);
	*waiter = (struct waiter){ .was_passed_over = waiter->was_passed_over };

	waiter = VEC_REACH(&waits->waiters, change->prev);
	waiter->is_real_time = is_real_time(fields->prev_prio);
	if (fields->leaving == LEAVES_RUNNABLE)
		waiter->preempted_ns = waits->model->now_ns;
	if (UNLIKELY(MIN(fields->prev_prio, fields->next_prio) < FIRST_ORDINARY_PRIO))
		follow_real_time(waits, change);
}

static void on_loss(void *state, const void *notice)
{
	end_real_time_spell(state, ((const struct event *)notice)->cpu);
}

/* One stay on a CPU's queue. */
struct stay {
	struct waits *waits;
	struct waiter *waiter;
	struct delay rest;
	delay_visitor *visit;
	void *context;
};

static void cut_off(struct stay *stay, uint64_t end_ns, struct delay piece)
{
	delay_cut_off(&stay->rest, end_ns, piece, stay->visit, stay->context);
}

static bool shows_passing_over(const struct stay *stay, struct spell idle, uint64_t end_ns)
{
	uint64_t begin_ns = stay->rest.begin_ns;
	uint64_t from_ns = MAX(idle.begin_ns, begin_ns), until_ns = MIN(idle.end_ns, end_ns);

	if (until_ns < from_ns + LEAST_PASSING_OVER_NS)
		return false;
	if (begin_ns == stay->waiter->preempted_ns ||
	    idle.begin_ns >= begin_ns + LEAST_PASSING_OVER_NS)
		return true;
	/* With the quotas' own events, nothing else is likely to keep a woken task from it. */
	return !quotas_are_probed(stay->waits->quotas) &&
	       (stay->waiter->was_passed_over || until_ns - from_ns >= LONGEST_WAKING_NS);
}

/* The last time before end_ns at which the CPU is seen to idle beside the task; else 0. */
static uint64_t passed_over_until(const struct stay *stay, uint64_t end_ns)
{
	const struct waits *waits = stay->waits;
	uint32_t cpu = stay->rest.cpu;

	if (cpu == NO_CPU)
		return 0;

	struct run_notice open = cpus_open_run(waits->model, cpu, end_ns);
	if (open.task == TASK_IDLE &&
	    shows_passing_over(stay, (struct spell){ open.begin_ns, end_ns }, end_ns))
		return end_ns;

	const spell_list *idle = cpu < waits->cpus.count ? &waits->cpus.items[cpu].idle : NULL;
	for (size_t at = idle ? idle->count : 0;
	     at && idle->items[at - 1].end_ns > stay->rest.begin_ns; at--)
		if (shows_passing_over(stay, idle->items[at - 1], end_ns))
			return MIN(idle->items[at - 1].end_ns, end_ns);
	return 0;
}

/* Without its events, a quota is known by its value and its counter. */
static const struct holdback *suspected_quota(const struct stay *stay)
{
	const struct waits *waits = stay->waits;

	if (quotas_are_probed(waits->quotas) || stay->waiter->is_real_time)
		return NULL;
	return holds_quota_over(waits->holds,
				model_task(waits->model, stay->rest.task)->cpu_cgroup);
}

/* For a stretch in which no limit is known to have been at work. */
static void cut_off_unexplained(struct stay *stay, uint64_t end_ns)
{
	struct delay piece = { .cause = CAUSE_CPU_WAIT };

	end_ns = MIN(end_ns, stay->rest.end_ns);
	if (UNLIKELY(end_ns >= stay->rest.begin_ns + LEAST_PASSING_OVER_NS)) {
		const struct holdback *quota = suspected_quota(stay);
		uint64_t until_ns = passed_over_until(stay, end_ns);

		cut_off(stay, until_ns,
			quota ? delay_held(quota)
			      : (struct delay){ .blind_spot = BLIND_PASSED_OVER });
		if (quota && quotas_may_be_spent(stay->waits->quotas, quota->cgroup) &&
		    end_ns >= stay->rest.begin_ns + LEAST_DOUBTFUL_WAIT_NS)
			piece = (struct delay){ .blind_spot = BLIND_QUOTA, .detail = quota->text };
	}
	cut_off(stay, end_ns, piece);
}

static const struct spell *next_spell(const struct stay *stay)
{
	const struct waits *waits = stay->waits;
	const struct delay *rest = &stay->rest;

	if (!stay->waiter->is_real_time)
		return quotas_next_spell(waits->quotas,
					 model_task(waits->model, rest->task)->cpu_cgroup,
					 rest->cpu, rest->begin_ns);
	return rest->cpu < waits->cpus.count
		       ? spells_after(&waits->cpus.items[rest->cpu].real_time, rest->begin_ns)
		       : NULL;
}

static void divide_stay(struct stay *stay, uint32_t cpu, uint64_t end_ns)
{
	stay->rest.cpu = cpu;
	stay->rest.end_ns = end_ns;
	while (stay->rest.begin_ns < end_ns) {
		const struct spell *spell = next_spell(stay);

		cut_off_unexplained(stay, spell ? spell->begin_ns : end_ns);
		if (spell)
			cut_off(stay, spell->end_ns, delay_held(spell->hold));
	}
}

void waits_divide(struct waits *waits, const struct state_notice *wait, delay_visitor *visit,
		  void *context)
{
	struct waiter *waiter = VEC_REACH(&waits->waiters, wait->task);
	struct stay stay = { waits, waiter, { wait->task, wait->begin_ns }, visit, context };

	VEC_FOR_EACH(move, &waiter->moves)
		divide_stay(&stay, move->from_cpu, MIN(move->time_ns, wait->end_ns));
	divide_stay(&stay, waiter->cpu ? waiter->cpu - 1U : wait->cpu, wait->end_ns);
}

/* It is learnt here, and not in dividing, so that it does not depend on who asks. */
static void on_state(void *state, const void *notice)
{
	struct waits *waits = state;
	const struct state_notice *wait = notice;

	if (LIKELY(wait->state != STATE_RUNNABLE ||
		   wait->end_ns - wait->begin_ns < LONGEST_WAKING_NS))
		return;

	struct waiter *waiter = VEC_REACH(&waits->waiters, wait->task);
	struct stay stay = { waits, waiter, { wait->task, wait->begin_ns, .cpu = wait->cpu } };
	if (wait->begin_ns == waiter->preempted_ns && !waiter->moves.count &&
	    model_task(waits->model, wait->task)->cpu == wait->cpu)
		waiter->was_passed_over |= passed_over_until(&stay, wait->end_ns) != 0;
}

static void init(void *state)
{
	struct waits *waits = state;
	const char *release = waits->model->info->machine.kernel_release;

	waits->holds = model_use(waits->model, &holds_part);
	waits->quotas = model_use(waits->model, &quotas_part);
	waits->has_fair_server = release && strverscmp(release, "6.12") >= 0;
}

static void deinit(void *state)
{
	struct waits *waits = state;

	VEC_FOR_EACH(waiter, &waits->waiters)
		VEC_FREE(&waiter->moves);
	VEC_FOR_EACH(cpu, &waits->cpus) {
		VEC_FREE(&cpu->idle);
		VEC_FREE(&cpu->real_time);
	}
	VEC_FREE(&waits->waiters);
	VEC_FREE(&waits->cpus);
}

const struct model_part waits_part = {
	.reads = KINDS(EV_MIGRATE),
	.uses = PARTS(&states_part, &holds_part, &quotas_part),
	.state_size = sizeof(struct waits),
	.init = init,
	.on[NOTICE_RUN] = on_run,
	.on[NOTICE_WAKE] = on_wake,
	.on[NOTICE_MIGRATE] = on_migrate,
	.on[NOTICE_WAIT] = on_wait,
	.on[NOTICE_STATE] = on_state,
	.on[NOTICE_LOSS] = on_loss,
	.on[NOTICE_SWITCH] = on_switch,
	.deinit = deinit,
};
