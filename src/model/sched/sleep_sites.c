#include "model/sched/sleep_sites.h"

#include "base/text.h"
#include "model/core/cpus.h"
#include "read/symbols/symbols.h"

/* A task that is woken on its way does not sleep, and its next sleep is another. */
#define LONGEST_WAY_TO_SLEEP_NS NS_PER_MS

/* These are globs, for names without their leading underscores. */
#define TRACERS "perf_trace_* trace_event_* traceiter_* event_probe_* lttng_* ftrace_* bpf_trace_*"
#define MERE_WAITS                                                                                \
	"schedule* io_schedule* preempt_schedule* cond_resched* wait_for_comp* wait_for_common* " \
	"do_wait_for_common wait_woken wait_rcu_gp msleep usleep_range* bit_wait* wait_on_bit* "  \
	"out_of_line_wait_on_bit* poll_schedule_timeout do_wait_intr*"
#define LOCKS                                                                                     \
	"mutex_lock* ww_mutex_lock* rt_mutex_* rtlock_* rt_spin_lock rwbase_* rwsem_down_* down " \
	"down_* percpu_down_* percpu_rwsem_wait trace_contention_* *queued_*_lock_slowpath "      \
	"raw_spin_lock* raw_read_lock* raw_write_lock*"

/* The first rule that any frame matches. */
static const struct {
	enum sleep_kind kind;
	const char *functions;
} rules[] = {
	{ SLEEP_MEMORY_HIGH, "mem_cgroup_handle_over_high" },
	{ SLEEP_DIRTY_PAGES, "balance_dirty_pages*" },
	{ SLEEP_FROZEN, "do_freezer_trap refrigerator" },
	{ SLEEP_IO_COST, "ioc_rqos_throttle" },
	{ SLEEP_IO, "io_schedule* bit_wait_io*" },
};

/* By the function that does the waiting: one further out may only have got there, as by a fault. */
static const struct {
	enum sleep_kind kind;
	const char *functions;
} own_rules[] = {
	{ SLEEP_SIGNAL, "get_signal" },
	{ SLEEP_NETWORK, "inet_stream_connect inet_wait_for_connect sk_stream_wait_*" },
	{ SLEEP_ASKED,
	  "do_nanosleep hrtimer_nanosleep* alarmtimer_do_nsleep do_cpu_nanosleep do_select do_poll "
	  "do_sys_poll ep_poll do_epoll_wait futex_* do_sigtimedwait *sys_rt_sigtimedwait "
	  "sigsuspend *sys_pause do_semtimedop wq_sleep read_events io_cqring_wait* "
	  "*sys_io_uring_enter timerfd_read* signalfd_* sk_wait_data unix_stream_read_generic "
	  "unix_stream_data_wait unix_wait_for_peer skb_wait_for_more_packets inet_csk_accept "
	  "sock_alloc_send_pskb n_tty_read" },
	/* These have no timer of their own. One that ends them is the task's alarm. */
	{ SLEEP_ASKED,
	  "pipe_read pipe_write anon_pipe_* wait_for_partner do_wait eventfd_read inotify_read "
	  "do_msgrcv do_msgsnd locks_lock_inode_wait flock_lock_inode_wait do_lock_file_wait "
	  "fcntl_setlk" },
};

struct known_site {
	struct sleep_site site;
	bool is_named;
};

struct timed_sleep {
	uint64_t time_ns, caller;
	const char *function; /* in place of the caller */
};

struct sleep_sites {
	struct model *model;
	struct intern_pool stacks;
	VEC(struct known_site) by_stack;
	VEC(intern_id) by_task;
	VEC(struct timed_sleep) timed; /* by CPU: the last that its task set out on */
};

/* Without what the compiler adds, such as ".isra.0". */
static const char *plain_name(struct sleep_sites *sites, const char *name)
{
	CLEANUP(freep)
	char *plain = name ? memory_format("%.*s", (int)strcspn(name, "."), name) : NULL;

	return model_keep_text(sites->model, plain);
}

/* NULL if it has no symbol. */
static const char *function_at(struct sleep_sites *sites, uint64_t address)
{
	return plain_name(sites, symbols_find(*sites->model->symbols, address).name);
}

static bool is_among(const char *function, const char *list)
{
	return text_in_globs(function + strspn(function, "_"), list);
}

static void take_function(struct sleep_site *site, const char *function)
{
	if (is_among(function, TRACERS " " MERE_WAITS))
		return;
	if (is_among(function, LOCKS)) {
		site->kind = SLEEP_LOCK;
		return;
	}
	site->function = function;
	for (size_t i = 0; i < ARRAY_SIZE(own_rules); i++)
		if (is_among(function, own_rules[i].functions))
			site->kind = own_rules[i].kind;
}

/* With no frames, `sole` stands for them. */
static void name_site(struct sleep_sites *sites, struct sleep_site *site, const char *sole)
{
	size_t best = ARRAY_SIZE(rules);
	bool is_blind = false;

	for (size_t at = 0; at < (sole ? 1 : site->frame_count); at++) {
		const char *function = sole ?: function_at(sites, site->frames[at]);

		/* One that lies further out would be a guess. */
		is_blind |= !function && at;
		if (function && !site->function && !is_blind)
			take_function(site, function);
		for (size_t i = 0; function && i < best; i++)
			best = is_among(function, rules[i].functions) ? i : best;
	}
	if (best < ARRAY_SIZE(rules))
		site->kind = rules[best].kind;
}

static struct sleep_site site_of(struct sleep_sites *sites, intern_id id)
{
	if (!id)
		return (struct sleep_site){ 0 };

	struct known_site *known = VEC_REACH(&sites->by_stack, id);
	if (!known->is_named) {
		struct interned stack = interned(&sites->stacks, id);

		known->site =
			(struct sleep_site){ stack.bytes, stack.size_bytes / sizeof(uint64_t) };
		known->is_named = true;
		if (*sites->model->symbols)
			name_site(sites, &known->site, NULL);
	}
	return known->site;
}

struct sleep_site sleep_sites_last(struct sleep_sites *sites, task_id task)
{
	return site_of(sites, task < sites->by_task.count ? sites->by_task.items[task] : 0);
}

void sleep_sites_name(struct sleep_sites *sites, task_id task, const char *function)
{
	intern_id id = intern_text(&sites->stacks, function);
	struct known_site *known = VEC_REACH(&sites->by_stack, id);

	if (!known->is_named)
		name_site(sites, &known->site, plain_name(sites, function));
	/* There is no caller to name in its place. */
	known->site.function = known->site.function ?: plain_name(sites, function);
	known->is_named = true;
	*VEC_REACH(&sites->by_task, task) = id;
}

void sleep_sites_expect(struct sleep_sites *sites, uint32_t cpu, const char *function)
{
	*VEC_REACH(&sites->timed, cpu) =
		(struct timed_sleep){ sites->model->now_ns, .function = function };
}

struct sleep_site sleep_sites_of_event(struct sleep_sites *sites, const struct event *event)
{
	const struct event_extra *extra = model_at(sites->model, event->extra);
	const struct integer_array *stack = extra ? model_at(sites->model, extra->stack) : NULL;

	if (!stack || !stack->count)
		return (struct sleep_site){ 0 };
	return site_of(sites, intern_bytes(&sites->stacks, stack->items,
					   (size_t)stack->count * sizeof(uint64_t)));
}

static void on_timed_sleep(void *state, const void *notice)
{
	const struct event *event = notice;

	*VEC_REACH(&((struct sleep_sites *)state)->timed, event->cpu) =
		(struct timed_sleep){ event->time_ns, event->work.function };
}

static void on_switch(void *state, const void *notice)
{
	struct sleep_sites *sites = state;
	const struct switch_notice *change = notice;
	const struct event_extra *extra = model_at(sites->model, change->event->extra);
	const struct integer_array *stack = extra ? model_at(sites->model, extra->stack) : NULL;
	uint32_t cpu = change->event->cpu;
	bool sleeps = change->event->sched_switch.leaving != LEAVES_RUNNABLE;
	struct timed_sleep timed = { 0 };

	if (cpu < sites->timed.count) {
		timed = sites->timed.items[cpu];
		sites->timed.items[cpu] = (struct timed_sleep){ 0 };
	}

	bool was_on_way = sleeps && sites->model->now_ns - timed.time_ns < LONGEST_WAY_TO_SLEEP_NS;
	if (sleeps && stack && stack->count)
		*VEC_REACH(&sites->by_task, change->prev) = intern_bytes(
			&sites->stacks, stack->items, (size_t)stack->count * sizeof(uint64_t));
	else if (was_on_way && timed.function)
		sleep_sites_name(sites, change->prev, timed.function);
	else if (was_on_way && timed.caller)
		*VEC_REACH(&sites->by_task, change->prev) =
			intern_bytes(&sites->stacks, &timed.caller, sizeof(timed.caller));
	else if (change->prev < sites->by_task.count)
		sites->by_task.items[change->prev] = 0;
}

static void deinit(void *state)
{
	struct sleep_sites *sites = state;

	intern_pool_deinit(&sites->stacks);
	VEC_FREE(&sites->by_stack);
	VEC_FREE(&sites->by_task);
	VEC_FREE(&sites->timed);
}

const struct model_part sleep_sites_part = {
	.reads = KINDS(EV_SLEEP_SITE),
	.state_size = sizeof(struct sleep_sites),
	.on[EV_TIMED_SLEEP] = on_timed_sleep,
	.on[NOTICE_SWITCH] = on_switch,
	.deinit = deinit,
};
