#include "analysis/sched/delays.h"

#include "analysis/sched/open_states.h"
#include "base/text.h"
#include "model/core/cpus.h"
#include "model/devices/block.h"
#include "model/sched/sleeps.h"
#include "model/sched/waits.h"
#include "model/sched/wakes.h"

struct awaited {
	struct key key; /* the task */
	struct awaited_notice io;
};

/* Most sleepers are idle, and a scope's end need not look at those. */
struct delays {
	struct model *model;
	struct waits *waits;
	struct sleeps *sleeps;
	struct holds *holds;
	struct sleep_sites *sites;
	VEC(task_id) delayed;
	VEC(uint32_t) places;	       /* by task: in `delayed`, plus one */
	KEYED(struct awaited) awaited; /* while open states are shown */
};

static void take_out(struct delays *delays, task_id task)
{
	uint32_t place = *VEC_REACH(&delays->places, task);

	if (!place)
		return;

	task_id last = delays->delayed.items[--delays->delayed.count];
	delays->delayed.items[place - 1] = last;
	delays->places.items[last] = place;
	delays->places.items[task] = 0;
}

static void put_in(struct delays *delays, task_id task)
{
	VEC_PUSH(&delays->delayed, task);
	delays->places.items[task] = (uint32_t)delays->delayed.count;
}

static void on_known_state(void *state, const void *notice)
{
	const struct life_notice *known = notice;

	if (known_state_of(known->event->note.flags) != KNOWN_BLOCKED &&
	    !holds_of_sleep(((struct delays *)state)->holds, known->task))
		return;
	take_out(state, known->task);
	put_in(state, known->task);
}

static void on_switch(void *state, const void *notice)
{
	struct delays *delays = state;
	const struct switch_notice *change = notice;
	enum leaving leaving = change->event->sched_switch.leaving;

	take_out(delays, change->next);
	take_out(delays, change->prev);
	if (leaving == LEAVES_BLOCKED ||
	    (leaving == LEAVES_SLEEPING && holds_of_sleep(delays->holds, change->prev)))
		put_in(delays, change->prev);
}

static void init(void *state)
{
	struct delays *delays = state;

	delays->waits = model_use(delays->model, &waits_part);
	delays->sleeps = model_use(delays->model, &sleeps_part);
	delays->holds = model_use(delays->model, &holds_part);
	delays->sites = model_use(delays->model, &sleep_sites_part);
}

static void deinit(void *state)
{
	struct delays *delays = state;

	VEC_FREE(&delays->delayed);
	VEC_FREE(&delays->places);
}

const struct model_part delays_part = {
	.uses = PARTS(&waits_part, &sleeps_part, &holds_part, &sleep_sites_part),
	.state_size = sizeof(struct delays),
	.init = init,
	.on[NOTICE_SWITCH] = on_switch,
	.on[NOTICE_OF(EV_KNOWN_STATE)] = on_known_state,
	.deinit = deinit,
};

void delays_adjust_reading(const struct scope *scope, struct read_request *reading)
{
	reading->switch_stacks = true;
}

struct error *delays_prepare(const struct scope *scope)
{
	open_states_prepare(scope);
	return scope_open_symbols(scope);
}

bool delays_know_sites(const struct scope *scope)
{
	return scope_recorded(scope, EV_SLEEP_SITE) && symbols_have_names(scope_symbols(scope));
}

/* Its sleep ends with the I/O that it is to finish, but it lost no time to that. */
static bool task_awaits_work(const struct task *task)
{
	return task_runs_interrupts(task) || text_after(task->comm ?: "", "kworker/");
}

struct clipper {
	const struct scope *scope;
	const struct state_notice *state;
	struct delays *delays;
	delay_visitor *visit;
	void *context;
};

/* A sleep that goes on has no waker to explain it, but the task may have I/O under way. */
static bool divide_by_open_io(const struct clipper *clipper, struct delay rest)
{
	struct delays *delays = clipper->delays;
	uint32_t at = KEYED_FIND(&delays->awaited, rest.task, 0);
	struct sleep_site site = sleep_sites_last(delays->sites, rest.task);

	if (at == MAP_MISSING || (site.frames && site.function && site.kind != SLEEP_IO))
		return false;

	const struct awaited_notice *io = &delays->awaited.items[at].io;
	const char *disk = wakes_name_disk(model_use(delays->model, &wakes_part), io->device);
	if (io->held_until_ns)
		delay_cut_off(
			&rest, io->held_until_ns,
			delay_held(holds_io(delays->holds, rest.task, io->held_by, io->device)),
			clipper->visit, clipper->context);
	delay_cut_off(&rest, rest.end_ns, (struct delay){ .cause = CAUSE_DISK, .detail = disk },
		      clipper->visit, clipper->context);
	return true;
}

static void clip(void *context, const struct delay *whole)
{
	const struct clipper *clipper = context;
	struct delay delay = *whole;
	enum task_state state = clipper->state->state;

	delay.begin_ns = MAX(delay.begin_ns, clipper->scope->begin_ns);
	if (delay.begin_ns >= delay.end_ns)
		return;
	if (state != STATE_RUNNABLE) {
		delay.cpu = clipper->state->cpu;
		if (state == STATE_SLEEPING &&
		    (!delay.hold ||
		     task_awaits_work(model_task(clipper->scope->model, delay.task))))
			return;
		if (!delay.hold && !delay.other && clipper->delays->awaited.count &&
		    divide_by_open_io(clipper, delay))
			return;
		if (!delay.hold && delay.cause != CAUSE_DISK)
			delay.cause = sleep_sites_last(clipper->delays->sites, delay.task).kind ==
						      SLEEP_LOCK
					      ? CAUSE_LOCK
					      : CAUSE_KERNEL;
	}
	clipper->visit(clipper->context, &delay);
}

void delays_visit(const struct scope *scope, const void *state_notice, delay_visitor *visit,
		  void *context)
{
	const struct state_notice *state = state_notice;

	if (state->state <= STATE_RUNNING)
		return;

	struct clipper clipper = { scope, state, model_use(scope->model, &delays_part), visit,
				   context };
	if (state->state == STATE_RUNNABLE)
		waits_divide(clipper.delays->waits, state, clip, &clipper);
	else
		sleeps_divide(clipper.delays->sleeps, state, clip, &clipper);
}

static void on_awaited(void *state, const void *notice)
{
	struct delays *delays = state;
	const struct awaited_notice *io = notice;
	struct awaited *awaited = KEYED_AT(&delays->awaited, io->task, 0);

	if (io->held_until_ns >= awaited->io.held_until_ns)
		awaited->io = *io;
}

void delays_show_open(const struct scope *scope, listener *listen, void *state)
{
	struct delays *delays = model_use(scope->model, &delays_part);

	VEC_FOR_EACH(task, &delays->delayed)
		open_states_include(scope, *task);
	if (delays->delayed.count)
		block_show_awaited(model_use(scope->model, &block_part), on_awaited, delays);
	open_states_show(scope, 0, listen, state);
	KEYED_FREE(&delays->awaited);
}
