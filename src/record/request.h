/* What to record, and what came of it. Both recorders, perf's and LTTng's, work from these. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/warnings.h"
#include "read/binding/vocabulary.h"
#include "record/own_cost.h"

typedef VEC(pid_t) pid_list;

static inline bool pid_list_has(const pid_list *pids, pid_t pid)
{
	VEC_FOR_EACH(listed, pids)
		if (*listed == pid)
			return true;
	return false;
}

struct record_request {
	const char *path;
	struct kind_set kinds;
	char *const *command; /* ends with NULL; NULL for none */
	pid_list pids;	      /* the subject, instead of the command */
	text_list counters;
	uint64_t duration_ns;	 /* 0: until the subject ends or a signal comes */
	uint64_t buffer_bytes;	 /* for each CPU; 0 for the default */
	uint64_t snapshot_bytes; /* for all CPUs; 0 to keep everything */
	uint64_t past_bytes;	 /* for a flight, which has no path: see record/flight.h */
	bool tasks_only, stacks, compress;
	bool user_stacks; /* beside the kernel's */
	bool arguments;	  /* those of processes may be stored */

	/* For what the user should know before the recording ends. */
	void (*tell)(const char *message);
};

struct record_result {
	bool has_trace;	 /* also after some errors */
	int exit_status; /* the command's, as a shell gives it */
	uint64_t lost_events, dropped_stacks;
	uint64_t buffer_bytes; /* for each CPU */
	struct own_cost cost;
};

/* Its files start where their older events were dropped, and not where it began. */
static inline bool record_keeps_newest(const struct record_request *request)
{
	return request->snapshot_bytes || request->past_bytes;
}

bool record_wants(const struct record_request *request, const struct class_rule *rule);
/* Whether the recording has to hold the kernel's symbols. */
bool record_needs_symbols(const struct record_request *request);

void record_tell(const struct record_request *request, const char *format, ...) PRINTF_LIKE(2, 3);
/* Takes the error, if any: a snapshot that fails is no reason to give up the next. */
void record_tell_snapshot(const struct record_request *request, const char *path,
			  struct error *error);

/* The largest power of two, of at least a page, that gives each CPU no more than was asked for. */
uint64_t record_buffer_bytes(const struct record_request *request, size_t cpu_count);

struct error *record_with_perf(const struct record_request *request, struct record_result *ret);
struct error *record_with_lttng(const struct record_request *request, struct record_result *ret);
/* The tracepoints that the installed LTTng has for the request, separated by commas. */
struct error *lttng_choose_events(const struct record_request *request, struct buffer *into);
