#include "model/sched/wakes.h"

#include <stdio.h>

#include "base/text.h"
#include "model/devices/block.h"
#include "model/devices/packets.h"
#include "model/sched/interrupts.h"
#include "model/sched/sleep_sites.h"
#include "model/sched/states.h"
#include "model/sched/works.h"

/* With no record of where an interrupt began, what came longer ago was another one. */
#define LONGEST_UNRECORDED_INTERRUPT_NS NS_PER_MS

/* The last thing on a CPU that could end a sleep. */
struct clue {
	uint64_t time_ns;
	task_id actor;
	enum cause cause;
	struct request_life request;
	const char *interface;
};

struct cpu_clues {
	struct clue last;
	task_id loopback_sender;
	uint64_t loopback_sent_ns;
};

struct wakes {
	struct model *model;
	const struct interrupts *interrupts;
	struct block *block;
	struct sleep_sites *sites;
	const struct works *works;
	VEC(struct cpu_clues) cpus;
	VEC(struct wake) by_task;
	struct {
		uint32_t device;
		const char *name, *text;
	} last_disk;
};

bool task_runs_interrupts(const struct task *task)
{
	return task->comm && (text_after(task->comm, "ksoftirqd/") ||
			      text_after(task->comm, "irq/") || text_after(task->comm, "ktimers/"));
}

const struct wake *wakes_ending(const struct wakes *wakes, task_id task, uint64_t end_ns)
{
	static const struct wake none;

	return task < wakes->by_task.count && wakes->by_task.items[task].time_ns == end_ns
		       ? &wakes->by_task.items[task]
		       : &none;
}

static void on_block(void *state, const void *notice)
{
	struct wakes *wakes = state;
	const struct block_notice *done = notice;
	struct clue *clue = &VEC_REACH(&wakes->cpus, done->event->cpu)->last;
	uint64_t now_ns = wakes->model->now_ns;

	/* The layers above the disk end with the same event. */
	if (clue->cause != CAUSE_DISK || clue->time_ns != now_ns)
		*clue = (struct clue){ now_ns,
				       interrupts_actor(wakes->interrupts, done->event),
				       CAUSE_DISK,
				       { .queued_ns = done->has_queue_time ? done->queued_ns
									   : done->issued_ns,
					 done->served_from_ns,
					 done->device,
					 .ahead = done->ahead } };
	if (UNLIKELY(done->was_held)) {
		clue->request.was_held = true;
		clue->request.released_ns = done->released_ns;
		clue->request.held_by = done->held_by;
	}
}

static bool is_loopback(const char *interface)
{
	return interface && text_equal(interface, "lo");
}

static void on_packet(void *state, const void *notice)
{
	struct wakes *wakes = state;
	const struct packet_notice *packet = notice;
	struct cpu_clues *cpu = VEC_REACH(&wakes->cpus, packet->cpu);

	if (!packet->is_sent && !packet->is_refused) {
		cpu->last = (struct clue){ wakes->model->now_ns, packet->task, CAUSE_NETWORK,
					   .interface = packet->interface };
	} else if (task_is_thread(packet->task) && is_loopback(packet->interface)) {
		cpu->loopback_sender = packet->task;
		cpu->loopback_sent_ns = wakes->model->now_ns;
	}
}

const char *wakes_name_disk(struct wakes *wakes, uint32_t device)
{
	const char *name = block_device_name(wakes->block, device);
	char number[32];

	if (wakes->last_disk.device == device && wakes->last_disk.name == name)
		return wakes->last_disk.text;
	snprintf(number, sizeof(number), "%u:%u", device_major(device), device_minor(device));

	CLEANUP(freep) char *both = memory_format("%s (%s)", number, name);
	wakes->last_disk.device = device;
	wakes->last_disk.name = name;
	wakes->last_disk.text =
		text_equal(name, number) ? name : model_keep_text(wakes->model, both);
	return wakes->last_disk.text;
}

static bool clue_is_current(const struct wakes *wakes, const struct clue *clue, task_id actor,
			    const struct interrupt *interrupt, uint32_t cpu)
{
	const struct model *model = wakes->model;

	if (!clue->cause || clue->actor != actor)
		return false;
	if (interrupt)
		return clue->time_ns >= interrupt->begin_ns;
	return clue->time_ns >= model->cpus[cpu].running_since_ns &&
	       model->now_ns - clue->time_ns <= LONGEST_UNRECORDED_INTERRUPT_NS;
}

static enum cause cause_of_interrupt(const struct interrupt *interrupt)
{
	const char *name = interrupt->name ?: "";

	if (interrupt->kind == INTERRUPT_TIMER)
		return CAUSE_TIMER;
	if (interrupt->kind != INTERRUPT_SOFT)
		return text_in_words(name, "local_timer arch_timer timer twd riscv-timer")
			       ? CAUSE_TIMER
			       : CAUSE_INTERRUPT;
	if (text_in_words(name, "TIMER HRTIMER"))
		return CAUSE_TIMER;
	if (text_in_words(name, "BLOCK IRQ_POLL BLOCK_IOPOLL"))
		return CAUSE_DISK;
	return text_in_words(name, "NET_RX NET_TX") ? CAUSE_NETWORK : CAUSE_INTERRUPT;
}

static void explain(struct wakes *wakes, const struct event *event, task_id actor,
		    struct wake *wake)
{
	const struct interrupt *interrupt = interrupts_innermost(wakes->interrupts, event);
	const struct clue *clue = &VEC_REACH(&wakes->cpus, event->cpu)->last;

	if (interrupt && interrupts_stand_in(wakes->interrupts, event) != actor)
		interrupt = NULL;
	if (clue_is_current(wakes, clue, actor, interrupt, event->cpu)) {
		wake->cause = clue->cause;
		wake->request = clue->request;
		wake->detail = clue->cause == CAUSE_DISK
				       ? wakes_name_disk(wakes, clue->request.device)
				       : clue->interface;
	} else if (interrupt) {
		wake->cause = cause_of_interrupt(interrupt);
		wake->detail = wake->cause == CAUSE_INTERRUPT ? interrupt->name : NULL;
		wake->is_from_tick = interrupt->kind == INTERRUPT_SOFT && interrupt->name &&
				     text_equal(interrupt->name, "TIMER");
		wake->is_from_device = interrupt->kind == INTERRUPT_HARD;
	} else if (task_is_thread(actor)) {
		wake->is_doubtful = !(event->flags & EVENT_KNOWS_CONTEXT);
	} else if (actor != TASK_UNKNOWN) {
		wake->cause = CAUSE_INTERRUPT;
		wake->is_doubtful = true;
	}
}

/* A packet for this machine is received before its sender's call returns, on the same CPU. */
static bool is_local_delivery(const struct wakes *wakes, const struct wake *wake, uint32_t number)
{
	const struct cpu_clues *cpu = &wakes->cpus.items[number];

	return wake->cause == CAUSE_NETWORK && is_loopback(wake->detail) &&
	       cpu->loopback_sender == wakes->model->current &&
	       task_is_thread(cpu->loopback_sender) &&
	       cpu->loopback_sent_ns >= wakes->model->cpus[number].running_since_ns;
}

/* A file system hands the end of a write to a worker, if it has to record where the data went. */
static bool finishes_io(struct wakes *wakes, const struct wake *workers_own, task_id sleeper)
{
	return workers_own->cause == CAUSE_DISK &&
	       works_current(wakes->works, wakes->model->current) &&
	       sleep_sites_last(wakes->sites, sleeper).kind == SLEEP_IO;
}

static void on_woken(void *state, const void *notice)
{
	struct wakes *wakes = state;
	const struct model *model = wakes->model;
	const struct life_notice *woken = notice;
	const struct event *event = woken->event;
	task_id actor = interrupts_actor(wakes->interrupts, event);
	struct wake wake = { model->now_ns };

	explain(wakes, event, actor, &wake);
	if (is_local_delivery(wakes, &wake, event->cpu)) {
		wake = (struct wake){ model->now_ns, model->current };
	} else if (task_is_thread(actor) ||
		   (actor == TASK_SOFTIRQ &&
		    task_runs_interrupts(model_task(model, model->current)))) {
		struct wake own = *VEC_REACH(&wakes->by_task, model->current);

		if (!wake.cause && finishes_io(wakes, &own, woken->task))
			wake = (struct wake){ model->now_ns, .cause = own.cause, own.detail,
					      .request = own.request };
		wake.waker = model->current;
		wake.carried_from_ns = own.time_ns;
	}
	*VEC_REACH(&wakes->by_task, woken->task) = wake;
}

static void init(void *state)
{
	struct wakes *wakes = state;
	struct model *model = wakes->model;

	wakes->interrupts = model_use(model, &interrupts_part);
	wakes->block = model_use(model, &block_part);
	wakes->sites = model_use(model, &sleep_sites_part);
	wakes->works = model_use(model, &works_part);
}

static void deinit(void *state)
{
	struct wakes *wakes = state;

	VEC_FREE(&wakes->cpus);
	VEC_FREE(&wakes->by_task);
}

const struct model_part wakes_part = {
	.uses = PARTS(&interrupts_part, &states_part, &block_part, &packets_part, &sleep_sites_part,
		      &works_part),
	.state_size = sizeof(struct wakes),
	.init = init,
	.on[NOTICE_BLOCK] = on_block,
	.on[NOTICE_PACKET] = on_packet,
	.on[NOTICE_WOKEN] = on_woken,
	.deinit = deinit,
};
