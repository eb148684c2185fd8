/* What a process chart shows, worked out from a timeline. output/chart draws it. */
#pragma once

#include "analysis/boot/landmarks.h"

#define NO_ROW UINT32_MAX
#define RANKED_COMMANDS 15
#define CUMULATIVE_STEPS 256

enum row_kind {
	ROW_NAMED, /* a process, or relatives of one name */
	/* What pruning took out is pooled under its parent, so no time goes missing. */
	ROW_BRIEF,
	ROW_IDLE,
	ROW_MINOR,
};

struct chart_row {
	enum row_kind kind;
	uint32_t parent, depth;
	VEC(const struct process *) members; /* the first to start comes first */
	double cpu_ns, delay_ns;	     /* within the chart */
};

struct command_share {
	const char *comm; /* NULL for all the others */
	double total_ns;
	double so_far_ns[CUMULATIVE_STEPS]; /* at the end of each step */
};

/* The largest comes first, and the others last. */
struct cumulative {
	enum amount amount;
	double total_ns;
	VEC(struct command_share) commands;
};

struct boot_chart {
	struct timeline *timeline;
	char *input_name, *tracer;
	uint64_t origin_ns; /* times are shown from here */
	uint64_t begin_ns, end_ns;
	struct landmarks landmarks;
	unsigned known; /* the AMOUNT_BITs that any process has */
	size_t process_count;
	VEC(struct chart_row) rows; /* each follows its parent */
	VEC(const struct initcall *) initcalls;
	struct cumulative cpu, delay;
	text_list caveats;
};

/* Takes the timeline and the landmarks. */
struct boot_chart *boot_chart_new(struct timeline *timeline, struct landmarks *landmarks,
				  bool prunes);
void boot_chart_free(struct boot_chart *chart);
DEFINE_FREEP(struct boot_chart *, boot_chart_free)

/* For chart.c. */
void chart_add_rows(struct boot_chart *chart, bool prunes);
bool chart_shows(const struct boot_chart *chart, const struct process *process);
double chart_sum(const struct boot_chart *chart, const struct process *process, enum amount amount);
