/* A flight's past as perf.data. */
#include <stdio.h>
#include <unistd.h>

#include "base/amounts.h"
#include "record/flight_state.h"
#include "record/sideband.h"

static bool names_files(const struct flight *flight)
{
	const struct kind_set *kinds = &flight->recorder.request->kinds;

	return kinds->has[EV_KNOWN_FD] || kinds->has[EV_MAPPING] || kinds->has[EV_KNOWN_FUTEX_WAIT];
}

/* No checkpoint has these, so they are as `inventory` found them. */
static void note_files(const struct flight *flight, const struct inventory *inventory,
		       struct buffer *notes)
{
	inventory_note_files(inventory, notes);
	observers_describe(&flight->recorder.observers, OBSERVERS_OF_TASKS, inventory, notes);
}

struct sieve {
	struct map living;
	struct buffer *notes;
};

/* A task whose exit was among lost events would otherwise stay for ever. */
static void copy_unless_gone(void *context, const struct note *note)
{
	struct sieve *sieve = context;
	bool is_of_task = note->kind == NOTE_TASK || note->kind == NOTE_NAMESPACE_PID ||
			  note->kind == NOTE_CGROUP_MEMBER || note->kind == NOTE_STATE;

	if (!is_of_task || !note->pid ||
	    map_get(&sieve->living, (uint64_t)note->pid, 0) != MAP_MISSING)
		notes_add(sieve->notes, *note);
}

static void note_living(const struct flight *flight, const struct inventory *now,
			struct buffer *notes)
{
	struct sieve sieve = { .notes = notes };

	VEC_FOR_EACH(task, &now->tasks)
		map_set(&sieve.living, (uint64_t)inventory_kernel_id(now, task->tid), 0, 0);
	checkpoint_visit(flight->kept.count ? &flight->kept.items->checkpoint
					    : &flight->filling.checkpoint,
			 copy_unless_gone, &sieve);
	map_deinit(&sieve.living);
}

struct error *flight_write_start(const struct flight *flight, int fd)
{
	const struct recorder *recorder = &flight->recorder;
	CLEANUP(inventory_deinit) struct inventory later = { 0 };
	CLEANUP(perf_output_deinit) struct perf_output output = { 0 };
	CLEANUP(buffer_deinit) struct buffer notes = { 0 };
	const struct inventory *now = flight->kept.count ? &later : &recorder->inventory;

	if (flight->kept.count)
		recorder_take_inventory(recorder, &later);
	recorder_note_self(recorder, &recorder->inventory, &notes);
	note_living(flight, now, &notes);
	if (names_files(flight))
		note_files(flight, now, &notes);
	recorder_begin_file(recorder, &notes, &(struct buffer){ 0 }, fd, &output);
	perf_output_finish(&output);
	return error_of_output("memory", &output);
}

/* perf takes names from its own records alone. */
static void list_task(void *inventory, const struct note *note)
{
	if (note->kind != NOTE_TASK || (pid_t)note->number <= 0)
		return;

	struct listed_task task = { note->pid, (pid_t)note->number, (pid_t)note->flags };
	snprintf(task.comm, sizeof(task.comm), "%s", note->text);
	VEC_PUSH(&((struct inventory *)inventory)->tasks, task);
}

static void begin_file(const struct flight *flight, const struct flight_file *file,
		       const struct leg *first, const struct leg *last, struct perf_output *output)
{
	const struct recorder *recorder = &flight->recorder;
	CLEANUP(inventory_deinit) struct inventory now = { 0 }, then = { 0 };
	CLEANUP(buffer_deinit) struct buffer notes = { 0 }, tasks = { 0 };
	const size_t magic_bytes = sizeof(uint64_t);

	if (file->saved_as)
		notes_add(&notes, (struct note){ NOTE_SAVED_AS, .text = file->saved_as });
	notes_add(&notes, (struct note){ NOTE_BEGIN, .number = first->installment.begin_ns });
	notes_add(&notes, (struct note){ NOTE_END, .number = last->installment.end_ns });
	recorder_note_self(recorder, &recorder->inventory, &notes);
	buffer_add(&notes, first->checkpoint.data + magic_bytes,
		   first->checkpoint.size - magic_bytes);
	if (names_files(flight)) {
		recorder_take_inventory(recorder, &now);
		inventory_keep_unchanged(&now, &recorder->inventory);
		note_files(flight, &now, &notes);
	}
	if (!recorder->inventory.has_local_ids)
		checkpoint_visit(&first->checkpoint, list_task, &then);
	sideband_add_tasks(&then, &tasks);
	recorder_begin_file(recorder, &notes, &tasks, file->fd, output);
}

static struct error *write_legs(const struct flight *flight, const struct flight_file *file,
				const struct leg *first, const struct leg *last,
				uint64_t *ret_bytes)
{
	CLEANUP(perf_output_deinit) struct perf_output output = { 0 };

	if (ftruncate(file->fd, 0) != 0)
		return error_from_errno(file->path);
	begin_file(flight, file, first, last, &output);
	*ret_bytes = output.end + output.feature_list.size;
	for (const struct leg *leg = first; leg <= last; leg++)
		*ret_bytes += leg->installment.records.size + sizeof(struct perf_event_header);
	if (file->most_bytes && *ret_bytes > file->most_bytes)
		return NULL;

	for (const struct leg *leg = first; leg <= last; leg++) {
		perf_output_add(&output, leg->installment.records.data,
				leg->installment.records.size);
		perf_output_end_round(&output);
	}
	if (flight->recorder.wall_clock.jumped_by_ns > first->installment.begin_ns)
		perf_output_drop_wall_clock(&output);
	perf_output_finish(&output);
	return error_of_output(file->path, &output);
}

static const struct leg *checkpoint_before(const struct flight *flight, uint64_t time_ns)
{
	const struct leg *found = flight->kept.items;

	VEC_FOR_EACH(leg, &flight->kept)
		if (leg->checkpoint.size && leg->installment.begin_ns <= time_ns)
			found = leg;
	return found;
}

static const struct leg *leg_reaching(const struct flight *flight, const struct leg *from,
				      uint64_t time_ns)
{
	while (from < &VEC_LAST(&flight->kept) && from->installment.end_ns < time_ns)
		from++;
	return from;
}

struct error *flight_write(const struct flight *flight, const struct flight_file *file)
{
	const struct leg *first = checkpoint_before(flight, file->begin_ns);
	const struct leg *last = leg_reaching(flight, first, file->end_ns);
	const struct leg *core = checkpoint_before(flight, file->core_begin_ns);
	CLEANUP(buffer_deinit) struct buffer size = { 0 };

	for (;;) {
		uint64_t size_bytes = 0;

		TRY(write_legs(flight, file, first, last, &size_bytes));
		if (!file->most_bytes || size_bytes <= file->most_bytes)
			return NULL;
		if (last > leg_reaching(flight, first, file->core_end_ns)) {
			last--;
		} else if (first < core) {
			while (!(++first)->checkpoint.size)
				continue;
		} else {
			add_size(&size, size_bytes);
			return error_new("its shortest recording takes %s, which is more than may "
					 "be kept",
					 buffer_text(&size));
		}
	}
}
