#include "record/inventory.h"

#include <sched.h>
#include <unistd.h>

#include "base/text.h"
#include "read/info/notes.h"
#include "record/own_event.h"
#include "record/sockets.h"
#include "record/system.h"

void inventory_deinit(struct inventory *inventory)
{
	arena_deinit(&inventory->arena);
	VEC_FREE(&inventory->tasks);
	VEC_FREE(&inventory->files);
	map_deinit(&inventory->kernel_ids);
}

static void add_task(struct inventory *inventory, pid_t pid, pid_t tid, struct buffer *storage)
{
	const char *text = system_read(storage, "/proc/%d/task/%d/stat", pid, tid) ?: "";
	struct listed_task task = { tid, pid };
	uint64_t fields[STAT_FIELD_COUNT] = { 0 };
	char state = parse_task_stat(text, task.comm, sizeof(task.comm), fields);
	uint64_t policy = fields[STAT_POLICY];
	bool is_ordinary = policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE;

	task.ppid = (pid_t)fields[STAT_PPID];
	task.busy_cpu = state == 'R' && is_ordinary ? (int)fields[STAT_CPU] : -1;
	task.is_blocked = state == 'D';
	if (state)
		VEC_PUSH(&inventory->tasks, task);
}

static void keep_descendants(struct inventory *inventory, const pid_list *roots)
{
	CLEANUP(map_deinit) struct map kept = { 0 };
	size_t count = 0;

	VEC_FOR_EACH(root, roots)
		map_set(&kept, (uint64_t)*root, 0, 0);
	/* Pids wrap around, so a child can come before its parent. */
	while (count != kept.count) {
		count = kept.count;
		VEC_FOR_EACH(task, &inventory->tasks)
			if (task->pid != getpid() &&
			    map_get(&kept, (uint64_t)task->ppid, 0) != MAP_MISSING)
				map_set(&kept, (uint64_t)task->pid, 0, 0);
	}
	count = 0;
	VEC_FOR_EACH(task, &inventory->tasks)
		if (map_get(&kept, (uint64_t)task->pid, 0) != MAP_MISSING)
			inventory->tasks.items[count++] = *task;
	inventory->tasks.count = count;
}

void inventory_list_tasks(struct inventory *inventory, const pid_list *roots)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	CLEANUP(number_list_deinit) number_list numbers = { 0 };

	system_list_numbers(&numbers, "/proc");
	VEC_FOR_EACH(pid, &numbers)
		add_task(inventory, (pid_t)*pid, (pid_t)*pid, &storage);
	if (roots)
		keep_descendants(inventory, roots);

	for (size_t i = 0, processes = inventory->tasks.count; i < processes; i++) {
		pid_t pid = inventory->tasks.items[i].pid;

		system_list_numbers(&numbers, "/proc/%d/task", pid);
		VEC_FOR_EACH(tid, &numbers)
			if ((pid_t)*tid != pid)
				add_task(inventory, pid, (pid_t)*tid, &storage);
	}
}

static void add_file(struct inventory *inventory, pid_t pid, int fd, uint32_t flags,
		     const char *path)
{
	VEC_PUSH(&inventory->files,
		 (struct listed_file){ pid, fd, flags, arena_copy_text(&inventory->arena, path) });
}

static void add_descriptor(struct inventory *inventory, pid_t pid, int fd,
			   struct socket_names *sockets)
{
	CLEANUP(buffer_deinit) struct buffer link = { 0 };
	CLEANUP(buffer_deinit) struct buffer info = { 0 };
	const char *path = system_read_link(&link, "/proc/%d/fd/%d", pid, fd);

	if (!path)
		return;
	if (text_after(path, "socket:["))
		path = socket_names_find(sockets, pid, number_after_label(path, "[", 10)) ?: path;

	const char *details = system_read(&info, "/proc/%d/fdinfo/%d", pid, fd);
	add_file(inventory, pid, fd, (uint32_t)number_after_label(details, "flags:", 8), path);
}

void inventory_list_files(struct inventory *inventory)
{
	CLEANUP(socket_names_deinit) struct socket_names sockets = { 0 };
	CLEANUP(buffer_deinit) struct buffer link = { 0 };
	CLEANUP(number_list_deinit) number_list fds = { 0 };

	VEC_FOR_EACH(task, &inventory->tasks) {
		if (task->tid != task->pid || task->pid == getpid())
			continue;
		if (system_read_link(&link, "/proc/%d/cwd", task->pid))
			add_file(inventory, task->pid, FD_WORKING_DIRECTORY, 0, link.data);
		system_list_numbers(&fds, "/proc/%d/fd", task->pid);
		VEC_FOR_EACH(fd, &fds)
			add_descriptor(inventory, task->pid, (int)*fd, &sockets);
	}
}

/* The last of the list is that of the innermost namespace. */
static pid_t read_ns_pid(pid_t pid, struct buffer *storage)
{
	const char *status = system_read(storage, "/proc/%d/status", pid);
	const char *ids = status ? strstr(status, "\nNStgid:") : NULL;
	const char *last = ids ? memrchr(ids, '\t', strcspn(ids + 1, "\n") + 1) : NULL;

	return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

void inventory_list_namespaces(struct inventory *inventory)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	CLEANUP(own_event_close) struct own_event ids = { 0 };
	const char *last = "";

	inventory->has_local_ids = system_is_in_pid_namespace();
	if (inventory->has_local_ids && !system_has_own_proc())
		return;
	if (inventory->has_local_ids)
		kernel_ids_open(&ids);
	VEC_FOR_EACH(task, &inventory->tasks) {
		if (system_read(&storage, "/proc/%d/task/%d/cgroup", task->pid, task->tid))
			task->cgroups = last =
				text_equal(last, storage.data)
					? last
					: arena_copy_text(&inventory->arena, storage.data);
		if (task->tid == task->pid)
			task->ns_pid = read_ns_pid(task->pid, &storage);
		if (inventory->has_local_ids)
			map_set(&inventory->kernel_ids, (uint64_t)task->tid, 0,
				(uint32_t)kernel_id_of(&ids, task->tid));
	}
}

pid_t inventory_kernel_id(const struct inventory *inventory, pid_t tid)
{
	uint32_t found = map_get(&inventory->kernel_ids, (uint64_t)tid, 0);

	if (!inventory->has_local_ids)
		return tid;
	return found == MAP_MISSING ? 0 : (pid_t)found;
}

static void keep_unchanged_cgroups(struct inventory *inventory, const struct inventory *earlier)
{
	CLEANUP(map_deinit) struct map before = { 0 };

	VEC_FOR_EACH(task, &earlier->tasks)
		map_set(&before, (uint64_t)task->tid, 0, (uint32_t)(task - earlier->tasks.items));
	VEC_FOR_EACH(task, &inventory->tasks) {
		uint32_t found = map_get(&before, (uint64_t)task->tid, 0);

		if (found < earlier->tasks.count &&
		    !text_equal(task->cgroups ?: "", earlier->tasks.items[found].cgroups ?: ""))
			task->cgroups = NULL;
	}
}

static void keep_unchanged_files(struct inventory *inventory, const struct inventory *earlier)
{
	CLEANUP(map_deinit) struct map before = { 0 };
	size_t count = 0;

	VEC_FOR_EACH(file, &earlier->files)
		map_set(&before, (uint64_t)file->pid, (uint64_t)file->fd,
			(uint32_t)(file - earlier->files.items));
	VEC_FOR_EACH(file, &inventory->files) {
		uint32_t found = map_get(&before, (uint64_t)file->pid, (uint64_t)file->fd);

		if (found < earlier->files.count &&
		    text_equal(file->path, earlier->files.items[found].path))
			inventory->files.items[count++] = *file;
	}
	inventory->files.count = count;
}

void inventory_keep_unchanged(struct inventory *inventory, const struct inventory *earlier)
{
	keep_unchanged_files(inventory, earlier);
	keep_unchanged_cgroups(inventory, earlier);
}

/* perf's own records of the tasks have local ids, as its samples do. */
void inventory_note_tasks(const struct inventory *inventory, struct buffer *notes)
{
	VEC_FOR_EACH(task, &inventory->tasks) {
		pid_t tid = inventory_kernel_id(inventory, task->tid);
		pid_t pid = inventory_kernel_id(inventory, task->pid);
		pid_t ppid = tid == pid ? inventory_kernel_id(inventory, task->ppid) : 0;

		if (tid && inventory->has_local_ids)
			notes_add(notes, (struct note){ NOTE_TASK, tid, (uint64_t)pid,
							(uint32_t)ppid, task->comm });
		if (tid && task->ns_pid)
			notes_add(notes,
				  (struct note){ NOTE_NAMESPACE_PID, tid, (uint64_t)task->ns_pid });
	}
}

void inventory_note_files(const struct inventory *inventory, struct buffer *notes)
{
	VEC_FOR_EACH(file, &inventory->files) {
		bool is_directory = file->fd == FD_WORKING_DIRECTORY;
		pid_t pid = inventory_kernel_id(inventory, file->pid);

		if (pid)
			notes_add(notes,
				  (struct note){ is_directory ? NOTE_DIRECTORY : NOTE_DESCRIPTOR,
						 pid, is_directory ? 0 : (uint64_t)file->fd,
						 file->flags, file->path });
	}
}
