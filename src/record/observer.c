#include "record/observer.h"

#include "base/bytes.h"
#include "record/sideband.h"
#include "record/system.h"

/* A recording of snapshots writes nothing for days. */
#define MOST_KEPT_BYTES (8 * MIB)

/* Arguments come first, as they may be gone in a moment. */
static const struct observer *const all[] = { &argument_observer, &cgroup_observer,
					      &setting_observer,  &machine_observer,
					      &mapping_observer,  &ring_observer,
					      &futex_observer };

void observers_open(struct observers *observers, const struct record_request *request,
		    descriptor_watcher *watch, void *context)
{
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		const struct record_request **state = NULL;

		if (request->kinds.has[all[i]->serves]) {
			state = memory_new(1, MAX(all[i]->state_size, sizeof(void *)));
			*state = request;

			int fd = all[i]->open ? all[i]->open(state) : -1;
			if (fd >= 0)
				watch(context, fd);
		}
		VEC_PUSH(&observers->states, state);
	}
}

void observers_describe(const struct observers *observers, enum observer_choice choice,
			const struct inventory *inventory, struct buffer *notes)
{
	for (size_t i = 0; i < observers->states.count; i++)
		if (observers->states.items[i] && all[i]->describe &&
		    choice & (all[i]->is_of_machine ? OBSERVERS_OF_MACHINE : OBSERVERS_OF_TASKS))
			all[i]->describe(observers->states.items[i], inventory, notes);
}

static void drop_older_half(struct buffer *records)
{
	size_t at = 0;

	while (at < records->size / 2)
		at += load_u16(records->data + at + offsetof(struct perf_event_header, size),
			       false);
	records->size -= at;
	memmove(records->data, records->data + at, records->size);
}

void observers_look(struct observers *observers, bool is_last)
{
	if (observers->records.size > MOST_KEPT_BYTES)
		drop_older_half(&observers->records);
	for (size_t i = 0; i < observers->states.count; i++)
		if (observers->states.items[i] && all[i]->look)
			all[i]->look(observers->states.items[i], is_last, observers);
}

void observers_close(struct observers *observers)
{
	for (size_t i = 0; i < observers->states.count; i++) {
		if (observers->states.items[i] && all[i]->close)
			all[i]->close(observers->states.items[i]);
		free(observers->states.items[i]);
	}
	VEC_FREE(&observers->states);
	buffer_deinit(&observers->records);
}

void observers_note(struct observers *observers, struct note note)
{
	sideband_add_note(note, clock_now_ns(CLOCK_MONOTONIC), &observers->records);
}
