/*
 * A recording that goes on, and keeps its recent past in memory. It comes in installments, which
 * are cut at equal steps of time on all CPUs alike.
 *
 * Some installments start with a checkpoint: notes on the tasks and cgroups of that moment. A file
 * can be written from any of those on. The first is from /proc, and later ones from the caller.
 *
 * It takes at most request->past_bytes, and no raised priority. What does not fit stays in the
 * kernel's rings, which then drop events and count them.
 */
#pragma once

#include "read/reader.h"
#include "record/request.h"

struct flight;

enum flight_news {
	FLIGHT_GOES_ON,
	FLIGHT_HAS_MORE, /* one installment */
	FLIGHT_IS_OVER,	 /* with a last one: a signal has come, or the duration has passed */
};

/* For a machine of this size. */
uint64_t flight_usual_bytes(void);

/* From here on, signals are taken in flight_wait() alone. The request is borrowed. */
struct error *flight_start(const struct record_request *request, uint64_t interval_ns,
			   struct flight **ret);
void flight_free(struct flight *flight);

/* Returns soon after one of the descriptors has become readable, and at a handled signal. */
enum flight_news flight_wait(struct flight *flight, const int *fds, size_t fd_count);

/* Those that are kept, oldest first. They stay where they are until the next wait. */
uint64_t flight_begin_ns(const struct flight *flight);
size_t flight_count(const struct flight *flight);
const struct installment *flight_at(const struct flight *flight, size_t number);

/* After an installment. The census is of its end: see model/sched/census.h. */
bool flight_wants_census(const struct flight *flight);
void flight_add_census(struct flight *flight, const struct buffer *census);
/* Drops what no file from that time on needs, and more if memory is short. */
void flight_keep_from(struct flight *flight, uint64_t begin_ns);
/* What flight_begin_ns() would be after that. There must have been an installment. */
uint64_t flight_would_keep_from(const struct flight *flight, uint64_t begin_ns);

/* Writes a perf.data without events, with which all kept installments can be read. */
struct error *flight_write_start(const struct flight *flight, int fd);

struct flight_file {
	const char *path; /* for messages */
	int fd;
	const char *saved_as; /* for NOTE_SAVED_AS, or NULL */
	/* It has this, as far as that is kept, and back to a checkpoint. */
	uint64_t begin_ns, end_ns;
	/* To stay within these bytes, unless they are 0, it gives up all but the core. */
	uint64_t most_bytes, core_begin_ns, core_end_ns;
};

struct error *flight_write(const struct flight *flight, const struct flight_file *file);
