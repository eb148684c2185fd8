/*
 * Each CPU's stack of interrupts: their durations, and on whose behalf an event happens. An event
 * inside an interrupt names the interrupted task, which is not its cause.
 */
#pragma once

#include "model/core/model.h"

enum interrupt_kind {
	INTERRUPT_HARD,
	INTERRUPT_SOFT,
	INTERRUPT_VECTOR,
	INTERRUPT_TIMER, /* a callback inside one of the others, which may not be recorded */
};

struct interrupt {
	enum interrupt_kind kind;
	uint32_t number;
	const char *name; /* from model_keep_text(), or a literal; NULL if unknown */
	uint64_t begin_ns;
	uint64_t nested_ns;  /* spent in interrupts that interrupted it */
	uint64_t raised_ns;  /* 0 if not a softirq, or its raise was not seen */
	uint64_t resumed_ns; /* since when it has been on this CPU; begin_ns unless it was switched
				out */
	uint64_t paused_ns;  /* spent switched out */
};

/* The own time that a softirq had on a CPU which it then left. */
struct interrupt_stay {
	uint32_t cpu;
	uint64_t own_ns;
};

/* Not sent for timers. */
struct interrupt_notice {
	const struct interrupt *interrupt;
	uint32_t cpu;
	uint64_t own_ns;
	const struct interrupt_stay *earlier_stays; /* parts of own_ns */
	size_t earlier_stay_count;
};

#define MOST_NESTED_INTERRUPTS 8
#define MOST_SOFTIRQS 32

struct interrupt_stack {
	uint32_t depth;
	struct interrupt frames[MOST_NESTED_INTERRUPTS];
	uint64_t raised_ns[MOST_SOFTIRQS];
	const char *last_name;
	unsigned entered_kinds; /* a bit for each kind that has had an entry */
};

/* Under PREEMPT_RT a softirq runs in a task, which can be switched out in the middle of it. */
struct paused_softirq {
	struct key key;		    /* the task */
	struct interrupt frames[2]; /* it, and a timer in it */
	uint32_t depth;		    /* 0 unless the task is switched out in one */
	uint32_t cpu;
	uint64_t since_ns;
	VEC(struct interrupt_stay) stays;
};

struct interrupts {
	struct model *model;
	VEC(struct interrupt_stack) by_cpu;
	KEYED(struct paused_softirq) paused;
	size_t paused_count; /* of those with a depth */
};

#define INTERRUPT_KINDS KINDS(EV_IRQ_ENTRY... EV_TIMER_EXIT)

extern const struct model_part interrupts_part;

/* The innermost recorded interrupt that the event is in, or NULL. */
static inline const struct interrupt *interrupts_innermost(const struct interrupts *interrupts,
							   const struct event *event)
{
	if (event->cpu >= interrupts->by_cpu.count)
		return NULL;

	const struct interrupt_stack *stack = &interrupts->by_cpu.items[event->cpu];
	return stack->depth ? &stack->frames[stack->depth - 1] : NULL;
}

task_id interrupts_stand_in(const struct interrupts *interrupts, const struct event *event);

/* The current task, or TASK_HARDIRQ or TASK_SOFTIRQ where the trace shows such a context. */
ALWAYS_INLINE task_id interrupts_actor(const struct interrupts *interrupts,
				       const struct event *event)
{
	if (event->flags & EVENT_KNOWS_CONTEXT) {
		if (event->flags & (EVENT_IN_HARDIRQ | EVENT_IN_NMI))
			return TASK_HARDIRQ;
		return event->flags & EVENT_IN_SOFTIRQ ? TASK_SOFTIRQ : interrupts->model->current;
	}
	if (interrupts_innermost(interrupts, event))
		return interrupts_stand_in(interrupts, event);
	return interrupts->model->current;
}

const char *interrupt_kind_name(enum interrupt_kind kind);
