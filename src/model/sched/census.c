#include "model/sched/census.h"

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

void census_take(struct model *model, uint64_t now_ns, struct buffer *notes)
{
	for (task_id task = FIRST_THREAD; task < model->tasks.all.count; task++) {
		const struct task *known = model_task(model, task);

		if (known->is_dead || !known->comm || tasks_find(&model->tasks, known->tid) != task)
			continue;
		note_identity(model, known, notes);
		note_activity(model, task, now_ns, notes);
	}
	for (uint32_t cpu = 0; cpu < MIN(model->info->machine.cpu_count, MOST_CPUS); cpu++) {
		if (model->cpus[cpu].is_offline)
			note_state(notes, 0, KNOWN_OFFLINE, cpu, 0, NULL);
		else if (model->cpus[cpu].running == TASK_IDLE)
			note_state(notes, 0, KNOWN_RUNNING, cpu, 0, NULL);
	}
}

const struct model_part census_part = {
	.uses = PARTS(&states_part, &waits_part, &sleep_sites_part),
	.state_size = sizeof(struct model *),
};
