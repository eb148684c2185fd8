/* What a trace says about itself and the traced machine, known once it is open. */
#pragma once

#include "base/warnings.h"
#include "read/event.h"
#include "read/switch_filter.h"
#include "read/syscall/calls.h"

#define VERSION(major, minor, patch) ((uint32_t)(major) << 20 | (minor) << 12 | (patch))

/* How sched_switch encodes prev_state. */
enum state_encoding {
	STATES_AS_BITS,		/* today's: one bit for each state */
	STATES_AS_SHIFTED_BITS, /* the same, one bit too high */
	STATES_AS_INDEX,
	STATES_AS_RAW, /* the task's own state word */
};

struct flag_name {
	uint64_t mask;
	char *name;
};

typedef VEC(struct flag_name) flag_names;

struct module_range {
	uint64_t address, size_bytes;
	char *name; /* as in kallsyms: "ext4", "dm_mod" */
	char *path; /* of its file on the traced machine, or NULL */
};

struct trace_info {
	const char *format; /* a literal, such as "ctf" */
	char *path;
	uint64_t size_bytes;

	/* NULL or 0 when the trace does not say. */
	char *tracer;
	char *hostname;
	char *kernel_release;
	char *boot_id;
	uint32_t kernel_version;
	uint32_t lttng_version; /* not 0 for any LTTng: its priorities and states are its own */
	enum arch arch;
	uint32_t cpu_count;
	uint32_t page_size_bytes;
	VEC(int32_t) node_of_cpu; /* a node's number plus one */

	enum state_encoding state_encoding;
	struct kind_set declared; /* recorded for certain, even if none occurred */
	bool lacks_formats;	  /* so some events may be of any kind */
	bool events_name_task;	  /* every kernel event has its tid */
	bool comms_lag; /* an event's own comm is from a cache, and may be of another time */
	bool has_wall_clock;
	int64_t wall_offset_ns;	  /* wall-clock time minus event time */
	uint64_t covered_from_ns; /* older events of some CPUs were overwritten */

	struct switch_filter switch_filter;
	text_list counter_names;
	flag_names gfp_names;	/* in the order in which they are to be matched */
	bool invents_gfp_masks; /* the trace has only the names */

	bool invents_addresses; /* `kallsyms` then lists the stand-ins */
	struct buffer kallsyms;
	/* If set, `kallsyms` is still compressed, as few commands need it. False if damaged. */
	bool (*unpack_kallsyms)(const struct buffer *packed, struct buffer *into);
	char *kallsyms_path; /* a file of that name beside the trace; gone after source_free() */
	char *anchor_symbol; /* with its address at run time, it gives the KASLR shift */
	uint64_t anchor_address;
	VEC(struct module_range) modules; /* those loaded when the recording began */

	/* From `kblame record`; see read/notes.h. */
	struct buffer notes;
	VEC(int32_t) subject_pids, recorder_pids;
	bool has_subject_only; /* other tasks were not recorded */
	bool in_pid_namespace;

	bool omits_tasks; /* another recorder followed only some, and does not say which */

	warning_list warnings;
};

void trace_info_deinit(struct trace_info *info);

/* Also sets kernel_version. */
void trace_info_set_release(struct trace_info *info, const char *release);
void trace_info_set_text(char **member, const char *text);

/* For a function that a text only names. No machine has such addresses. */
#define STAND_IN_BASE (UINT64_C(0xa) << 60)
/* A frame is a return address, which is looked up one byte earlier; no call is this short. */
#define STAND_IN_UNKNOWN_OFFSET 1

/* False for 0 and for stand-ins, which are not to be shown. */
static inline bool trace_info_has_address(const struct trace_info *info, uint64_t address)
{
	return address && !(info->invents_addresses && address >> 60 == STAND_IN_BASE >> 60);
}

static inline bool trace_info_lacks_switches(const struct trace_info *info)
{
	return info->omits_tasks || info->switch_filter.has_expression;
}

/* -1 if unknown. */
static inline int32_t trace_info_node_of(const struct trace_info *info, uint32_t cpu)
{
	return cpu < info->node_of_cpu.count ? info->node_of_cpu.items[cpu] - 1 : -1;
}

static inline void trace_info_declare(struct trace_info *info, enum event_kind kind)
{
	info->declared.has[kind] = kind != EV_OTHER;
}
