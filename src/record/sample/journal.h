/*
 * Writes the records of docs/boot-archive.md: kblame.log, and its echo in bootchart2's files.
 * Times are given on the monotonic clock.
 */
#pragma once

#include "record/sample/process.h"
#include "record/sample/spool.h"

struct journal {
	struct spool spool;
	uint64_t origin_ns;
	uint64_t tick_ns;
	uint64_t block_count;
	uint64_t block_cs;	  /* the time of the timed logs' open block */
	struct buffer exit_lines; /* for the next block of taskstats.log */
};

void journal_deinit(struct journal *journal);

void journal_header(struct journal *journal, const char *key, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* True if it opened a block in the timed logs, which the caller is to fill. */
bool journal_tick(struct journal *journal, uint64_t time_ns);

/* `parent` may be NULL. */
void journal_start(struct journal *journal, const struct process *process,
		   const struct process *parent, bool saw_fork);
/* `program` is as from procfs_program(). */
void journal_exec(struct journal *journal, uint64_t time_ns, const struct process *process,
		  const struct buffer *program);
void journal_name(struct journal *journal, uint64_t time_ns, const struct process *process);
void journal_sample(struct journal *journal, const struct process *process);
/* A negative status is unknown. */
void journal_exit(struct journal *journal, uint64_t time_ns, const struct process *process,
		  int status);
void journal_tail(struct journal *journal, const struct tail *tail);

/* A count of 0 is unknown. */
void journal_lost(struct journal *journal, const char *what, uint64_t count);
void journal_warning(struct journal *journal, const char *code, const char *message);
void journal_end(struct journal *journal, const char *reason);
