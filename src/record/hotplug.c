#include "record/hotplug.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "record/sideband.h"

/* A CPU's way out and back takes about 4 KiB of steps, which one CPU may take for all. */
#define WATCHER_BYTES (64 * KIB)
/* After so long without a step, the list of online CPUs decides. */
#define LONGEST_STEP_NS NS_PER_SECOND
#define RETRY_MS 1

/* A sample of cpuhp_enter, which has had this layout since it came in Linux 4.6. */
struct step {
	struct perf_event_header header;
	uint64_t time_ns;
	uint32_t raw_bytes, common[2];
	uint32_t cpu;
	int32_t target, state; /* states rise from 0, which is off line */
};

typedef VEC(struct step) step_list;

static void close_watcher(struct followed_cpu *cpu)
{
	if (!cpu->watcher.control)
		return;
	ring_unmap(&cpu->watcher);
	close(cpu->watcher.fd);
}

/* Gives 0 or an errno, which is ENODEV while the CPU takes no events. */
static int open_watcher(struct hotplug *hotplug, uint32_t number)
{
	const struct perf_event_attr attribute = {
		PERF_TYPE_TRACEPOINT,
		sizeof(attribute),
		hotplug->step_event_id,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.use_clockid = true,
		.wakeup_events = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	struct followed_cpu *cpu = &hotplug->cpus.items[number];

	if (!hotplug->step_event_id)
		return 0;

	struct ring watcher = { number, capture_open_event(&attribute, -1, (int)number, -1) };
	int failure = watcher.fd < 0 ? errno
				     : ring_map(&watcher, MAX(WATCHER_BYTES, (size_t)getpagesize()),
						false);
	if (failure) {
		closep(&watcher.fd);
		return failure;
	}
	close_watcher(cpu);
	cpu->watcher = watcher;
	epoll_ctl(hotplug->ready_fd, EPOLL_CTL_ADD, watcher.fd, &(struct epoll_event){ EPOLLIN });
	return 0;
}

static bool is_in_gap(const struct followed_cpu *cpu)
{
	return cpu->phase == CPU_IS_LEAVING || cpu->phase == CPU_IS_COMING;
}

static void add_change(struct hotplug *hotplug, uint32_t cpu, enum cpu_change_kind kind,
		       uint64_t time_ns, uint64_t end_ns)
{
	VEC_PUSH(&hotplug->changes, (struct cpu_change){ time_ns, end_ns, .cpu = cpu, kind });
}

static void enter_phase(struct hotplug *hotplug, uint32_t number, enum cpu_phase phase,
			uint64_t time_ns)
{
	struct followed_cpu *cpu = &hotplug->cpus.items[number];
	bool was_in_gap = is_in_gap(cpu);

	time_ns = MAX(time_ns, cpu->since_ns);
	if (cpu->phase == CPU_IS_OFFLINE)
		add_change(hotplug, number, CPU_CAME_ONLINE, time_ns, 0);
	cpu->phase = phase;
	cpu->is_being_stopped = false;
	if (was_in_gap && is_in_gap(cpu))
		return;
	if (was_in_gap)
		add_change(hotplug, number, CPU_WAS_UNRECORDED, cpu->since_ns,
			   phase == CPU_IS_GIVEN_UP ? UINT64_MAX : time_ns);
	if (phase == CPU_IS_OFFLINE)
		add_change(hotplug, number, CPU_WENT_OFFLINE, time_ns, 0);
	cpu->since_ns = time_ns;
}

static void take_step(struct hotplug *hotplug, const struct step *step)
{
	struct followed_cpu *cpu = &hotplug->cpus.items[step->cpu];

	cpu->last_step_ns = step->time_ns;
	if (step->state <= step->target) {
		/* A module that is being loaded also takes such steps, on the online CPUs. */
		if (cpu->phase == CPU_IS_OFFLINE || cpu->phase == CPU_IS_LEAVING)
			enter_phase(hotplug, step->cpu, CPU_IS_COMING, step->time_ns);
		return;
	}
	if (cpu->phase == CPU_IS_RECORDED || cpu->phase == CPU_IS_COMING)
		enter_phase(hotplug, step->cpu, CPU_IS_LEAVING, step->time_ns);
	if (cpu->phase != CPU_IS_LEAVING || step->target)
		return;
	/* The first step towards 0 stops the CPU, and the others clean up after it. */
	if (cpu->is_being_stopped)
		enter_phase(hotplug, step->cpu, CPU_IS_OFFLINE, step->time_ns);
	else
		cpu->is_being_stopped = true;
}

static int compare_steps(const void *a, const void *b)
{
	return COMPARE(((const struct step *)a)->time_ns, ((const struct step *)b)->time_ns);
}

/* Later steps stay, as one of another CPU may yet come before them. */
static void take_steps(struct hotplug *hotplug, uint64_t until_ns)
{
	step_list steps = { 0 };

	VEC_FOR_EACH(cpu, &hotplug->cpus)
		for (struct step step;
		     cpu->watcher.control && ring_peek(&cpu->watcher, &step, sizeof(step));
		     ring_skip(&cpu->watcher)) {
			if (step.header.type != PERF_RECORD_SAMPLE)
				continue;
			if (step.time_ns > until_ns)
				break;
			if (step.cpu < hotplug->cpus.count)
				VEC_PUSH(&steps, step);
		}
	VEC_SORT(&steps, compare_steps);
	VEC_FOR_EACH(step, &steps)
		take_step(hotplug, step);
	VEC_FREE(&steps);
}

static void try_resuming(struct hotplug *hotplug, uint32_t number, const struct subject *subject)
{
	int failure = open_watcher(hotplug, number);
	bool is_recorded = false;

	if (failure == ENODEV)
		return;

	struct error *error =
		failure ? error_of_opening("cpuhp:cpuhp_enter", failure)
			: capture_resume(hotplug->capture, number, subject, &is_recorded);
	if (error)
		record_tell(hotplug->request, "CPU %u came on line, and is not recorded: %s",
			    number, error->message);
	if (error || is_recorded)
		enter_phase(hotplug, number, error ? CPU_IS_GIVEN_UP : CPU_IS_RECORDED,
			    clock_now_ns(CLOCK_MONOTONIC));
	if (is_recorded)
		system_visit_cpu((int)number);
	error_free(error);
}

/* What no step has told happened after the last check. */
static void compare_with_list(struct hotplug *hotplug, uint32_t number, bool is_online,
			      uint64_t now_ns)
{
	const struct followed_cpu *cpu = &hotplug->cpus.items[number];
	bool keeps_events =
		hotplug->request->tasks_only && capture_has_ring(hotplug->capture, number);
	bool is_quiet = now_ns - cpu->last_step_ns > LONGEST_STEP_NS;

	if (is_online && cpu->phase == CPU_IS_OFFLINE)
		enter_phase(hotplug, number, keeps_events ? CPU_IS_RECORDED : CPU_IS_COMING,
			    hotplug->checked_ns);
	else if (is_online && cpu->phase == CPU_IS_LEAVING && is_quiet)
		enter_phase(hotplug, number, CPU_IS_COMING, now_ns);
	else if (!is_online && cpu->phase == CPU_IS_RECORDED && !keeps_events)
		enter_phase(hotplug, number, CPU_IS_LEAVING, hotplug->checked_ns);
	else if (!is_online && cpu->phase != CPU_IS_OFFLINE && cpu->phase != CPU_IS_GIVEN_UP &&
		 is_quiet)
		enter_phase(hotplug, number, CPU_IS_OFFLINE, clock_now_ns(CLOCK_MONOTONIC));
}

void hotplug_follow(struct hotplug *hotplug, const struct subject *subject)
{
	CLEANUP(number_list_deinit) number_list online = { 0 };
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
	size_t listed = 0;

	error_free(system_list_cpus("online", &online));
	take_steps(hotplug, now_ns);
	for (uint32_t number = 0; number < hotplug->cpus.count; number++) {
		bool is_online = listed < online.count && online.items[listed] == number;

		listed += is_online;
		if (online.count)
			compare_with_list(hotplug, number, is_online, now_ns);
		if (is_online && hotplug->cpus.items[number].phase == CPU_IS_COMING)
			try_resuming(hotplug, number, subject);
	}
	hotplug->checked_ns = now_ns;
}

bool hotplug_has_open_gap(const struct hotplug *hotplug)
{
	VEC_FOR_EACH(cpu, &hotplug->cpus)
		if (is_in_gap(cpu))
			return true;
	return false;
}

int hotplug_patience_ms(const struct hotplug *hotplug, int most_ms)
{
	VEC_FOR_EACH(cpu, &hotplug->cpus)
		if (cpu->phase == CPU_IS_COMING)
			return RETRY_MS;
	return most_ms;
}

void hotplug_add_records(const struct hotplug *hotplug, bool with_open_gaps, uint64_t from_ns,
			 struct buffer *into)
{
	VEC_FOR_EACH(change, &hotplug->changes)
		if (change->kind != CPU_WAS_UNRECORDED || change->end_ns > from_ns)
			sideband_add_cpu_change(*change, into);
	for (uint32_t number = 0; with_open_gaps && number < hotplug->cpus.count; number++)
		if (is_in_gap(&hotplug->cpus.items[number]))
			sideband_add_cpu_change(
				(struct cpu_change){ hotplug->cpus.items[number].since_ns,
						     clock_now_ns(CLOCK_MONOTONIC), .cpu = number,
						     CPU_WAS_UNRECORDED },
				into);
}

struct error *hotplug_open(struct hotplug *hotplug, const struct record_request *request,
			   const char *tracefs_root, struct capture *capture)
{
	CLEANUP(tracepoint_list_deinit) tracepoint_list found = { 0 };
	CLEANUP(number_list_deinit) number_list possible = { 0 };
	CLEANUP(number_list_deinit) number_list online = { 0 };

	*hotplug = (struct hotplug){ capture, request, .ready_fd = epoll_create1(EPOLL_CLOEXEC),
				     .checked_ns = clock_now_ns(CLOCK_MONOTONIC) };
	if (hotplug->ready_fd < 0)
		return error_from_errno("epoll_create1");
	if (!request->tasks_only && tracefs_add(tracefs_root, "cpuhp", "cpuhp_enter", &found))
		hotplug->step_event_id = found.items->id;
	TRY(system_list_cpus("possible", &possible));
	TRY(system_list_cpus("online", &online));
	VEC_REACH(&hotplug->cpus, MAX(VEC_LAST(&possible), VEC_LAST(&online)));
	VEC_FOR_EACH(number, &online) {
		int failure = open_watcher(hotplug, *number);

		if (failure && failure != ENODEV)
			return error_of_opening("the kernel", failure);
		hotplug->cpus.items[*number].phase = failure ? CPU_IS_LEAVING : CPU_IS_RECORDED;
		hotplug->cpus.items[*number].since_ns = hotplug->checked_ns;
	}
	for (uint32_t number = 0; number < hotplug->cpus.count; number++)
		if (hotplug->cpus.items[number].phase == CPU_IS_OFFLINE)
			add_change(hotplug, number, CPU_WENT_OFFLINE, hotplug->checked_ns, 0);
	return NULL;
}

void hotplug_close(struct hotplug *hotplug, number_list *slow)
{
	if (!hotplug->request)
		return;
	VEC_FOR_EACH(cpu, &hotplug->cpus) {
		if (cpu->watcher.control)
			VEC_PUSH(slow, (uint32_t)cpu->watcher.fd);
		ring_unmap(&cpu->watcher);
	}
	closep(&hotplug->ready_fd);
	VEC_FREE(&hotplug->cpus);
	VEC_FREE(&hotplug->changes);
	hotplug->request = NULL;
}
