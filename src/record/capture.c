#include "record/capture.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "read/perf/counters.h"
#include "record/abi.h"
#include "record/hierarchies.h"
#include "record/sideband.h"
#include "record/system.h"

#define WHOLE_SYSTEM (-1)
#define IN_INTERRUPT_FLAGS (EVENT_IN_HARDIRQ | EVENT_IN_SOFTIRQ | EVENT_IN_NMI)
#define SMALLEST_DEFAULT_RING_BYTES (64 * KIB)
/* Enough to tell why a task sleeps. Each frame costs every context switch some time. */
#define SLEEP_SITE_FRAMES 12
/* The switches that get them: to the states D, T and t. Those to S are too many. */
#define SLEEP_SITE_FILTER "prev_state & 14"
/* Brief samples get their pid from these. The last switch of a thread has none. */
#define NAMERS_OF_PIDS "sched_switch sched_process_*"

int capture_open_event(const struct perf_event_attr *attribute, pid_t tid, int cpu, int group)
{
	return (int)syscall(SYS_perf_event_open, attribute, tid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

struct error *error_of_opening(const char *name, int failure)
{
	if (failure == EACCES || failure == EPERM) {
		CLEANUP(freep) char *refused = memory_format("tracing %s is not allowed", name);

		return error_missing_privilege(refused);
	}
	if (failure == ENOSYS)
		return error_new(
			"this kernel has no perf events (CONFIG_PERF_EVENTS); try --lttng");
	if (failure == EMFILE)
		return error_new(
			"every event needs a descriptor for each CPU, and with --tasks-only "
			"for each thread; raise 'ulimit -Hn', or record less with --for");
	return error_new("cannot open the event %s: %s", name, strerror(failure));
}

/* Events that share a ring must agree on its clock and direction. */
static struct perf_event_attr completed(const struct capture *capture,
					struct perf_event_attr attribute)
{
	attribute.size = sizeof(attribute);
	attribute.sample_period = attribute.sample_period ?: 1;
	attribute.sample_type |=
		COMMON_SAMPLE_TYPE | (capture->samples_have_ip ? PERF_SAMPLE_IP : 0);
	attribute.read_format = PERF_FORMAT_ID | (capture->counts_losses ? PERF_READS_LOSSES : 0);
	attribute.inherit = capture->request->tasks_only;
	attribute.sample_id_all = attribute.use_clockid = true;
	attribute.clockid = CLOCK_MONOTONIC;
	return attribute;
}

static struct perf_event_attr attribute_for(const struct capture *capture, uint32_t type,
					    uint64_t config)
{
	return completed(capture, (struct perf_event_attr){ type, .config = config });
}

/* A ring belongs to an idle event of our own, so that it outlives whichever task it records. */
static struct error *open_ring(struct capture *capture, uint32_t cpu)
{
	struct perf_event_attr owner =
		attribute_for(capture, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	owner.inherit = false;
	owner.write_backward = capture->overwrites;
	owner.disabled = owner.watermark = true;
	owner.wakeup_watermark = capture->wakes_per_ring
					 ? (uint32_t)(capture->ring_bytes / capture->wakes_per_ring)
					 : 1;

	int fd = capture_open_event(&owner, 0, (int)cpu, -1);
	if (fd < 0 && errno == EINVAL && capture->counts_losses) {
		capture->counts_losses = false;
		return open_ring(capture, cpu);
	}
	if (fd < 0)
		return error_of_opening("the kernel", errno);
	VEC_PUSH(&capture->rings,
		 (struct ring){ cpu, fd, .samples_have_ip = capture->samples_have_ip });
	return NULL;
}

static void close_rings(struct capture *capture)
{
	VEC_FOR_EACH(ring, &capture->rings) {
		ring_unmap(ring);
		close(ring->fd);
		aliases_deinit(&ring->aliases);
		brevity_deinit(&ring->brevity);
	}
	VEC_FREE(&capture->rings);
}

static struct error *open_rings(struct capture *first, const number_list *cpus)
{
	bool can_shrink = false;
	int failure = 0;

	for (struct capture *capture = first; capture; capture = capture->companion) {
		for (size_t i = 0; i < cpus->count && !failure; i++) {
			TRY(open_ring(capture, cpus->items[i]));
			failure = ring_map(&VEC_LAST(&capture->rings), capture->ring_bytes,
					   capture->overwrites);
		}
		can_shrink |= capture->ring_bytes > capture->least_ring_bytes;
	}
	if (!failure)
		return NULL;
	if (!can_shrink)
		return error_new("cannot have a buffer of %ju KiB for each CPU%s: %s",
				 (uintmax_t)(first->ring_bytes / KIB),
				 first->companion ? ", and others for stacks" : "",
				 failure == EPERM ? "that is more than 'ulimit -l' allows"
						  : strerror(failure));
	for (struct capture *capture = first; capture; capture = capture->companion) {
		close_rings(capture);
		if (capture->ring_bytes > capture->least_ring_bytes)
			capture->ring_bytes /= 2;
	}
	return open_rings(first, cpus);
}

static char *filter_for(const struct capture *capture, const struct tracepoint *tracepoint)
{
	pid_t recorder = capture->request->tasks_only ? 0 : capture->own_kernel_tid;

	if (recorder && tracepoint->traits & OMIT_RECORDER_TASK)
		return memory_format("(common_pid != %d || common_flags & %d)%s%s", recorder,
				     IN_INTERRUPT_FLAGS, tracepoint->filter ? " && " : "",
				     tracepoint->filter ?: "");
	if (recorder && tracepoint->traits & OMIT_RECORDER)
		return memory_format("common_pid != %d%s%s", recorder,
				     tracepoint->filter ? " && " : "", tracepoint->filter ?: "");
	return tracepoint->filter ? memory_copy_text(tracepoint->filter) : NULL;
}

/* The switch leads a group of its own, as a sample reads the counters of its whole group. */
static void plan_counters(struct capture *capture, event_plans *plans)
{
	size_t leader = capture->events.count - 1;
	struct perf_event_attr *attribute = &capture->events.items[leader].attribute;

	attribute->sample_type |= PERF_SAMPLE_READ;
	attribute->read_format |= PERF_FORMAT_GROUP;
	/* Taking turns with other users of the counters would drop switches. */
	attribute->disabled = attribute->pinned = true;
	VEC_LAST(plans).leader = leader;

	const struct perf_event_attr of_leader = *attribute;
	VEC_FOR_EACH(name, &capture->request->counters) {
		const struct perf_counter *counter = perf_counter_by_name(*name);
		struct perf_event_attr member =
			attribute_for(capture, counter->type, counter->config);

		member.sample_period = 0;
		member.sample_type = of_leader.sample_type;
		member.read_format = of_leader.read_format;
		VEC_PUSH(&capture->events,
			 (struct recorded_event){ member, memory_copy_text(*name) });
		VEC_PUSH(plans, (struct event_plan){ NULL, leader });
	}
}

static void ask_for_stack(const struct record_request *request, const struct tracepoint *tracepoint,
			  struct perf_event_attr *attribute)
{
	bool is_whole = request->stacks && tracepoint->traits & TAKES_STACK;

	if (!is_whole && !(request->kinds.has[EV_SLEEP_SITE] && tracepoint->traits & SHOWS_SLEEP))
		return;
	attribute->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attribute->exclude_callchain_user = true;
	attribute->sample_max_stack = is_whole ? 0 : SLEEP_SITE_FRAMES;
}

static void plan_major_faults(struct capture *capture, event_plans *plans)
{
	struct perf_event_attr attribute =
		attribute_for(capture, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ);

	attribute.sample_type |= PERF_SAMPLE_ADDR;
	attribute.mmap = attribute.mmap2 = attribute.mmap_data = true;
	VEC_PUSH(&capture->events,
		 (struct recorded_event){ attribute, memory_copy_text("major-faults") });
	VEC_ADD(plans);
}

/* Old kernels refuse what they do not know, and some options need a capability. */
static bool kernel_takes(struct perf_event_attr trial)
{
	CLEANUP(closep) int fd = capture_open_event(&trial, 0, -1, -1);

	return fd >= 0;
}

static bool should_sample_cgroup(const struct capture *capture, struct perf_event_attr idle)
{
	idle.sample_type |= PERF_SAMPLE_CGROUP;
	return capture->request->kinds.has[EV_SEEN_IN_CGROUP] && hierarchy_of_samples_is_v2() &&
	       kernel_takes(idle);
}

/* Without the probe, these tell at least who is born in the initial PID namespace. */
static bool should_record_namespaces(const tracepoint_list *tracepoints,
				     struct perf_event_attr idle)
{
	VEC_FOR_EACH(tracepoint, tracepoints)
		if (text_equal(tracepoint->name, "kblame_newborn"))
			return false;
	idle.namespaces = true;
	return !system_is_in_pid_namespace() && kernel_takes(idle);
}

/* It takes every switch of the CPU, a ring that is drained, and the kernel's own ids in /proc. */
static bool can_be_brief(const struct capture *capture)
{
	return !capture->request->tasks_only && !capture->request->snapshot_bytes &&
	       !capture->samples_have_ip && !system_is_in_pid_namespace() && system_has_own_proc();
}

static struct event_plan plan_for(const struct capture *capture,
				  const struct tracepoint *tracepoint, bool allows_brevity)
{
	struct event_plan plan = {
		.is_probe = tracepoint->traits & IS_PROBE,
		.is_brief = allows_brevity && !text_in_globs(tracepoint->name, NAMERS_OF_PIDS),
	};

	/* The recorder makes few system calls, and a filter would cost everyone else's. */
	plan.drops_recorder = plan.is_brief && capture->own_kernel_tid && !tracepoint->filter &&
			      text_equal(tracepoint->subsystem, "raw_syscalls");
	plan.filter = plan.drops_recorder ? NULL : filter_for(capture, tracepoint);
	return plan;
}

static void plan_events(struct capture *capture, const tracepoint_list *tracepoints,
			event_plans *plans)
{
	const struct record_request *request = capture->request;
	struct perf_event_attr attribute =
		attribute_for(capture, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attribute.disabled = attribute.comm = attribute.comm_exec = attribute.task = true;
	/* sched_switch fires in the task that leaves, so only these tell when one of ours comes. */
	attribute.context_switch = request->tasks_only;
	attribute.namespaces = should_record_namespaces(tracepoints, attribute);

	bool allows_brevity = can_be_brief(capture);
	bool samples_cgroup = should_sample_cgroup(capture, attribute);
	VEC_PUSH(&capture->events, (struct recorded_event){ attribute, memory_copy_text("dummy") });
	VEC_ADD(plans);
	if (request->kinds.has[EV_MAJOR_FAULT])
		plan_major_faults(capture, plans);

	VEC_FOR_EACH(tracepoint, tracepoints) {
		attribute = attribute_for(capture, PERF_TYPE_TRACEPOINT, tracepoint->id);
		attribute.sample_type |= PERF_SAMPLE_RAW;
		abi_ask_for_mark(tracepoint, &attribute);
		ask_for_stack(request, tracepoint, &attribute);
		/* This shows what no event does: CLONE_INTO_CGROUP, and moves that were missed. */
		if (samples_cgroup &&
		    text_in_words(tracepoint->name, "sched_switch sched_process_exec"))
			attribute.sample_type |= PERF_SAMPLE_CGROUP;
		VEC_PUSH(&capture->events,
			 (struct recorded_event){
				 attribute,
				 memory_format("%s:%s", tracepoint->subsystem, tracepoint->name) });
		VEC_PUSH(plans, plan_for(capture, tracepoint, allows_brevity));
		/* Counters are read by one event, so that one must see every switch. */
		VEC_LAST(plans).has_twin = attribute.sample_max_stack && !request->counters.count;
		if (request->counters.count && text_equal(tracepoint->name, "sched_switch"))
			plan_counters(capture, plans);
	}
}

static struct error *connect_event(struct capture *capture, int fd, uint32_t ring_index,
				   size_t index, const char *filter)
{
	struct ring *ring = &capture->rings.items[ring_index];
	struct recorded_event *event = &capture->events.items[index];
	const struct event_plan *plan = &capture->plans.items[index];
	uint64_t id;

	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
	    (filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) != 0))
		return error_of_opening(event->name, errno);
	if (plan->is_brief)
		brevity_add_brief(&ring->brevity, (uint16_t)event->attribute.config,
				  (struct brief_event){ id, plan->drops_recorder
								    ? capture->own_kernel_tid
								    : NOBODY_OMITTED });
	else
		brevity_add_whole(&ring->brevity, id);
	if (capture->has_listed_ids)
		aliases_add(&ring->aliases, id, &event->attribute,
			    event->ids.items[ring_index % event->ids.count]);
	else
		VEC_PUSH(&event->ids, id);
	return NULL;
}

/*
 * Unwinding costs several times what the rest of a switch does. So a twin of the event takes the
 * switches that need no stack, and gives them an empty one. The file lists both as one event.
 */
static struct error *open_twin(struct capture *capture, pid_t tid, uint32_t ring_index,
			       size_t index, int leader, bool *ret_is_offline)
{
	const struct recorded_event *event = &capture->events.items[index];
	struct perf_event_attr attribute = event->attribute;

	attribute.write_backward = capture->overwrites;
	attribute.exclude_callchain_kernel = true;

	int fd = capture_open_event(&attribute, tid, (int)capture->rings.items[ring_index].cpu,
				    leader);
	if (fd < 0) {
		*ret_is_offline |= errno == ENODEV;
		return errno == ESRCH || errno == ENODEV ? NULL
							 : error_of_opening(event->name, errno);
	}
	VEC_PUSH(&capture->open, (struct open_event){ fd, ring_index, .tells_losses = true });
	return connect_event(capture, fd, ring_index, index, "!(" SLEEP_SITE_FILTER ")");
}

/* `ret_is_offline` is only ever set to true. */
static struct error *open_groups(struct capture *capture, pid_t tid, uint32_t ring_index,
				 bool *ret_is_offline)
{
	const struct ring *ring = &capture->rings.items[ring_index];
	size_t first = capture->open.count;

	for (size_t i = 0; i < capture->plans.count; i++) {
		const struct recorded_event *event = &capture->events.items[i];
		const struct event_plan *plan = &capture->plans.items[i];
		struct perf_event_attr attribute = event->attribute;
		bool leads = plan->leader == i, is_counter = !attribute.sample_period;

		/* The file has its records oldest first, however the rings hold them. */
		attribute.write_backward = capture->overwrites;
		if (plan->is_brief)
			attribute.sample_type &= ~(uint64_t)BRIEF_SAMPLES_LACK;

		int fd = capture_open_event(&attribute, tid, (int)ring->cpu,
					    leads ? -1
						  : capture->open.items[first + plan->leader].fd);

		/* A thread can end at any moment, and a CPU go off line. */
		if (fd < 0 && errno == ESRCH)
			return NULL;
		if (fd < 0 && errno == ENODEV && (!is_counter || capture->has_listed_ids)) {
			*ret_is_offline = true;
			return NULL;
		}
		if (fd < 0 && is_counter && errno != EMFILE)
			return error_new("--counter: this machine cannot count %s%s", event->name,
					 errno == EINVAL ? " together with the others" : "");
		if (fd < 0)
			return error_of_opening(event->name, errno);
		VEC_PUSH(&capture->open,
			 (struct open_event){ fd, ring_index, leads, !is_counter, plan->is_probe });
		TRY(connect_event(capture, fd, ring_index, i,
				  plan->has_twin ? SLEEP_SITE_FILTER : plan->filter));
	}
	for (size_t i = 0; i < capture->plans.count; i++)
		if (capture->plans.items[i].has_twin)
			TRY(open_twin(capture, tid, ring_index, i, capture->open.items[first].fd,
				      ret_is_offline));
	return NULL;
}

static struct error *open_on_ring(struct capture *capture, const struct inventory *inventory,
				  uint32_t ring, bool *ret_is_offline)
{
	if (!capture->request->tasks_only)
		return open_groups(capture, WHOLE_SYSTEM, ring, ret_is_offline);
	VEC_FOR_EACH(task, &inventory->tasks)
		TRY(open_groups(capture, task->tid, ring, ret_is_offline));
	return NULL;
}

static uint64_t highest_id(const struct capture *capture)
{
	uint64_t highest = 0;

	VEC_FOR_EACH(event, &capture->events)
		highest = MAX(highest, VEC_LAST(&event->ids));
	return highest;
}

/* perf keeps a counter's last value by its id, so CPUs that may come later need their own. */
static void reserve_ids(struct capture *capture, size_t cpu_count)
{
	uint64_t highest = highest_id(capture);

	VEC_FOR_EACH(event, &capture->events)
		while (event->ids.count < cpu_count)
			VEC_PUSH(&event->ids, ++highest);
	capture->has_listed_ids = true;
}

static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static struct error *open_events(struct capture *capture, const struct inventory *inventory,
				 size_t cpu_count)
{
	bool is_offline; /* which hotplug.c hears of too */

	for (uint32_t ring = 0; ring < capture->rings.count; ring++)
		TRY(open_on_ring(capture, inventory, ring, &is_offline));
	if (!VEC_LAST(&capture->events).ids.count)
		return error_new("the processes to record have ended");
	reserve_ids(capture, cpu_count);
	return NULL;
}

struct error *capture_open(struct capture *capture, const struct record_request *request,
			   const tracepoint_list *tracepoints, const struct inventory *inventory,
			   pid_t own_kernel_tid, struct capture *companion)
{
	CLEANUP(number_list_deinit) number_list present = { 0 };
	CLEANUP(number_list_deinit) number_list cpus = { 0 };
	CLEANUP(number_list_deinit) number_list possible = { 0 };

	TRY(system_list_cpus("possible", &possible));
	TRY(system_list_cpus("present", &present));
	/* A task's event can wait on a CPU that is off line. */
	TRY(system_list_cpus(request->tasks_only ? "present" : "online", &cpus));
	*capture =
		(struct capture){ request, .ring_bytes = record_buffer_bytes(request, cpus.count),
				  .own_kernel_tid = own_kernel_tid, .counts_losses = true };
	capture->samples_have_ip = request->stacks || request->counters.count;
	capture->wakes_per_ring = 8;
	capture->overwrites = request->snapshot_bytes;
	capture->least_ring_bytes = request->buffer_bytes || request->snapshot_bytes
					    ? capture->ring_bytes
					    : SMALLEST_DEFAULT_RING_BYTES;
	capture->companion = companion;
	for (struct capture *each = companion; each; each = each->companion) {
		each->request = request;
		each->counts_losses = true;
	}
	allow_many_descriptors();
	TRY(open_rings(capture, &cpus));
	plan_events(capture, tracepoints, &capture->plans);
	for (struct capture *each = companion; each; each = each->companion) {
		/* Another thread reads their rings, which so must not move. */
		VEC_RESERVE(&each->rings, possible.count);
		VEC_FOR_EACH(event, &each->events)
			event->attribute = completed(each, event->attribute);
	}
	for (struct capture *each = capture; each; each = each->companion)
		TRY(open_events(each, inventory, present.count));
	return NULL;
}

uint64_t capture_list_event(struct capture *capture, const char *name,
			    struct perf_event_attr attribute)
{
	struct recorded_event event = { completed(capture, attribute), memory_copy_text(name) };

	VEC_PUSH(&event.ids, highest_id(capture) + 1);
	VEC_PUSH(&capture->events, event);
	return *event.ids.items;
}

void capture_close(struct capture *capture, number_list *slow)
{
	/*
	 * The kernel takes tens of milliseconds to release each tracepoint, one after the other.
	 * Members go first: without their leader they would be enabled again, each on its own.
	 */
	while (capture->open.count) {
		const struct open_event *event = &capture->open.items[--capture->open.count];

		if (event->is_probe)
			close(event->fd);
		else
			VEC_PUSH(slow, (uint32_t)event->fd);
	}
	VEC_FREE(&capture->open);
	close_rings(capture);
	VEC_FOR_EACH(event, &capture->events) {
		free(event->name);
		VEC_FREE(&event->ids);
	}
	VEC_FREE(&capture->events);
	VEC_FOR_EACH(plan, &capture->plans)
		free(plan->filter);
	VEC_FREE(&capture->plans);
	if (capture->companion)
		capture_close(capture->companion, slow);
}

/* Companions run only while the first does, as their records are about its events. */
void capture_set_enabled(const struct capture *capture, bool enabled)
{
	if (capture->companion && !enabled)
		capture_set_enabled(capture->companion, false);
	VEC_FOR_EACH(event, &capture->open)
		if (event->leads_group)
			ioctl(event->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			      0);
	if (capture->companion && enabled)
		capture_set_enabled(capture->companion, true);
}

static uint64_t count_losses(const struct capture *capture, const struct ring *ring)
{
	uint64_t lost_events = ring->lost_by_closed_events;

	VEC_FOR_EACH(event, &capture->open) {
		/* A value, an id and the losses; a group has a count and then that for each member.
		 */
		uint64_t words[1 + 3 * (1 + MOST_COUNTERS)];

		if (!capture->counts_losses || !event->tells_losses ||
		    &capture->rings.items[event->ring] != ring)
			continue;

		ssize_t got = read(event->fd, words, sizeof(words));
		if (got >= 3 * 8)
			lost_events += words[got == 3 * 8 ? 2 : 3];
	}
	return lost_events;
}

uint64_t capture_untold_losses(const struct capture *capture, const struct ring *ring)
{
	uint64_t lost_events = count_losses(capture, ring);

	return lost_events - MIN(lost_events, ring->lost_events);
}

/* The number of rings if there is none. */
static uint32_t find_ring(const struct capture *capture, uint32_t cpu)
{
	uint32_t index = 0;

	while (index < capture->rings.count && capture->rings.items[index].cpu != cpu)
		index++;
	return index;
}

bool capture_has_ring(const struct capture *capture, uint32_t cpu)
{
	return find_ring(capture, cpu) < capture->rings.count;
}

static struct error *add_ring(struct capture *capture, uint32_t cpu)
{
	TRY(open_ring(capture, cpu));

	int failure =
		ring_map(&VEC_LAST(&capture->rings), capture->ring_bytes, capture->overwrites);
	if (!failure)
		return NULL;
	close(capture->rings.items[--capture->rings.count].fd);
	return error_new("cannot have a buffer for it: %s", strerror(failure));
}

/* This is quick, as other CPUs keep the tracepoints in use. Members go first. */
static void close_events_of(struct capture *capture, uint32_t ring_index)
{
	struct ring *ring = &capture->rings.items[ring_index];
	size_t kept = 0;

	ring->lost_by_closed_events = count_losses(capture, ring);
	for (size_t i = capture->open.count; i-- > 0;)
		if (capture->open.items[i].ring == ring_index)
			close(capture->open.items[i].fd);
	VEC_FOR_EACH(event, &capture->open)
		if (event->ring != ring_index)
			capture->open.items[kept++] = *event;
	capture->open.count = kept;
}

struct error *capture_resume(struct capture *capture, uint32_t cpu, const struct subject *subject,
			     bool *ret_is_recorded)
{
	CLEANUP(inventory_deinit) struct inventory inventory = { 0 };
	uint32_t ring = find_ring(capture, cpu);
	bool is_offline = false;

	if (ring == capture->rings.count)
		TRY(add_ring(capture, cpu));
	close_events_of(capture, ring);
	if (capture->request->tasks_only)
		subject_list_tasks(subject, &inventory);
	TRY(open_on_ring(capture, &inventory, ring, &is_offline));
	VEC_FOR_EACH(event, &capture->open)
		if (event->ring == ring && event->leads_group && !is_offline)
			ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
	capture->resumptions += !is_offline;
	if (capture->companion && !is_offline)
		return capture_resume(capture->companion, cpu, subject, ret_is_recorded);
	*ret_is_recorded = !is_offline;
	return NULL;
}
