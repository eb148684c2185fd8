/* A live process, as the collector knows it. Times are on the monotonic clock. */
#pragma once

#include "record/sample/procfs.h"
#include "record/sample/tails.h"

struct thread {
	pid_t tid;
	bool is_finished;  /* and counted in `gone`; the entry keeps it from being found again */
	uint64_t start_ns; /* 0 unless its fork was reported */
	struct counters counters;
};

struct process {
	uint64_t id; /* in the archive */
	pid_t pid, ppid;
	int64_t start_ns;
	uint64_t found_ns; /* when it was found in /proc; 0 if its fork was reported */
	bool awaits_fork;  /* it was found, perhaps ahead of that report */
	char comm[TASK_NAME_BYTES];
	uint64_t program_hash;

	VEC(struct thread) threads;
	size_t live_threads;
	bool threads_are_unsure; /* events do not tell, so /proc has to */
	unsigned unswept_ticks;	 /* for which its threads have been due a reading */

	struct counters gone;	  /* the sum of its finished threads */
	struct counters total;	  /* since it started */
	struct counters baseline; /* what it used before the recording */
	bool needs_baseline;
	bool lacks_delays;

	bool is_sampled, is_missing;
	uint64_t clock_ns; /* its CPU clock at the last sample */
	struct task_status status;

	/* From exit records. */
	bool lacks_record;
	pid_t reaper;
	struct unseen_time unseen;
	struct ledger children;
};
