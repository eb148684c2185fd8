/*
 * The traced kernel's state, kept once for all analyses.
 *
 * The core follows tasks, what runs on each CPU, and the gaps that lost events leave. All else is
 * in parts, which exist only when an analysis asks for them. A part handles kinds of events and
 * sends notices; analyses and other parts listen. The model sees every event from the start of the
 * trace, in time order and on one thread at a time, and knows no window or filter.
 *
 * A run has a model for each strand, and feeds them side by side: see model/core/team.h. So a
 * handler or listener touches only its own model, and holds no thread or lock.
 *
 * A kind of event has at most one handler, and a notice any number of listeners, which hear it in
 * the order in which they came. The model owns its parts' states. An analysis can declare a part
 * of its own, for what must outlast a scope. model/core/feed.h makes a model and gives it events.
 */
#pragma once

#include "base/keyed.h"
#include "model/core/notice.h"
#include "model/core/tasks.h"
#include "read/pass/pass.h"
#include "read/pass/peek.h"

struct model;
struct division;
struct symbols;

/* Subjects that need nothing of each other but the core. */
enum strand {
	STRAND_ANY, /* each model that uses such a part has its own copy */
	STRAND_CPUS,
	STRAND_CALLS,
	STRAND_FILES,
	STRAND_PAGES,
	STRAND_SLAB,
	STRAND_COUNT
};

/* A part's state starts with a `struct model *`, which is set before init. The rest is zeroed. */
struct model_part {
	const struct model_part *const *uses; /* they are made first, and so hear notices first */
	const struct model_part *const *consults; /* the same, but their events are not asked for */
	struct kind_set reads; /* that the core handles, but asks for only on behalf of others */

	enum strand strand;
	bool may_be_copied; /* to another strand whose part uses it, rather than join the two */
	const struct division *division; /* if its work is divided by time too */

	size_t state_size;
	void (*init)(void *state);
	/* By the kinds of events that it handles, and is given as notices, and by those of notices.
	 */
	listener *on[NOTICE_KIND_COUNT];
	/* In a live run, between scopes: nobody will ask about the time so far. */
	void (*forget_past)(void *state);
	void (*deinit)(void *state);
};

#define PARTS(...) ((const struct model_part *const[]){ __VA_ARGS__, NULL })

/* Something that could not be counted, though the trace is not damaged for it. */
struct anomaly {
	const char *code; /* stable, for scripts */
	const char *what; /* follows a number: "returns without their call" */
};

struct anomaly_count {
	struct key key;
	const struct anomaly *anomaly;
	uint64_t count, first_ns;
};

struct cpu {
	task_id current; /* whose events these are */
	int32_t current_tid;

	task_id running; /* by the switches alone, so that all commands agree on times */
	int32_t running_prio;
	bool has_switched, is_offline;
	uint64_t running_since_ns;
	uint64_t cut_ns; /* a run's notice was last sent up to here, with its task running on */

	uint64_t *counters; /* at its last switch; NULL if it had none */

	uint64_t gap_end_ns; /* of its latest loss */
	uint64_t lost_events;
};

struct gap {
	uint64_t begin_ns, end_ns;
};

struct subscription {
	listener *listen;
	void *state;
};

struct part_instance {
	const struct model_part *part;
	void *state;
	bool is_borrowed; /* from the model's divider */
};

struct model {
	/* The event in hand. */
	uint64_t now_ns;
	task_id current; /* in an interrupt, the interrupted task: see model/sched/interrupts.h */
	const char *arena;
	const struct event *decoded_end; /* of its producer's events that can be looked at */
	void *batch;			 /* of the divided part, for the event's slice */

	struct subscription handlers[EV_KIND_COUNT];
	VEC(struct subscription) listeners[NOTICE_KIND_COUNT];

	const struct trace_info *info;
	struct tasks tasks;
	struct cpu *cpus;	  /* NO_CPU + 1 of them */
	struct intern_pool texts; /* for parts */

	VEC(struct gap) gaps; /* on any CPU, merged */
	uint64_t gap_end_ns, all_cpus_gap_end_ns;
	uint64_t lost_events, user_space_lost_events;

	uint64_t missing_switch_ns; /* when one was last found to be missing, on any CPU */
	bool has_many_scopes;	    /* so its state is asked for again and again */
	bool keeps_births;	    /* even then, it can tell when each allocation was made */
	bool remembers_broken_runs;
	struct map broken_runs;	       /* by CPU and start: those whose end was not recorded */
	const struct model *foresight; /* an earlier pass over the same events, or NULL */
	struct reader *reader;	       /* of these events, for a part that must read ahead */
	struct symbols **symbols;      /* the run's, which are NULL until an analysis opens them */
	struct model *divider;	       /* holds the divided part that this one uses, or is NULL */

	VEC(struct part_instance) parts;
	const struct model_part *starting; /* whose init is running */
	KEYED(struct anomaly_count) anomalies;
};

/* The kinds of events that the core, these parts and those they use need. */
struct kind_set model_kinds(const struct model_part *const *parts);
/* Makes the part if need be, which must be before the first event, and gives its state. */
void *model_add(struct model *model, const struct model_part *part);
/* The state of a part that the caller has declared or added. */
void *model_use(const struct model *model, const struct model_part *part);
/* The part's state, or NULL if it has not been made. */
void *model_find(const struct model *model, const struct model_part *part);

void model_forget_past(struct model *model);

/* With a kind of event, it becomes the handler. */
void model_listen(struct model *model, int kind, listener *listen, void *state);
void model_stop_listening(struct model *model, const void *state);

static inline bool model_has_listener(const struct model *model, enum notice_kind kind)
{
	return model->listeners[kind].count;
}

ALWAYS_INLINE void model_notify(const struct model *model, enum notice_kind kind,
				const void *notice)
{
	const struct subscription *at = model->listeners[kind].items;

	for (size_t left = model->listeners[kind].count; left; left--, at++)
		at->listen(at->state, notice);
}

/* The pointer holds until the next event. */
static inline struct task *model_task(const struct model *model, task_id task)
{
	return &model->tasks.all.items[task];
}

/* A part of the event in hand; NULL if it is absent. */
static inline const void *model_at(const struct model *model, arena_ref ref)
{
	return arena_at(model->arena, ref);
}

/* A copy that lasts as long as the model. Equal texts give equal pointers, and NULL gives NULL. */
static inline const char *model_keep_text(struct model *model, const char *text)
{
	return intern_keep(&model->texts, text);
}

COLD void model_count(struct model *model, const struct anomaly *anomaly);

/* Whether events may have been lost between begin_ns and now, on any CPU or on one. */
static inline bool model_gap_since(const struct model *model, uint64_t begin_ns)
{
	return begin_ns < model->gap_end_ns;
}

static inline bool model_cpu_gap_since(const struct model *model, uint32_t cpu, uint64_t begin_ns)
{
	return begin_ns < MAX(model->cpus[cpu].gap_end_ns, model->all_cpus_gap_end_ns);
}

/* The same for the current task's own events: it may have stayed on a CPU that lost none. */
static inline bool model_task_gap_since(const struct model *model, uint32_t cpu, uint64_t begin_ns)
{
	const struct cpu *state = &model->cpus[cpu];

	return UNLIKELY(model_gap_since(model, begin_ns)) &&
	       (model_cpu_gap_since(model, cpu, begin_ns) || state->running != model->current ||
		state->running_since_ns > begin_ns);
}

/* Where the first gap after begin_ns starts; begin_ns if it lies in one; UINT64_MAX if none. */
uint64_t model_next_gap_ns(const struct model *model, uint64_t begin_ns);
