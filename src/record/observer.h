/*
 * Observers read from /proc and /sys what no event tells, and write it down as notes: how things
 * stood at the start, and what they found while the recording ran.
 */
#pragma once

#include "read/info/notes.h"
#include "record/inventory.h"

struct observers;

/* Its state starts with a `const struct record_request *`. The rest is zeroed. */
struct observer {
	enum event_kind serves; /* it runs if the request has this */
	size_t state_size;
	/* Gives a descriptor that is readable when it wants to look at once, or -1. */
	int (*open)(void *state);
	/* For the start, or for a snapshot. `inventory` has the tasks. */
	void (*describe)(void *state, const struct inventory *inventory, struct buffer *notes);
	/* As the events start, just before they stop, and between: four times a second or more. */
	void (*look)(void *state, bool is_last, struct observers *observers);
	void (*close)(void *state);
	bool is_of_machine; /* it describes from memory, and is of use without an inventory */
};

enum observer_choice {
	OBSERVERS_OF_MACHINE = 1,
	OBSERVERS_OF_TASKS,
	ALL_OBSERVERS,
};

extern const struct observer argument_observer, cgroup_observer, futex_observer, machine_observer,
	mapping_observer, ring_observer, setting_observer;

/* A zeroed set has none. */
struct observers {
	VEC(void *) states;    /* NULL for one that does not run */
	struct buffer records; /* of perf.data: the notes that have not been written */
};

typedef void descriptor_watcher(void *context, int fd);

void observers_open(struct observers *observers, const struct record_request *request,
		    descriptor_watcher *watch, void *context);
void observers_describe(const struct observers *observers, enum observer_choice choice,
			const struct inventory *inventory, struct buffer *notes);
void observers_look(struct observers *observers, bool is_last);
void observers_close(struct observers *observers);

/* For an observer that is looking. The note has the time of this call. */
void observers_note(struct observers *observers, struct note note);
