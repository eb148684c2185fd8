/*
 * The process logs of other collectors. proc_ps.log lists every process in every block.
 * taskstats.log lists those whose counters changed, and tells of no start and no exit.
 */
#include <inttypes.h>

#include "base/text.h"
#include "read/boot/ancestry.h"

#define MOST_GENERATIONS 64

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum {
	STATE_AT,
	PPID_AT,
	USER_TICKS_AT = 11,
	SYSTEM_TICKS_AT,
	START_TICKS_AT = 19,
	IO_DELAY_TICKS_AT = 39,
};

enum {
	CPU,
	IO_DELAY,
	SWAP_DELAY,
	COUNTERS
};

struct sample {
	int32_t pid, ppid;
	const char *comm;
	char state;
	uint64_t start_ticks;
	uint64_t counters[COUNTERS];
};

struct followed {
	uint64_t start_ticks;
	uint64_t counters[COUNTERS];
	int32_t latest_ppid;
	uint32_t generation; /* how many had its PID before it, and were forked on record */
	size_t last_block;
};

struct sampled {
	const struct boot_reading *reading;
	struct boot_archive *archive;
	bool is_ps;
	struct ancestry ancestry;
	struct map by_pid;
	VEC(struct followed) followed;
	size_t linked; /* processes whose parent has been looked for */

	VEC(uint64_t) block_times; /* of those that have ended; in proc_ps.log, not empty ones */
	size_t whole_blocks;
	bool block_has_lines;
	bool has_delays;
};

static uint64_t previous_block_ns(const struct sampled *log)
{
	return log->block_times.count ? VEC_LAST(&log->block_times) : log->archive->begin_ns;
}

/* An orphan goes to init, or to an ancestor that has asked for orphans. */
static bool could_adopt(const struct sampled *log, uint32_t process, int32_t pid)
{
	const struct process_life *lives = log->archive->processes.items;

	for (int generation = 0; generation < MOST_GENERATIONS && process != NO_PROCESS;
	     generation++, process = lives[process].parent)
		if (lives[process].ppid == pid)
			return true;
	return pid <= 1;
}

/*
 * In taskstats.log no one sign is proof: a thread's exit lowers the sums, an exec changes the name,
 * an orphan gets another parent, and the second fork of a PID may be yet to come.
 */
static bool is_another_process(const struct sampled *log, uint32_t process,
			       const struct sample *sample)
{
	const struct followed *followed = &log->followed.items[process];

	if (log->is_ps)
		return followed->start_ticks != sample->start_ticks;

	const struct process_life *lives = log->archive->processes.items, *life = &lives[process];
	const struct forks *forks = ancestry_find(&log->ancestry, sample->pid);
	bool is_forked_again = forks && forks->count > followed->generation;
	bool is_renamed = !text_equal(sample->comm, life->comm);
	bool has_new_parent = sample->ppid != followed->latest_ppid;

	for (int i = 0; i < COUNTERS; i++)
		if (sample->counters[i] < followed->counters[i] &&
		    (is_forked_again || (has_new_parent && is_renamed)))
			return true;
	if (has_new_parent && !could_adopt(log, process, sample->ppid))
		return is_forked_again || is_renamed;
	/* Until its first exec, a process has its parent's name. */
	return is_forked_again && is_renamed && forks->parent_pid == sample->ppid &&
	       followed->last_block + 1 < log->block_times.count &&
	       (life->parent == NO_PROCESS || life->comm != lives[life->parent].comm);
}

static uint32_t add_process(struct sampled *log, const struct sample *sample, uint32_t former,
			    uint64_t time_ns)
{
	struct boot_archive *archive = log->archive;
	const struct forks *forks = ancestry_find(&log->ancestry, sample->pid);
	uint32_t process = (uint32_t)archive->processes.count;
	bool is_first_block = !log->block_times.count;
	struct process_life life = { .pid = sample->pid,
				     .ppid = sample->ppid,
				     .parent = NO_PROCESS,
				     .start_ns = previous_block_ns(log),
				     .wait_status = -1,
				     .predates = is_first_block,
				     .known = AMOUNT_BIT(AMOUNT_CPU_NS) };
	struct followed followed = { .start_ticks = sample->start_ticks };
	bool has_history = is_first_block && !archive->machine.is_boot;

	if (log->is_ps && (archive->begin_ns || archive->machine.is_boot)) {
		uint64_t start_ns = multiply_saturating(sample->start_ticks, NS_PER_TICK);

		life.predates = has_history = start_ns < archive->begin_ns;
		life.start_ns = MIN(MAX(start_ns, archive->begin_ns), time_ns);
	}
	if (has_history)
		memcpy(followed.counters, sample->counters, sizeof(followed.counters));
	followed.generation = !is_first_block || archive->machine.is_boot;
	if (former != MAP_MISSING)
		followed.generation += log->followed.items[former].generation;
	/* A sample shows an orphan's adopter. Accounting is written at the exit, so it does too. */
	if (forks && forks->count == followed.generation && forks->parent_pid != 1)
		life.ppid = forks->parent_pid;
	VEC_PUSH(&archive->processes, life);
	VEC_PUSH(&log->followed, followed);
	map_set(&log->by_pid, (uint32_t)sample->pid, 0, process);
	return process;
}

static void take_sample(struct sampled *log, const struct sample *sample, uint64_t time_ns)
{
	static const enum amount counted[COUNTERS] = { AMOUNT_CPU_NS, AMOUNT_IO_DELAY_NS,
						       AMOUNT_SWAP_DELAY_NS };
	uint32_t process = map_get(&log->by_pid, (uint32_t)sample->pid, 0);
	bool is_new = process == MAP_MISSING || is_another_process(log, process, sample);

	if (is_new)
		process = add_process(log, sample, process, time_ns);

	struct process_life *life = &log->archive->processes.items[process];
	struct followed *followed = &log->followed.items[process];
	uint64_t since_ns = MAX(previous_block_ns(log), life->start_ns);
	uint64_t begin_ns = is_new ? life->start_ns : since_ns;

	rename_process(log->archive, process, is_new ? life->start_ns : time_ns, sample->comm);
	for (int i = 0; i < COUNTERS; i++) {
		(i == CPU ? emit_use
			  : emit_delay)(log->reading, process, begin_ns, time_ns, counted[i],
					rise(followed->counters[i], sample->counters[i]));
		followed->counters[i] = sample->counters[i];
	}
	if (log->block_times.count)
		emit_state(log->reading, process, since_ns, time_ns, sample->state);
	followed->latest_ppid = sample->ppid;
	followed->last_block = log->block_times.count;
	life->end_ns = time_ns;
	log->has_delays |= sample->counters[IO_DELAY] || sample->counters[SWAP_DELAY];
	log->block_has_lines = true;
}

/* The name may hold anything, so it ends at the last parenthesis. */
static bool take_ps_line(void *state, char *line, uint64_t time_ns)
{
	char *open = strstr(line, " ("), *close = strrchr(line, ')');
	char *words[IO_DELAY_TICKS_AT + 1];
	uint64_t cpu_ticks[2], delay_ticks = 0;
	struct sample sample = { 0 };

	if (!open || !close || close < open)
		return false;
	*open = *close = '\0';

	size_t count = split_words(close + 1, words, ARRAY_SIZE(words));
	if (count <= START_TICKS_AT || !word_to_pid(line, &sample.pid) ||
	    !word_to_pid(words[PPID_AT], &sample.ppid) ||
	    !words_to_numbers(words + USER_TICKS_AT, 2, cpu_ticks) ||
	    !text_to_unsigned(words[START_TICKS_AT], &sample.start_ticks) ||
	    (count > IO_DELAY_TICKS_AT &&
	     !text_to_unsigned(words[IO_DELAY_TICKS_AT], &delay_ticks)))
		return false;
	sample.comm = open + 2;
	sample.state = words[STATE_AT][0];
	sample.counters[CPU] =
		multiply_saturating(add_saturating(cpu_ticks[0], cpu_ticks[1]), NS_PER_TICK);
	sample.counters[IO_DELAY] = multiply_saturating(delay_ticks, NS_PER_TICK);
	take_sample(state, &sample, time_ns);
	return true;
}

/* The name is bare and may hold spaces, so the numbers are taken from both ends. */
static bool take_taskstats_line(void *state, char *line, uint64_t time_ns)
{
	const char *pid = strsep(&line, " "), *ppid = strsep(&line, " ");
	struct sample sample = { .comm = line };

	if (!line || !word_to_pid(pid, &sample.pid) || !word_to_pid(ppid, &sample.ppid))
		return false;
	for (int i = COUNTERS - 1; i >= 0; i--) {
		char *space = strrchr(line, ' ');

		if (!space || !text_to_unsigned(space + 1, &sample.counters[i]))
			return false;
		*space = '\0';
	}
	take_sample(state, &sample, time_ns);
	return true;
}

/* Climbs past ancestors that were never sampled. */
static uint32_t find_ancestor(const struct sampled *log, int32_t pid)
{
	for (int generation = 0; generation < MOST_GENERATIONS; generation++) {
		uint32_t process = map_get(&log->by_pid, (uint32_t)pid, 0);
		const struct forks *forks = ancestry_find(&log->ancestry, pid);

		if (process != MAP_MISSING)
			return process;
		if (!forks)
			break;
		pid = forks->parent_pid;
	}
	return NO_PROCESS;
}

/* A parent can be listed after its child, so they are linked when the block is whole. */
static void end_block(void *state, uint64_t time_ns, bool is_whole)
{
	struct sampled *log = state;

	if (!log->block_has_lines && (log->is_ps || !log->block_times.count))
		return;
	for (; log->linked < log->followed.count; log->linked++) {
		struct process_life *life = &log->archive->processes.items[log->linked];

		life->parent = find_ancestor(log, life->ppid);
		if (life->parent == NO_PROCESS)
			life->parent =
				find_ancestor(log, log->followed.items[log->linked].latest_ppid);
	}
	VEC_PUSH(&log->block_times, time_ns);
	log->whole_blocks += is_whole;
	log->block_has_lines = false;
}

/*
 * A collector written as a script forks for every sample. It also starts the profiled command,
 * whose name bootchart2 fails to record, so only the script's usual tools count as part of it.
 */
static bool is_collector(const struct boot_archive *archive, const struct process_life *life)
{
	const char *subject = archive->machine.subject;

	if (text_in_words(life->comm, "bootchartd bootchart-colle"))
		return life->pid != 1;
	return life->parent != NO_PROCESS && archive->processes.items[life->parent].pid != 1 &&
	       text_equal(archive->processes.items[life->parent].comm, "bootchartd") &&
	       text_in_words(life->comm, "cat sleep usleep pidof grep sed accton") &&
	       !(subject && text_equal(life->comm, basename(subject)));
}

static void end_life(struct sampled *log, uint32_t process)
{
	struct process_life *life = &log->archive->processes.items[process];
	size_t next_block = log->followed.items[process].last_block + 1;

	if (log->has_delays)
		life->known |= AMOUNT_BIT(AMOUNT_IO_DELAY_NS) |
			       (log->is_ps ? 0 : AMOUNT_BIT(AMOUNT_SWAP_DELAY_NS));
	life->is_collector = is_collector(log->archive, life);
	if (log->is_ps && next_block < log->whole_blocks) {
		life->ending = ENDING_EXITED;
		life->end_ns = log->block_times.items[next_block];
	} else if (log->is_ps) {
		/* The other logs can go on for longer. */
		life->ending = log->archive->end_ns - life->end_ns <= NS_PER_SECOND
				       ? ENDING_ALIVE
				       : ENDING_UNKNOWN;
	}
}

static void finish(struct sampled *log)
{
	struct machine_facts *machine = &log->archive->machine;
	size_t blocks = log->block_times.count;

	for (uint32_t process = 0; process < log->followed.count; process++)
		end_life(log, process);
	if (blocks > 1)
		machine->period_ns =
			(VEC_LAST(&log->block_times) - log->block_times.items[0]) / (blocks - 1);
	/* Without any sample it is the log that is missing, and the collector missed nothing. */
	VEC_FOR_EACH(forks, &log->ancestry.forks)
		if (log->followed.count &&
		    map_get(&log->by_pid, (uint32_t)forks->pid, 0) == MAP_MISSING)
			machine->missed_processes += forks->count;
	if (machine->missed_processes)
		warn_about(log->reading->warnings, "unsampled_processes",
			   "the collector missed %" PRIu64
			   " of the processes, which lived between two samples; 'kblame sample' "
			   "accounts for all",
			   machine->missed_processes);
	if (!log->is_ps && !log->has_delays && log->followed.count)
		warn_about(log->reading->warnings, "not_recorded",
			   "every delay in taskstats.log is 0, so I/O delays are taken as unknown; "
			   "since Linux 5.14 they need 'delayacct' on the kernel's command line");
}

static void sampled_deinit(struct sampled *log)
{
	ancestry_deinit(&log->ancestry);
	map_deinit(&log->by_pid);
	VEC_FREE(&log->followed);
	VEC_FREE(&log->block_times);
}

struct error *read_sampled_processes(const struct boot_reading *reading)
{
	CLEANUP(sampled_deinit) struct sampled log = { reading, reading->archive };

	TRY(ancestry_read(&log.ancestry, reading));
	TRY(read_timed_log(reading, BOOT_TASKSTATS,
			   &(struct block_parser){ take_taskstats_line, end_block }, &log));
	log.is_ps = !log.followed.count;
	if (log.is_ps)
		TRY(read_timed_log(reading, BOOT_PS,
				   &(struct block_parser){ take_ps_line, end_block }, &log));
	finish(&log);
	return read_command_lines(reading, &log.by_pid);
}
