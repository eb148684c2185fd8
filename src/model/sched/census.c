#include "model/sched/census.h"

#include <inttypes.h>

#include "model/calls/calls.h"
#include "model/devices/block.h"
#include "model/sched/sleep_sites.h"
#include "model/sched/waits.h"
#include "read/info/notes.h"

static void note_state(struct buffer *notes, int32_t tid, enum known_state state, uint32_t cpu,
		       uint64_t since_ns, const char *function)
{
	note_encode(notes, (struct note){ NOTE_STATE, tid, since_ns,
					  cpu << KNOWN_STATE_BITS | state, function });
}

static void note_member(const struct model *model, int32_t tid, uint32_t hierarchy,
			cgroup_id cgroup, struct buffer *notes)
{
	if (cgroup)
		note_encode(
			notes,
			(struct note){ NOTE_CGROUP_MEMBER, tid, .flags = hierarchy,
				       .text = cgroups_at(&model->tasks.cgroups, cgroup)->path });
}

static void note_identity(const struct model *model, const struct task *task, struct buffer *notes)
{
	const struct task *parent = model_task(model, task->parent);
	uint32_t cpu_hierarchy = model->tasks.cgroups.cpu_hierarchy;
	bool has_parent = task->tid == task->pid && !parent->is_dead && parent->pid > 0;

	note_encode(notes, (struct note){ NOTE_TASK, task->tid, (uint32_t)task->pid,
					  has_parent ? (uint32_t)parent->pid : 0, task->comm });
	if (task->tid == task->pid && task->ns_pid != NO_TID)
		note_encode(notes,
			    (struct note){ NOTE_NAMESPACE_PID, task->tid, (uint64_t)task->ns_pid });
	note_member(model, task->tid, 0, task->v2_cgroup, notes);
	if (cpu_hierarchy)
		note_member(model, task->tid, cpu_hierarchy, task->cpu_cgroup, notes);
}

static void take_cpu(void *cpu, const struct delay *delay)
{
	*(uint32_t *)cpu = delay->cpu;
}

static void note_activity(struct model *model, task_id task, uint64_t now_ns, struct buffer *notes)
{
	const struct states *states = model_use(model, &states_part);
	struct state_notice open = states_last(states, task, now_ns);
	int32_t tid = model_task(model, task)->tid;
	struct wait_notice wait;

	if (open.state == STATE_RUNNING) {
		note_state(notes, tid, KNOWN_RUNNING, open.cpu, open.begin_ns, NULL);
	} else if (open.state == STATE_SLEEPING) {
		note_state(notes, tid, KNOWN_SLEEPING, open.cpu, open.begin_ns, NULL);
	} else if (open.state == STATE_BLOCKED) {
		note_state(notes, tid, KNOWN_BLOCKED, open.cpu, open.begin_ns,
			   sleep_sites_last(model_use(model, &sleep_sites_part), task).function);
	} else if (open.state == STATE_RUNNABLE && states_open_wait(states, task, now_ns, &wait)) {
		waits_divide(model_use(model, &waits_part), &open, take_cpu, &wait.cpu);
		note_state(notes, tid, wait.was_preempted ? KNOWN_PREEMPTED : KNOWN_WOKEN, wait.cpu,
			   open.begin_ns, NULL);
	}
}

static void note_call(struct model *model, task_id task, struct buffer *notes)
{
	struct call_notice call;

	if (!calls_in_progress(model_use(model, &calls_part), task, &call) ||
	    call.call >= CALL_COUNT || model_gap_since(model, call.begin_ns))
		return;

	const struct syscall_fields *entry = call.entry;
	CLEANUP(freep)
	char *text = memory_format("%x %x %x %x %x %" PRIx64 " %s", entry->fd, entry->second_fd,
				   entry->flags, entry->command, entry->argument, entry->address,
				   call_name(call.call));
	note_encode(notes, (struct note){ NOTE_OPEN_CALL, model_task(model, task)->tid,
					  call.begin_ns, entry->abi, text });
}

struct request_list {
	const struct model *model;
	struct buffer *notes;
};

static void note_request(void *context, const void *notice)
{
	const struct request_list *list = context;
	const struct block_notice *open = notice;
	const struct task *submitter = model_task(list->model, open->shares->task);
	CLEANUP(freep)
	char *text =
		memory_format("%" PRIx64 " %x %x", open->sector, open->sectors, open->operation);

	if (open->is_lowest)
		note_encode(list->notes, (struct note){ NOTE_OPEN_REQUEST,
							submitter->is_dead ? 0 : submitter->tid,
							open->issued_ns, open->device, text });
}

void census_take(struct model *model, uint64_t now_ns, struct buffer *notes)
{
	for (task_id task = FIRST_THREAD; task < model->tasks.all.count; task++) {
		const struct task *known = model_task(model, task);

		if (known->is_dead || !known->comm || tasks_find(&model->tasks, known->tid) != task)
			continue;
		note_identity(model, known, notes);
		note_activity(model, task, now_ns, notes);
		note_call(model, task, notes);
	}
	block_show_open(model_use(model, &block_part), note_request,
			&(struct request_list){ model, notes });
	for (uint32_t cpu = 0; cpu < MIN(model->info->machine.cpu_count, MOST_CPUS); cpu++) {
		if (model->cpus[cpu].is_offline)
			note_state(notes, 0, KNOWN_OFFLINE, cpu, 0, NULL);
		else if (model->cpus[cpu].running == TASK_IDLE)
			note_state(notes, 0, KNOWN_RUNNING, cpu, 0, NULL);
	}
}

const struct model_part census_part = {
	.uses = PARTS(&states_part, &waits_part, &sleep_sites_part, &block_part, &calls_part),
	.state_size = sizeof(struct model *),
};
