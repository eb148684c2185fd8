/* kblame.log, in which our own collector accounts for every process. */
#include <inttypes.h>

#include "base/text.h"
#include "read/boot/log.h"

#define NOT_RECORDED UINT64_MAX
#define MOST_COLLECTOR_WARNINGS 32

/* In the order of the fields. The peak resident size follows them. */
static const enum amount counted[] = {
	AMOUNT_CPU_NS,		 AMOUNT_CPU_WAIT_NS, AMOUNT_IO_DELAY_NS,   AMOUNT_SWAP_DELAY_NS,
	AMOUNT_RECLAIM_DELAY_NS, AMOUNT_READ_BYTES,  AMOUNT_WRITTEN_BYTES,
};

#define COUNTERS ARRAY_SIZE(counted)

struct followed {
	uint64_t counters[COUNTERS];
	uint64_t sampled_ns;
	char state; /* 0 until its first sample */
};

struct journal {
	const struct boot_reading *reading;
	struct boot_archive *archive;
	struct map by_id; /* a damaged line leaves a hole in the numbers */
	VEC(struct followed) followed;
	uint64_t last_id;
	uint64_t first_tick_ns, earlier_tick_ns, tick_ns, ticks;
	uint64_t inexact_exits;
	size_t collector_warnings;
	bool has_ended;
};

struct record {
	char *rest;
	uint64_t time_ns;
	bool is_early; /* its time was before the origin, and is given as 0 */
	uint32_t process;
};

static char *next_field(struct record *record)
{
	return strsep(&record->rest, "\t");
}

static bool next_number(struct record *record, uint64_t *ret)
{
	const char *field = next_field(record);

	*ret = NOT_RECORDED;
	return field && (text_equal(field, "-") || text_to_unsigned(field, ret));
}

static struct process_life *life_of(const struct journal *journal, const struct record *record)
{
	return &journal->archive->processes.items[record->process];
}

static bool take_tick(struct journal *journal, struct record *record)
{
	if (record->time_ns < journal->tick_ns)
		return false;
	if (!journal->ticks++)
		journal->first_tick_ns = record->time_ns;
	journal->earlier_tick_ns = journal->tick_ns;
	journal->tick_ns = record->time_ns;
	return true;
}

static bool take_start(struct journal *journal, struct record *record)
{
	struct boot_archive *archive = journal->archive;
	uint64_t id, pid, parent_id, ppid;

	if (!next_number(record, &id) || !next_number(record, &pid) ||
	    !next_number(record, &parent_id) || !next_number(record, &ppid) ||
	    !next_field(record) || !record->rest || id <= journal->last_id || pid > INT32_MAX)
		return false;

	uint32_t process = (uint32_t)archive->processes.count;
	uint32_t parent = map_get(&journal->by_id, parent_id, 0);
	VEC_PUSH(&archive->processes,
		 (struct process_life){ .pid = (int32_t)pid,
					.ppid = ppid > INT32_MAX ? -1 : (int32_t)ppid,
					.parent = parent == MAP_MISSING ? NO_PROCESS : parent,
					.start_ns = record->time_ns,
					.wait_status = -1,
					.ending = ENDING_ALIVE,
					.predates = record->is_early,
					.is_collector = (int32_t)pid == archive->collector_pid });
	if (VEC_LAST(&archive->processes).is_collector)
		archive->collector_pid = -1;
	VEC_ADD(&journal->followed);
	map_set(&journal->by_id, id, 0, process);
	journal->last_id = id;
	rename_process(archive, process, record->time_ns, unescape_text(next_field(record)));
	return true;
}

static bool take_name(struct journal *journal, struct record *record)
{
	if (!record->rest)
		return false;
	rename_process(journal->archive, record->process, record->time_ns,
		       unescape_text(next_field(record)));
	return true;
}

static bool take_exec(struct journal *journal, struct record *record)
{
	if (!take_name(journal, record))
		return false;
	next_field(record);
	for (char *tab = record->rest; tab && (tab = strchr(tab, '\t'));)
		*tab = ' ';
	life_of(journal, record)->command_line =
		record->rest ? keep_text(journal->archive, unescape_text(record->rest)) : NULL;
	return true;
}

/* An unchanged process has no samples, so what is new was used since the tick before. */
static uint64_t busy_since_ns(const struct journal *journal, const struct record *record)
{
	uint64_t start_ns = life_of(journal, record)->start_ns;
	uint64_t tick_ns =
		record->time_ns > journal->tick_ns ? journal->tick_ns : journal->earlier_tick_ns;

	return journal->followed.items[record->process].state ? MAX(tick_ns, start_ns) : start_ns;
}

static bool take_counters(struct journal *journal, struct record *record, char state)
{
	struct followed *followed = &journal->followed.items[record->process];
	struct process_life *life = life_of(journal, record);
	uint64_t now[COUNTERS + 1], begin_ns = busy_since_ns(journal, record);

	for (size_t i = 0; i < ARRAY_SIZE(now); i++)
		if (!next_number(record, &now[i]))
			return false;
	for (size_t i = 0; i < COUNTERS; i++) {
		if (now[i] == NOT_RECORDED)
			continue;
		(counted[i] == AMOUNT_IO_DELAY_NS ? emit_delay : emit_use)(
			journal->reading, record->process, begin_ns, record->time_ns, counted[i],
			rise(followed->counters[i], now[i]));
		followed->counters[i] = MAX(followed->counters[i], now[i]);
		life->known |= AMOUNT_BIT(counted[i]);
	}
	if (now[COUNTERS] != NOT_RECORDED)
		life->peak_rss_bytes = MAX(life->peak_rss_bytes, now[COUNTERS]);
	emit_state(journal->reading, record->process, followed->sampled_ns, record->time_ns,
		   followed->state);
	followed->sampled_ns = record->time_ns;
	followed->state = state;
	return true;
}

static bool take_sample(struct journal *journal, struct record *record)
{
	const char *state = next_field(record);
	uint64_t threads, rss_bytes;

	return state && *state && life_of(journal, record)->ending == ENDING_ALIVE &&
	       next_number(record, &threads) && next_number(record, &rss_bytes) &&
	       take_counters(journal, record, *state);
}

static bool take_exit(struct journal *journal, struct record *record)
{
	struct process_life *life = life_of(journal, record);
	uint64_t status, is_final;

	if (life->ending != ENDING_ALIVE || !next_number(record, &status) ||
	    !next_number(record, &is_final) || !take_counters(journal, record, 'X'))
		return false;
	life->ending = ENDING_EXITED;
	life->end_ns = record->time_ns;
	life->wait_status = status > UINT16_MAX ? -1 : (int32_t)status;
	journal->inexact_exits += !is_final;
	return true;
}

static bool take_tail(struct journal *journal, struct record *record)
{
	uint64_t cpu_ns;

	if (!next_number(record, &cpu_ns) || cpu_ns == NOT_RECORDED)
		return false;
	emit_delay(journal->reading, record->process, record->time_ns, record->time_ns,
		   AMOUNT_CPU_NS, cpu_ns);
	emit_delay(journal->reading, record->process, record->time_ns, record->time_ns,
		   AMOUNT_ESTIMATED_CPU_NS, cpu_ns);
	life_of(journal, record)->known |= AMOUNT_BIT(AMOUNT_CPU_NS);
	return true;
}

static bool take_loss(struct journal *journal, struct record *record)
{
	const char *what = next_field(record);
	bool is_exits = what && text_equal(what, "exit_records");

	/* A skipped tick loses nothing, as the counters are cumulative. */
	if (is_exits || (what && text_equal(what, "process_events")))
		warn_of_damage(journal->reading->warnings, "lost_events",
			       "the collector lost %s, so short processes may be missing or their "
			       "totals too low",
			       is_exits ? "exit records" : "process events");
	return what;
}

static bool take_warning(struct journal *journal, struct record *record)
{
	if (!next_field(record) || !record->rest)
		return false;
	if (journal->collector_warnings++ < MOST_COLLECTOR_WARNINGS)
		warn_about(journal->reading->warnings, "collector_warning", "when recorded: %s",
			   unescape_text(next_field(record)));
	return true;
}

static bool take_end(struct journal *journal, struct record *record)
{
	const char *reason = next_field(record);

	if (reason && text_in_words(reason, "full error"))
		warn_of_damage(journal->reading->warnings, "partial_archive",
			       "the collector stopped early, as %s",
			       text_equal(reason, "full") ? "it ran out of room" : "it failed");
	journal->has_ended = true;
	return true;
}

static const struct record_kind {
	const char *name;
	bool (*take)(struct journal *journal, struct record *record);
	bool names_process;
} kinds[] = {
	{ "sample", take_sample, true }, { "tick", take_tick },
	{ "start", take_start },	 { "exec", take_exec, true },
	{ "name", take_name, true },	 { "exit", take_exit, true },
	{ "tail", take_tail, true },	 { "lost", take_loss },
	{ "warning", take_warning },	 { "end", take_end },
};

static bool take_record(struct journal *journal, const struct record_kind *kind,
			struct record *record)
{
	const char *time = next_field(record);
	uint64_t id;

	record->is_early = time && *time == '-';
	if (!time || !text_to_unsigned(time + record->is_early, &record->time_ns) ||
	    record->time_ns > LATEST_NS)
		return false;
	if (record->is_early)
		record->time_ns = 0;
	if (kind->names_process) {
		record->process =
			next_number(record, &id) ? map_get(&journal->by_id, id, 0) : MAP_MISSING;
		if (record->process == MAP_MISSING)
			return false;
	}
	if (!kind->take(journal, record))
		return false;
	journal->archive->end_ns = MAX(journal->archive->end_ns, record->time_ns);
	return true;
}

static bool take_line(struct journal *journal, char *line)
{
	struct record record = { line };
	const char *name = next_field(&record);

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (text_equal(kinds[i].name, name))
			return take_record(journal, &kinds[i], &record);
	/* A later release may add kinds. */
	return record.rest;
}

static void finish(struct journal *journal)
{
	struct boot_archive *archive = journal->archive;

	for (uint32_t process = 0; process < journal->followed.count; process++)
		emit_state(journal->reading, process, journal->followed.items[process].sampled_ns,
			   archive->end_ns, journal->followed.items[process].state);
	if (journal->ticks > 1)
		archive->machine.period_ns =
			(journal->tick_ns - journal->first_tick_ns) / (journal->ticks - 1);
	if (!journal->has_ended)
		warn_of_damage(journal->reading->warnings, "partial_archive",
			       "%s: the recording was cut short, as by a crash; it is read as far "
			       "as it goes",
			       archive->paths[BOOT_JOURNAL]);
	if (journal->inexact_exits)
		warn_about(journal->reading->warnings, "inexact_totals",
			   "processes that ended without an exit record, and whose totals are "
			   "those of their last sample: %" PRIu64,
			   journal->inexact_exits);
}

struct error *read_journal(const struct boot_reading *reading)
{
	struct journal journal = { reading, reading->archive };
	struct log log;

	log_open(&log, reading, BOOT_JOURNAL);
	while (log_next_line(&log))
		if (!take_line(&journal, log.line))
			log_reject_line(&log);
	finish(&journal);
	map_deinit(&journal.by_id);
	VEC_FREE(&journal.followed);
	return log_close(&log);
}
