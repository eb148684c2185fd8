#include "model/sched/sleeps.h"

#include "model/devices/block.h"
#include "model/memory/pressure.h"
#include "model/sched/holds.h"
#include "model/sched/wakes.h"

/* A limit lets I/O through several times a second, and at least one request a second. */
#define LONGEST_HOLD_PAUSE_NS NS_PER_SECOND
/* A request is not said to queue for the moments that any takes to reach its device. */
#define LEAST_QUEUEING_NS (100 * NS_PER_US)

/* The last write that a cgroup's io.max held back. */
struct held_write {
	uint64_t released_ns;
	uint32_t device;
};

struct sleeps {
	struct model *model;
	const struct wakes *wakes;
	const struct block *block;
	struct sleep_sites *sites;
	struct holds *holds;
	VEC(struct held_write) held_writes; /* by cgroup */
	uint64_t released_ns;		    /* the latest of them all */
};

static void on_block(void *state, const void *notice)
{
	struct sleeps *sleeps = state;
	const struct block_notice *done = notice;

	if (!done->was_held || done->operation != BLOCK_WRITE)
		return;
	*VEC_REACH(&sleeps->held_writes, done->held_by) =
		(struct held_write){ done->released_ns, done->device };
	sleeps->released_ns = MAX(sleeps->released_ns, done->released_ns);
}

/* The recorder asks the kernel where long sleepers are. One may have moved on meanwhile. */
static void on_known_state(void *state, const void *notice)
{
	struct sleeps *sleeps = state;
	const struct life_notice *known = notice;
	const char *function = model_at(sleeps->model, known->event->note.text);
	struct state_notice open = states_last(model_use(sleeps->model, &states_part), known->task,
					       sleeps->model->now_ns + 1);

	if (function && *function && open.state == STATE_BLOCKED &&
	    open.begin_ns == known->event->note.number &&
	    !sleep_sites_last(sleeps->sites, known->task).function)
		sleep_sites_name(sleeps->sites, known->task, function);
}

/* Writers are slowed to the pace of write-back, and so in the end by whatever limits that. */
static const struct holdback *behind_dirty_pages(struct sleeps *sleeps, const struct delay *sleep)
{
	const struct model *model = sleeps->model;

	for (cgroup_id at = model_task(model, sleep->task)->cgroup; at;
	     at = cgroups_at(&model->tasks.cgroups, at)->parent) {
		struct held_write last = *VEC_REACH(&sleeps->held_writes, at);
		struct entered_write waiting = block_last_entered_write(sleeps->block, at);

		/* A large bio can wait for seconds, in which nothing is released. */
		if (waiting.time_ns > sleeps->released_ns &&
		    !model_gap_since(model, waiting.time_ns))
			return holds_io(sleeps->holds, sleep->task, at, waiting.device);
		if (last.released_ns && last.released_ns + LONGEST_HOLD_PAUSE_NS >= sleep->begin_ns)
			return holds_io(sleeps->holds, sleep->task, at, last.device);
	}
	return NULL;
}

/* The request that ended the sleep stands for all that the task waited for. */
static void divide_disk_wait(struct sleeps *sleeps, struct delay *rest, const struct wake *wake,
			     delay_visitor *visit, void *context)
{
	const struct request_life *request = &wake->request;
	struct delay disk = { .cause = CAUSE_DISK, .detail = wake->detail };

	if (request->was_held)
		delay_cut_off(rest, request->released_ns,
			      delay_held(holds_io(sleeps->holds, rest->task, request->held_by,
						  request->device)),
			      visit, context);
	disk.other = request->ahead ?: TASK_IDLE;
	if (request->ahead || request->served_from_ns >= request->queued_ns + LEAST_QUEUEING_NS)
		delay_cut_off(rest, request->served_from_ns, disk, visit, context);
	disk.other = 0;
	delay_cut_off(rest, rest->end_ns, disk, visit, context);
}

static struct delay in_kernel(struct sleep_site site)
{
	return (struct delay){ .cause = site.kind == SLEEP_LOCK ? CAUSE_LOCK : CAUSE_KERNEL,
			       .detail = site.function };
}

/* A timer or a softirq only ends a sleep. What it was for, the place has to tell. */
static struct delay explain(const struct wake *wake, struct sleep_site site, bool is_blocked)
{
	bool is_asked = site.function ? site.kind == SLEEP_ASKED : !is_blocked;

	if (wake->cause == CAUSE_TIMER && site.kind == SLEEP_NETWORK)
		return (struct delay){ .cause = CAUSE_NETWORK };
	if ((wake->cause == CAUSE_TIMER && !is_asked) ||
	    (wake->cause == CAUSE_INTERRUPT && !wake->is_from_device && site.function && !is_asked))
		return in_kernel(site);
	return (struct delay){ .cause = wake->cause, .detail = wake->detail };
}

void sleeps_divide(struct sleeps *sleeps, const struct state_notice *sleep, delay_visitor *visit,
		   void *context)
{
	struct delay rest = { sleep->task, sleep->begin_ns, sleep->end_ns, .cpu = NO_CPU };
	struct sleep_site site = sleep_sites_last(sleeps->sites, sleep->task);
	const struct holdback *hold = holds_of_sleep(sleeps->holds, sleep->task);
	const struct wake *wake = wakes_ending(sleeps->wakes, sleep->task, sleep->end_ns);
	bool is_blocked = sleep->state == STATE_BLOCKED;

	if (hold && hold->kind == HOLD_DIRTY_PAGES)
		hold = behind_dirty_pages(sleeps, &rest) ?: hold;
	if (hold)
		delay_cut_off(&rest, rest.end_ns, delay_held(hold), visit, context);
	if (wake->cause && wake->waker && wake->carried_from_ns)
		rest.end_ns = MIN(rest.end_ns, wake->carried_from_ns);
	if (wake->cause == CAUSE_DISK)
		divide_disk_wait(sleeps, &rest, wake, visit, context);
	else if (wake->cause)
		delay_cut_off(&rest, rest.end_ns, explain(wake, site, is_blocked), visit, context);
	rest.end_ns = sleep->end_ns;
	delay_cut_off(&rest, rest.end_ns,
		      !wake->waker && is_blocked && site.function
			      ? in_kernel(site)
			      : (struct delay){ .other = wake->waker },
		      visit, context);
}

static void init(void *state)
{
	struct sleeps *sleeps = state;

	sleeps->wakes = model_use(sleeps->model, &wakes_part);
	sleeps->block = model_use(sleeps->model, &block_part);
	sleeps->sites = model_use(sleeps->model, &sleep_sites_part);
	sleeps->holds = model_use(sleeps->model, &holds_part);
}

static void deinit(void *state)
{
	VEC_FREE(&((struct sleeps *)state)->held_writes);
}

const struct model_part sleeps_part = {
	.uses = PARTS(&wakes_part, &block_part, &sleep_sites_part, &pressure_part, &holds_part),
	.state_size = sizeof(struct sleeps),
	.init = init,
	.on[NOTICE_BLOCK] = on_block,
	.on[NOTICE_OF(EV_KNOWN_STATE)] = on_known_state,
	.deinit = deinit,
};
